// Package report turns a fit into one self-contained HTML page, and its figures into SVG or PNG files.
//
// [New] describes a variational fit of any graph, and [OfSeparator] a classical separator. [Chapter] reruns the
// experiments of chapter 17 of Hyvärinen, Karhunen and Oja's Independent Component Analysis.
package report
