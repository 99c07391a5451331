// Package nodes holds the built-in node types. Each states its moments or its cost once; the engine derives the
// gradients, and runs them on the vector path.
//
// A function that returns a [model.Law] is a distribution, to be given to [model.Graph.Latent] or
// [model.Graph.Observe]. One that returns a [model.Var] adds a derived value to its inputs' graph. Every scale is a
// log standard deviation, so that any node can be the scale of another; [model.Graph.SD] makes a known one.
package nodes
