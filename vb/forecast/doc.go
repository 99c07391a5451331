// Package forecast runs any fit forwards in time. A [Filter] takes rows as they arrive, in constant memory, and
// gives each row's cost and latents from that row and earlier ones alone. A [Forecaster] looks ahead from a filter,
// and [Forecaster.Ahead] and [Forecaster.Rolling] take it through a whole table.
//
// The filter holds a Gaussian over the unknowns that later rows will read. For each row it minimises the same cost as
// learning does, over those and the row's own, with the global latents held. On a linear model it is the Kalman filter.
//
// Forecasts come from sample paths, because over many steps one Gaussian misleads: a nonlinear system's future skews
// and splits, and an error in a weight is the same error at every step. Each path has its own draw of the global
// latents, of the filter's state given those, and of the noise.
package forecast
