// Package nodetest checks a node type, or a graph of several, in a few lines of a Go test.
//
// A [Check] builds a small model around the node and gives it a random posterior. It compares the moments and the
// cost with Monte Carlo and their gradients with finite differences, runs every vector path of this CPU, saves and
// reopens a fit, and learns for a few sweeps. For a distribution it also holds Cost, Predict and Draw to one another.
package nodetest
