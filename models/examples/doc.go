// Package examples holds model files to copy from. Its tests run each one, and hold the engine's starting values
// and error bars to exact answers and published references.
package examples
