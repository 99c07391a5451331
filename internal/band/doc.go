// Package band factorises the block-banded precision of latents that are tied over time, in time linear in the
// number of rows.
//
// Vectors are in tiles: row r is in tile r % tiles at lane r / tiles, and a tile is laid out [element][lane]. A row
// of a banded matrix is its own packed symmetric block, then its full block with each of the lag rows before it.
//
// Each lane is a stretch of time, and the tiles are cut into runs, so the rows fall into many short stretches. The
// last lag rows of each are its separator. All else is eliminated for every lane at once, and for the runs on
// separate threads; only the small system of the separators is solved in sequence. The cuts depend on the sizes
// alone, so the result does not depend on the number of threads.
package band
