// Package timeaxis finds the times of a table's rows, and puts the rows on an even grid of steps for a model with
// delays. It also tells numeric time stamps and row counters from measurements.
package timeaxis
