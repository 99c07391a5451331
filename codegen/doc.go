// Package codegen writes a Go package of kernels that are specialised to one graph.
//
// The engine runs a graph as array programs: the cost with its gradients, and the updates. [Generate] finds every
// run of elementwise operations in those programs, across nodes, and writes it as one loop: in plain Go, with
// variables named after the nodes, and as AVX-512 and AVX2 assembly. The loops hold no sizes and no data, so they
// serve any number of rows. Pass the generated package's Kernels to the engine to use them.
package codegen
