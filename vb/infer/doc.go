// Package infer uses a fitted model on new rows. It works for any graph.
//
// [Attach] holds the fit's global posterior and learns the latents of the new rows. [Apply], [Impute],
// [Reconstruct], [Predict] and [Score] are built on it, and work through long tables in batches. The first four
// return a [vb.Estimate], with the quantiles that [Options] asks for. [Sample] draws new data from the model, [Draws]
// draws its latents from the posterior, and [Compare] gives the costs of several fits for the same cells.
//
// Columns match by name, in any order. A table that was read without a header matches by position.
package infer
