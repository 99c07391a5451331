package tile

import (
	"math"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/internal/tile/internal/primitive"
	"example.com/ensemble/model/expr"
)

// place is an address before the buffers are laid out.
type place struct{ buffer, at int32 }

func (p place) plus(n int) place { return place{p.buffer, p.at + int32(n)} }

// buffer is a run of numbers in the machine's arena or in each worker's.
type buffer struct {
	size   int
	worker bool
	offset int
}

// The buffers that last as long as their arena. The first two of each arena are the sums, in the order of
// [Worker.Flush].
const (
	plain        int32 = iota // no buffer: the place is just a number
	laneTotals                // the machine's copy of laneSums, each added across its lanes
	directTotals              // the machine's copy of directSums
	constants
	laneSums   // a vector for each element of a sum over rows
	directSums // sums that are added across the lanes in every tile
	constantVectors
	firstTemporary
)

// draft is a step whose table is not yet addresses. One without a kernel only keeps its buffers in use.
type draft struct {
	kernel simd.Kernel
	table  []place
}

// lowering turns tasks into steps.
type lowering struct {
	path            simd.Path
	buffers         []buffer
	drafts          [phases][]draft
	inputs, outputs [phases][]port
	constants       []float64
	vectors         []float64 // the value in every lane of each constant vector
	scalarAt        map[uint64]place
	vectorAt        map[uint64]place
}

// port is a run of an input or output.
type port struct {
	index, from, size int
	place             place
}

func newLowering(path simd.Path) *lowering {
	l := &lowering{path: path, buffers: make([]buffer, firstTemporary), scalarAt: map[uint64]place{}, vectorAt: map[uint64]place{}}
	for b := laneSums; b < firstTemporary; b++ {
		l.buffers[b].worker = true
	}
	l.constants = make([]float64, Lanes) // see zeros
	l.extend(constants, Lanes)
	return l
}

func (l *lowering) emit(p phase, kernel simd.Kernel, table []place) {
	l.drafts[p] = append(l.drafts[p], draft{kernel, table})
}

// temporary makes a buffer for the given phase.
func (l *lowering) temporary(p phase, size int) place {
	if p != during {
		size += Lanes - 1 // a run may start at the last element
	}
	l.buffers = append(l.buffers, buffer{size: size, worker: p == during})
	return place{buffer: int32(len(l.buffers) - 1)}
}

// extend adds room to a lasting buffer.
func (l *lowering) extend(b int32, size int) place {
	l.buffers[b].size += size
	return place{b, int32(l.buffers[b].size - size)}
}

// stride is the room that one element takes in a phase.
func (p phase) stride() int {
	if p == during {
		return Lanes
	}
	return 1
}

func run(start place, n, stride int) []place {
	places := make([]place, n)
	for i := range places {
		places[i] = start.plus(i * stride)
	}
	return places
}

// fresh makes room for n elements.
func (l *lowering) fresh(p phase, n int) []place {
	return run(l.temporary(p, n*p.stride()), n, p.stride())
}

// constant returns the place of a number or, for the phase of the rows, of a vector that has it in every lane.
func (l *lowering) constant(p phase, value float64) place {
	known, values, b := l.scalarAt, &l.constants, constants
	if p == during {
		known, values, b = l.vectorAt, &l.vectors, constantVectors
	}
	at, ok := known[math.Float64bits(value)]
	if !ok {
		at, *values = l.extend(b, p.stride()), append(*values, value)
		known[math.Float64bits(value)] = at
	}
	return at
}

// placesOf tells where n's elements lie. Constants and views get their places on first use.
func (l *lowering) placesOf(n *node) []place {
	if n.places != nil {
		return n.places
	}
	switch n.Op() {
	case expr.OpConst:
		if value, uniform := n.Uniform(); uniform {
			n.places = run(l.constant(before, value), n.Size(), 0)
		} else {
			n.places, l.constants = run(l.extend(constants, n.Size()), n.Size(), 1), append(l.constants, n.Values()...)
		}
	case expr.OpTake:
		joined := l.placesOf(n.args[0])
		for _, a := range n.args[1:] {
			joined = append(joined[:len(joined):len(joined)], l.placesOf(a)...)
		}
		n.places = make([]place, n.Size())
		for i, from := range n.Index() {
			n.places[i] = joined[from]
		}
	case expr.OpSpread:
		if value, uniform := n.args[0].Uniform(); uniform {
			n.places = run(l.constant(during, value), n.Size(), 0)
		} else {
			n.places = l.fresh(during, n.Size())
			l.emit(during, l.copier(loop.Scalar), interleave(l.placesOf(n.args[0]), n.places))
		}
	}
	return n.places
}

func (l *lowering) copier(from loop.Kind) simd.Kernel {
	kernels, _ := primitive.Loop(loop.Copy(from).Fingerprint())
	return kernels[l.path]
}

// interleave makes a table from its columns.
func interleave(columns ...[]place) []place {
	table := make([]place, len(columns)*len(columns[0]))
	for j, column := range columns {
		for i, p := range column {
			table[i*len(columns)+j] = p
		}
	}
	return table
}

func (l *lowering) input(n *node, index int) {
	n.places = l.fresh(n.phase, n.Size())
	l.inputs[n.phase] = append(l.inputs[n.phase], port{index: index, size: n.Size() * n.phase.stride(), place: n.places[0]})
	l.emit(n.phase, nil, n.places[:1])
}

func (l *lowering) output(n *node, index int) {
	if !n.PerRow() {
		l.outputs[after] = append(l.outputs[after], port{index: index, size: n.Size(), place: l.contiguous(n, after)[0]})
		return
	}
	ports := l.outputs[during]
	for i, p := range l.placesOf(n) {
		if last := len(ports) - 1; i > 0 && ports[last].place.plus(ports[last].size) == p {
			ports[last].size += Lanes
		} else {
			ports = append(ports, port{index: index, from: i * Lanes, size: Lanes, place: p})
		}
	}
	l.outputs[during] = ports
}

func (l *lowering) task(t *task) {
	switch n := t.last; {
	case t.body != nil:
		l.loop(t)
	case n.Op() == expr.OpMatMul:
		l.product(n)
	case n.Op() == expr.OpMatMulRows:
		l.productOverRows(n)
	case n.Op() == expr.OpScatter:
		l.scatter(n)
	case n.Op() == expr.OpLookup:
		l.lookup(n)
	case n.Op() == expr.OpScatterRows:
		l.scatterRows(n)
	default:
		l.scalarFunction(n)
	}
}
