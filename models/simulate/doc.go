// Package simulate makes blind-separation problems whose true sources are known, and scores a separation.
//
// The mixing depends on the seed alone, so more rows extend the same problem: the first rows stay as they were, and
// the later ones can test a fit on data that it has not seen.
package simulate
