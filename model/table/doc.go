// Package table reads and writes tables of named columns.
//
// [Load] reads delimited text as people save it, .xlsx, Parquet, .npy, .npz, WAV, EDF, BDF and JSON in Stan's layout,
// any of them gzipped. [Stream] reads rows of text as they arrive. [Save] writes CSV, JSON, .npy and WAV.
// A hole is NaN in a numeric column and "" in a text column. A cell that cannot be read is an error that names
// its row and column, and so is an infinity.
package table
