// Package star reads model files: Starlark programs over the builder of packages model and nodes.
//
// A file cannot load other files or reach anything but its data, and it runs within limits on steps and memory.
// Another module offers its own node types to model files with [AddFunction] and [AddDistribution].
package star
