// Package tile holds the type through which generated loops reach the engine.
package tile

import "example.com/ensemble/vb/simd"

// Kernels are the loops that package codegen has written for one graph.
type Kernels interface {
	// Graph is the fingerprint of the graph for which the loops were written.
	Graph() string
	// Loop finds a loop by the fingerprint of its body.
	Loop(fingerprint string) (simd.Loop, bool)
}
