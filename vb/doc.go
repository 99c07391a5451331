// Package vb learns a graph by ensemble learning: it fits a Gaussian q to the posterior by minimising
//
//	C = E[log q] - E[log p(data, unknowns)]
//
// in nats, with fixed-point updates of the variances and Newton steps for the means. One sweep is one pass over the
// data for the cost and its gradients, and then one update; a sweep that would raise the cost is taken back.
//
// [Learn] does the whole job and returns a [Fit], which can be saved. An [Engine] gives control over starting values
// and stages, and reads results. No code here knows any node type.
package vb
