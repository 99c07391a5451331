// Package tile compiles expressions into programs that run on tiles of rows, with the rows as vector lanes.
//
// A [Program] has three phases. [Machine.Before] computes what is the same for all rows; [Worker.Run] computes one
// tile, and adds to the worker's sums over rows; [Machine.After] computes what depends on those sums. None of them
// allocates.
//
// A [Runner] ties a program to memory, and [Passes] takes one over all tiles on several threads.
//
// Every value is a table of offsets into an arena, so slicing, joining and transposing cost nothing. Runs of
// elementwise operations become single loops where a kernel for the loop is built in or has been generated.
package tile

//go:generate go run example.com/ensemble/codegen/internal/primitives ../..
//go:generate go run example.com/ensemble/codegen/internal/library ../..
