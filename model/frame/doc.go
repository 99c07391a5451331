// Package frame holds a table in memory: its columns, how it was read, and how processes share its rows. It depends on
// no file format. Package table reads and writes tables, and gives these types under the same names.
package frame
