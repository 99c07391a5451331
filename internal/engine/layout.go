package engine

import (
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

const lanes = tile.Lanes

// globalSegment stands in the place of a tile's number for the part of a vector that does not vary by row.
const globalSegment = -1

// rowGrid places row r in tile r % tiles at lane r / tiles. Each lane is then a stretch of time, and the row before
// is in the same lane of the tile before. The places past the last row are padding, and have weight zero.
type rowGrid struct{ rows, tiles int }

func newRowGrid(rows int) rowGrid { return rowGrid{rows, (rows + lanes - 1) / lanes} }

// rowAt is the row in a lane of a tile, unless that is padding.
func (g rowGrid) rowAt(tile, lane int) (row int, held bool) {
	row = lane*g.tiles + tile
	return row, row < g.rows
}

// layout arranges a vector as a global segment and then one segment for each tile, each a multiple of the lanes long.
type layout struct {
	rowGrid
	global, perTile int
}

// span is a run of elements in a layout: in the global segment, or in each tile as [element][lane].
type span struct {
	perRow       bool
	offset, size int
}

func (l *layout) reserve(size int, perRow bool) span {
	if perRow {
		l.perTile += size * lanes
		return span{true, l.perTile - size*lanes, size}
	}
	l.global += size
	return span{false, l.global - size, size}
}

func roundUp(n int) int { return (n + lanes - 1) / lanes * lanes }

func (l layout) len() int { return roundUp(l.global) + l.tiles*l.perTile }

// count is the number of values in so many rows, padding apart.
func (l layout) count(rows float64) float64 { return float64(l.global) + float64(l.perTile/lanes)*rows }

func (l layout) vector() []float64 { return make([]float64, l.len()) }

// bounds are those of a segment.
func (l layout) bounds(segment int) (from, to int) {
	if segment == globalSegment {
		return 0, roundUp(l.global)
	}
	from = roundUp(l.global) + segment*l.perTile
	return from, from + l.perTile
}

func (l layout) segment(v []float64, segment int) []float64 {
	from, to := l.bounds(segment)
	return v[from:to]
}

// in is the span's part of a segment.
func (s span) in(segment []float64) []float64 {
	if s.perRow {
		return segment[s.offset:][:s.size*lanes]
	}
	return segment[s.offset:][:s.size]
}

// part is size of the span's elements, from the given one.
func (s span) part(from, size int) span {
	if s.perRow {
		from *= lanes
	}
	return span{s.perRow, s.offset + from, size}
}

// field is a span of a vector. It points to the vector, so that it follows when vectors are exchanged.
type field struct {
	layout *layout
	vector *[]float64
	span
}

// newField makes a per-row field with a vector of its own.
func newField(grid rowGrid, size int) field {
	l := &layout{rowGrid: grid}
	s := l.reserve(size, true)
	vector := l.vector()
	return field{l, &vector, s}
}

// at is the field's part of a tile, or its global values.
func (f field) at(tile int) []float64 {
	if !f.perRow {
		tile = globalSegment
	}
	return f.in(f.layout.segment(*f.vector, tile))
}

func (f field) port() tile.Port { return func(_, tile int) []float64 { return f.at(tile) } }

// read makes the field an input of a program.
func (f field) read(p *tile.Runner, name string) *expr.Expr {
	return p.Input(name, f.size, f.perRow, f.port())
}

// write makes the field an output of a program.
func (f field) write(p *tile.Runner, value *expr.Expr) {
	if f.perRow {
		value = value.Spread()
	}
	p.Output(value, f.port())
}

// laggedPort reads the field as it was lag rows earlier, and zero before the first row.
func (f field) laggedPort(lag, threads int) tile.Port {
	edge := tile.Scratch(threads, f.size) // for the tiles whose past is in other lanes
	return func(thread, tile int) []float64 {
		from, shift := f.layout.shifted(tile, -lag)
		if shift == 0 {
			return f.at(from)
		}
		moved := edge(thread, tile)
		clear(moved)
		addShifted(moved, f.at(from), shift)
		return moved
	}
}

// fill sets each element of each row. The padding repeats the last row, so that it computes nothing but finite values.
func (f field) fill(value func(row, element int) float64) {
	if !f.perRow {
		for i := range f.size {
			f.at(0)[i] = value(0, i)
		}
		return
	}
	for tile := range f.layout.tiles {
		values := f.at(tile)
		for lane := range lanes {
			row := min(lane*f.layout.tiles+tile, f.layout.rows-1)
			for i := range f.size {
				values[i*lanes+lane] = value(row, i)
			}
		}
	}
}

// set fills the field from row-major values, which repeat if there are too few.
func (f field) set(values []float64) {
	if len(values) == f.layout.rows*f.size {
		f.fill(func(row, i int) float64 { return values[row*f.size+i] })
		return
	}
	f.fill(func(row, i int) float64 { return values[(row*f.size+i)%len(values)] })
}

// get returns the field's values in row-major order.
func (f field) get() []float64 {
	if !f.perRow {
		return append([]float64(nil), f.at(0)...)
	}
	out := make([]float64, f.layout.rows*f.size)
	for tile := range f.layout.tiles {
		values := f.at(tile)
		for lane, row := 0, tile; row < f.layout.rows; lane, row = lane+1, row+f.layout.tiles {
			for i := range f.size {
				out[row*f.size+i] = values[i*lanes+lane]
			}
		}
	}
	return out
}

// shifted finds the rows that are the given number after a tile's, or before them if it is negative: they are in
// the tile from, that many lanes further on.
func (g rowGrid) shifted(tile, rows int) (from, laneShift int) {
	from = ((tile+rows)%g.tiles + g.tiles) % g.tiles
	return from, (tile + rows - from) / g.tiles
}

// addShifted adds to each lane of dst the lane of src that is shift further on, where there is one.
func addShifted(dst, src []float64, shift int) {
	first, end := max(-shift, 0), min(lanes-shift, lanes)
	for at := 0; at < len(dst); at += lanes {
		for lane := first; lane < end; lane++ {
			dst[at+lane] += src[at+lane+shift]
		}
	}
}
