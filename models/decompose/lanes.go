package decompose

import (
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

const (
	// A pass is cut into at most maxShards runs of at least shardCells values. The cut depends on the data's size
	// alone, and the shards' sums are added in order, so the result does not depend on the number of threads.
	maxShards  = 8
	shardCells = 1 << 17
)

// tiled is a matrix in the layout of package tile, padded with rows of zeros.
type tiled struct {
	rows, cols int
	values     []float64
}

func newTiled(x *mat.Dense) tiled {
	rows, cols := x.Dims()
	t := tiled{rows: rows, cols: cols}
	t.values = simd.Aligned(t.tiles() * cols * tile.Lanes)
	for i := range rows {
		lanes := t.tile(i / tile.Lanes)[i%tile.Lanes:]
		for j, v := range x.RawRowView(i) {
			lanes[j*tile.Lanes] = v
		}
	}
	return t
}

func (t tiled) tiles() int { return (t.rows + tile.Lanes - 1) / tile.Lanes }

func (t tiled) tile(n int) []float64 { return t.values[n*t.cols*tile.Lanes:][:t.cols*tile.Lanes] }

// rowFunction builds an expression from a row, a parameter vector, and a weight that is 1, or 0 for padding.
type rowFunction func(row, parameters, weight *expr.Expr) *expr.Expr

// RowPass runs one expression over the rows of a matrix on the vector units and all cores.
type RowPass struct {
	data    tiled
	result  *expr.Expr
	machine *tile.Machine
	workers []*tile.Worker
	sums    [][]float64 // of each shard
}

// NewRowPass prepares to compute f over the rows of x. f is given a row, a vector of that many parameters, and a weight
// by which it must multiply what it sums over the rows, because the rows are padded with zeros of weight 0.
func NewRowPass(x *mat.Dense, parameters int, f func(row, parameters, weight *expr.Expr) *expr.Expr) (*RowPass, error) {
	return newTiled(x).compile(parameters, f)
}

func (t tiled) compile(parameters int, f rowFunction) (*RowPass, error) {
	var b expr.Builder
	inputs := []*expr.Expr{b.Input("row", t.cols, true), b.Input("parameters", max(parameters, 1), false), b.Input("weight", 1, true)}
	result := f(inputs[0], inputs[1], inputs[2])
	program, err := tile.Compile(inputs, []*expr.Expr{result}, tile.Options{Path: simd.Best()})
	if err != nil {
		return nil, err
	}
	p := &RowPass{data: t, result: result, machine: program.NewMachine()}
	for range max(1, min(maxShards, t.tiles(), len(t.values)/shardCells)) {
		p.sums = append(p.sums, make([]float64, program.Sums()))
	}
	for range min(len(p.sums), runtime.GOMAXPROCS(0)) {
		p.workers = append(p.workers, p.machine.NewWorker())
	}
	return p, nil
}

// Run returns the expression's value: one row of results for each row of data, or a single one if it sums over them.
func (p *RowPass) Run(parameters []float64) *mat.Dense {
	rows := 1
	if p.result.PerRow() {
		rows = p.data.rows
	}
	out := mat.NewDense(rows, p.result.Size(), nil)
	p.machine.Before([][]float64{nil, parameters, nil})
	var group sync.WaitGroup
	for w := 1; w < len(p.workers); w++ {
		group.Go(func() { p.runShards(w, out) })
	}
	p.runShards(0, out)
	group.Wait()
	if !p.result.PerRow() {
		for _, sums := range p.sums[1:] {
			floats.Add(p.sums[0], sums)
		}
		p.machine.After(p.sums[0], [][]float64{out.RawRowView(0)})
	}
	return out
}

func (p *RowPass) runShards(worker int, out *mat.Dense) {
	var weights [tile.Lanes]float64
	in, results := [][]float64{nil, nil, weights[:]}, [][]float64{nil}
	if p.result.PerRow() {
		results[0] = make([]float64, p.result.Size()*tile.Lanes)
	}
	tiles, shards := p.data.tiles(), len(p.sums)
	for shard := worker; shard < shards; shard += len(p.workers) {
		for n := shard * tiles / shards; n < (shard+1)*tiles/shards; n++ {
			filled := min(tile.Lanes, p.data.rows-n*tile.Lanes)
			for lane := range filled {
				weights[lane] = 1
			}
			clear(weights[filled:])
			in[0] = p.data.tile(n)
			p.workers[worker].Run(in, results)
			for lane := 0; p.result.PerRow() && lane < filled; lane++ {
				row := out.RawRowView(n*tile.Lanes + lane)
				for j := range row {
					row[j] = results[0][j*tile.Lanes+lane]
				}
			}
		}
		p.workers[worker].Flush(p.sums[shard])
	}
}

// paysOnLanes reports whether a product of these sizes is worth compiling, and its tiles fit in cache.
func paysOnLanes(rows, a, b int) bool { return rows*a*b > 1<<21 && rows > 1000 && max(a, b) <= 256 }

// Project returns x times the transpose of w: each row's inner product with each row of w.
func Project(x, w *mat.Dense) *mat.Dense {
	rows, cols := x.Dims()
	if units, _ := w.Dims(); paysOnLanes(rows, cols, units) {
		pass, err := NewRowPass(x, units*cols, func(row, w, _ *expr.Expr) *expr.Expr { return w.MatMul(row, cols) })
		if err == nil {
			return pass.Run(mat.DenseCopyOf(w).RawMatrix().Data)
		}
	}
	var out mat.Dense
	out.Mul(x, w.T())
	return &out
}

// scatter returns scale times x' x.
func scatter(x *mat.Dense, scale float64) *mat.SymDense {
	rows, cols := x.Dims()
	if paysOnLanes(rows, cols, cols) {
		pass, err := NewRowPass(x, 1, func(row, scale, _ *expr.Expr) *expr.Expr { return sumOfProducts(row, row).Mul(scale) })
		if err == nil {
			return mat.NewSymDense(cols, pass.Run([]float64{scale}).RawRowView(0))
		}
	}
	var out mat.SymDense
	out.SymOuterK(scale, x.T())
	return &out
}

// sumOfProducts is the sum over the rows of a b', which is the gradient in M of the sum of a' M b.
func sumOfProducts(a, b *expr.Expr) *expr.Expr {
	m := a.Builder().Input("M", a.Size()*b.Size(), false)
	return expr.Gradient(m.MatMul(b, b.Size()).Mul(a).Sum().SumRows(), m)[0]
}
