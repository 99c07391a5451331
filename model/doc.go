// Package model declares a probabilistic model as a graph, and defines what a node type must provide.
//
// A [Graph] holds variables: latents, observations, known inputs, constants and values derived from them. The
// package nodes supplies the usual node types; any other package can add one by implementing [Function] or
// [Distribution] in terms of [Moments]. The package vb learns a graph.
//
// Builder methods return no errors. The first fault is kept, and [Graph.Resolve] reports it with the node's name.
package model
