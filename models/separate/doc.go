// Package separate holds the non-Bayesian source separators: FastICA, Taleb and Jutten's post-nonlinear separator,
// the self-organising map, the generative topographic mapping and Darmois's construction.
//
// They make point estimates and have no variational cost. [Fit] learns a [Separator], which can be saved with
// encoding/json and applied to new rows.
package separate
