package decompose

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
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

// RowFunction builds an expression from a row, a parameter vector, and a weight that is 1, or 0 for padding.
type RowFunction func(row, parameters, weight *expr.Expr) *expr.Expr

// RowPass runs one expression over the rows of a matrix on the vector units.
type RowPass struct {
	runner             tile.Runner
	passes             *tile.Passes
	threads, rows      int // the rows of the result
	parameters, result []float64
}

// NewRowPass prepares to compute f over the rows of x. f is given a row, a vector of that many parameters, and a weight
// by which it must multiply what it sums over the rows, because the rows are padded with zeros of weight 0.
func (l Limits) NewRowPass(x *mat.Dense, parameters int, f RowFunction) (*RowPass, error) {
	return newTiled(x).compile(l.threads(), parameters, f)
}

func (t tiled) compile(threads, parameters int, f RowFunction) (*RowPass, error) {
	shards := max(1, min(maxShards, t.tiles(), len(t.values)/shardCells))
	p := &RowPass{passes: tile.NewPasses(simd.Best(), t.tiles(), shards), rows: 1}
	p.threads = min(shards, threads)
	r := &p.runner
	r.RowAt = func(n, lane int) (int, bool) { return n*tile.Lanes + lane, n*tile.Lanes+lane < t.rows }
	weights := append(slices.Repeat([]float64{1}, tile.Lanes), make([]float64, tile.Lanes)...)
	result := f(
		r.Input("row", t.cols, true, func(_, n int) []float64 { return t.tile(n) }),
		r.Input("parameters", max(parameters, 1), false, func(_, _ int) []float64 { return p.parameters }),
		r.Input("weight", 1, true, func(_, n int) []float64 { return weights[max((n+1)*tile.Lanes-t.rows, 0):] }),
	)
	if result.PerRow() {
		p.rows = t.rows
	}
	r.OutputRows(result, &p.result)
	return p, r.Compile(tile.Options{Path: simd.Best(), Threads: p.threads})
}

// Run returns the expression's value: one row of results for each row of data, or a single one if it sums over them.
func (p *RowPass) Run(parameters []float64) *mat.Dense {
	out := mat.NewDense(p.rows, p.runner.Outputs[0].Size(), nil)
	p.parameters = parameters
	p.result = out.RawMatrix().Data
	defer p.passes.Start(p.threads)()
	p.passes.Run(context.Background(), &p.runner, 0, nil)
	return out
}

// paysOnLanes reports whether a product of these sizes is worth compiling, and its tiles fit in cache.
func paysOnLanes(rows, a, b int) bool { return rows*a*b > 1<<21 && rows > 1000 && max(a, b) <= 256 }

// Project returns x times the transpose of w: each row's inner product with each row of w.
func (l Limits) Project(x, w *mat.Dense) *mat.Dense {
	rows, cols := x.Dims()
	if units, _ := w.Dims(); paysOnLanes(rows, cols, units) {
		pass, err := l.NewRowPass(x, units*cols, func(row, w, _ *expr.Expr) *expr.Expr { return w.MatMul(row, cols) })
		if err == nil {
			return pass.Run(mat.DenseCopyOf(w).RawMatrix().Data)
		}
	}
	var out mat.Dense
	out.Mul(x, w.T())
	return &out
}

// scatter returns scale times x' x.
func (l Limits) scatter(x *mat.Dense, scale float64) *mat.SymDense {
	rows, cols := x.Dims()
	if paysOnLanes(rows, cols, cols) {
		pass, err := l.NewRowPass(x, 1, func(row, scale, _ *expr.Expr) *expr.Expr {
			return row.OuterSum(row).Mul(scale)
		})
		if err == nil {
			return mat.NewSymDense(cols, pass.Run([]float64{scale}).RawRowView(0))
		}
	}
	var out mat.SymDense
	out.SymOuterK(scale, x.T())
	return &out
}
