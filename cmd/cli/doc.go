// Package cli is the ensemble command line. It is a package so that a program with node types of its own, or with
// generated kernels, can offer the same commands: import the node types and call [Main].
//
// Each command is one file that registers itself.
package cli

//go:generate go run ./internal/plants ../../docs/plants.csv
