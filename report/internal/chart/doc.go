// Package chart draws the report's figures with gonum/plot, in one style. A panel reduces its data as it receives
// them, so a figure's size does not grow with the rows.
package chart
