// Package vb learns a graph by ensemble learning: it fits a Gaussian q to the posterior by minimising
//
//	C = E[log q] - E[log p(data, unknowns)]
//
// in nats, with fixed-point updates of the variances and Newton steps for the means.
//
// [Learn] returns a [Fit], which can be summarised and saved, and [Open] reads one of any kind. Package models has the
// stock models and continues a fit. Packages infer and forecast use a fit on new rows, and return an [Estimate].
package vb
