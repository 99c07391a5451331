// Package infer uses a fitted model on new rows. It works for any graph.
//
// [Attach] holds the fit's global posterior and learns the latents of the new rows. [Apply], [Impute],
// [Reconstruct], [Predict] and [Score] are built on it, and work through long tables in batches. [Sample] draws new
// data from the model, and [Draws] draws its latents from the posterior.
//
// Columns match by name, in any order. A table that was read without a header matches by position.
package infer
