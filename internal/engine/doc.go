// Package engine learns a graph by ensemble learning. An [Engine] holds a graph, its data and the posterior. It takes
// sweeps in stages, answers queries, and gives a [Snapshot] from which it can be restored, or which can be saved.
//
// One sweep is one pass over the data for the cost and its gradients, and then one update; a sweep that would raise
// the cost is taken back. No code here knows a type of node, and package posterior holds the forms of the posterior.
package engine
