// Package fused holds the generated kernels of the built-in loops of several operations.
package fused

import "example.com/ensemble/internal/simd"

// Loop finds a loop by the fingerprint of its body.
func Loop(fingerprint string) (simd.Loop, bool) {
	kernels, found := loops[fingerprint]
	return kernels, found
}
