// Package models holds the stock models. Each is a [Stock]: an ordinary graph of public nodes, and a plan of named
// steps that starts it. The generic engine of package vb does all the learning. [Fit] learns a model, [Resume]
// continues any fit, and [Register] adds a model.
//
// A [Run] takes one start through a plan (plan.go). A job makes all the starts of one call, for restarts and numbers
// of sources, and saves their positions in the fit's recipe (job.go). One search chooses among structures, restarts
// and sizes (search.go).
package models
