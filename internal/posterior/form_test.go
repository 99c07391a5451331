package posterior

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/band"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// problem is a random precision of a form over some rows, as it is stored and as a dense matrix.
type problem struct {
	Form
	size, lag, rows int
	stored          []float64
	dense, inverse  *mat.SymDense
	logDet          float64
}

func newProblem(t *testing.T, rng *rand.Rand, size, lag, rows int, independent bool) problem {
	p := problem{Form: Of(size, lag, independent), size: size, lag: lag, rows: rows}
	p.stored = make([]float64, rows*p.Width())
	p.dense = mat.NewSymDense(rows*size, nil)
	p.each(func(at, i, j int) {
		p.stored[at] = rng.Float64() - 0.5
		if i == j {
			p.stored[at] += float64((lag+1)*size + 1)
		}
		p.dense.SetSym(i, j, p.stored[at])
	})
	var factors mat.Cholesky
	p.inverse = &mat.SymDense{}
	if !factors.Factorize(p.dense) || factors.InverseTo(p.inverse) != nil {
		t.Fatal("the precision is not positive definite")
	}
	p.logDet = factors.LogDet()
	return p
}

// each visits the stored elements, with their places in the dense matrix.
func (p problem) each(visit func(at, i, j int)) {
	for i := range p.rows * p.size {
		for j := max(i/p.size-p.lag, 0) * p.size; j <= i; j++ {
			if place := p.Place(i%p.size, i/p.size-j/p.size, j%p.size); place >= 0 {
				visit(i/p.size*p.Width()+place, i, j)
			}
		}
	}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*(1+math.Abs(want))) {
		t.Fatalf("%s is %v, not %v", what, got, want)
	}
}

func normals(rng *rand.Rand, n int) *mat.VecDense {
	z := mat.NewVecDense(n, nil)
	for i := range n {
		z.SetVec(i, rng.NormFloat64())
	}
	return z
}

func eachForm(t *testing.T, lags []int, rows int, test func(*testing.T, problem, *rand.Rand)) {
	for _, lag := range lags {
		for _, size := range []int{1, 3, 14} {
			for _, independent := range []bool{true, false} {
				if size*rows > 1000 {
					continue
				}
				t.Run(fmt.Sprintf("size %d lag %d independent %v", size, lag, independent), func(t *testing.T) {
					rng := rand.New(rand.NewPCG(uint64(size), uint64(lag)))
					test(t, newProblem(t, rng, size, lag, rows, independent), rng)
				})
			}
		}
	}
}

func TestLocalFormsAgreeWithDenseAlgebra(t *testing.T) {
	for _, rows := range []int{1, 4} { // global or shared, and per-row
		eachForm(t, []int{0}, rows, func(t *testing.T, p problem, rng *rand.Rand) {
			var b expr.Builder
			precision, x := b.Input("P", p.Width(), rows > 1), b.Input("x", p.size, rows > 1)
			form, values := p.Form.(Local), normals(rng, rows*p.size)
			q := Read(form, x, precision)
			got := expr.Evaluate(rows, map[*expr.Expr][]float64{precision: p.stored, x: values.RawVector().Data},
				q.Covariances[0], form.Solve(q.Covariances[0], x), q.NegativeEntropy(0, p.size).SumRows())
			p.each(func(at, i, j int) { near(t, "a covariance", got[0][at], p.inverse.At(i, j)) })
			var solved mat.VecDense
			solved.MulVec(p.inverse, values)
			for i, x := range got[1] {
				near(t, "Sigma x", x, solved.AtVec(i))
			}
			near(t, "E[log q]", got[2][0], p.logDet/2-float64(rows*p.size)*math.Log(2*math.Pi*math.E)/2)
		})
	}
}

// The variance of w . x over all lags is w' Sigma w, so its target, 2 d/dSigma, is 2 w w'.
func TestMomentsAndTargetsOfEveryForm(t *testing.T) {
	eachForm(t, []int{0, 2}, 3, func(t *testing.T, p problem, rng *rand.Rand) {
		var b expr.Builder
		covariances := make([]float64, len(p.stored))
		p.each(func(at, i, j int) { covariances[at] = p.inverse.At(i, j) })
		q := &Belief{Form: p.Form, Lags: slices.Compact([]int{0, p.lag})}
		inputs := map[*expr.Expr][]float64{}
		for n, lag := range q.Lags {
			q.Means = append(q.Means, b.Fill(0, p.size))
			q.Covariances = append(q.Covariances, b.Input("covariance", p.Width(), false))
			inputs[q.Covariances[n]] = covariances[(2-lag)*p.Width():][:p.Width()]
		}
		w := mat.NewVecDense(3*p.size, nil)
		total := model.Known(b.Const(0))
		for n, m := range p.Moments(q.Lags, q.Means, q.Covariances) {
			own := w.RawVector().Data[(2-q.Lags[n])*p.size:][:p.size]
			copy(own, normals(rng, p.size).RawVector().Data)
			total = total.Add(m.Scale(b.Const(own...)).Scatter(make([]int, p.size), 1))
		}
		got := expr.Evaluate(1, inputs, total.Var(), q.Target(expr.Gradient(total.Var(), q.Covariances[0])[0]))
		near(t, "the variance", got[0][0], mat.Inner(w, p.inverse, w))
		p.each(func(at, i, j int) {
			if at >= 2*p.Width() {
				near(t, "a target", got[1][at-2*p.Width()], 2*w.AtVec(i)*w.AtVec(j))
			}
		})
	})
}

func TestLocalStepsReachGoodTargetsAndSurviveBadOnes(t *testing.T) {
	eachForm(t, []int{0}, 1, func(t *testing.T, p problem, rng *rand.Rand) {
		after := func(target []float64, pace Pace) []float64 {
			var b expr.Builder
			precision := b.Const(p.stored...)
			return expr.Evaluate(1, nil, precision.Add(p.Form.(Local).Step(precision, b.Const(target...), pace)))[0]
		}
		good := newProblem(t, rng, p.size, 0, 1, p.Width() == p.size).stored
		for i, x := range after(p.stored, Cautious) {
			near(t, "a precision at its fixed point", x, p.stored[i])
		}
		for _, pace := range []Pace{Bold, Exact, Undamped} {
			for i, x := range after(good, pace) {
				near(t, fmt.Sprint("a precision at pace ", pace), x, good[i])
			}
		}
		for trial := range 40 {
			bad := normals(rng, p.Width())
			bad.ScaleVec(float64(trial*trial), bad)
			moved, dense := after(bad.RawVector().Data, []Pace{Cautious, Bold}[trial%2]), mat.NewSymDense(p.size, nil)
			p.each(func(at, i, j int) { dense.SetSym(i, j, moved[at]) })
			if !new(mat.Cholesky).Factorize(dense) {
				t.Fatalf("trial %d left the precision indefinite", trial)
			}
		}
	})
}

func TestTiedFormsAgreeWithDenseAlgebra(t *testing.T) {
	const tiles = 6 // enough for the lanes at lag 1, and too few at lag 2
	eachForm(t, []int{1, 2}, tiles*tile.Lanes, func(t *testing.T, p problem, rng *rand.Rand) {
		// place finds an element of a row-major matrix among tiles.
		place := func(at, width int) int { return (at/width%tiles*width+at%width)*tile.Lanes + at/width/tiles }
		tiled := func(values []float64) band.Tiled {
			width := len(values) / p.rows
			out := band.Tiled{Values: make([]float64, len(values)), Stride: width * tile.Lanes}
			for at, x := range values {
				out.Values[place(at, width)] = x
			}
			return out
		}
		precision, covariance := tiled(p.stored), tiled(p.stored)
		load := func(n int, rows []float64) { copy(rows, precision.At(n)) }
		solver, err := p.Form.(Tied).Solver(tiles, load, tile.Options{Path: simd.Best()})
		if err != nil {
			t.Fatal(err)
		}
		pool := parallel.Start(1, 1)
		defer pool.Stop()
		near(t, "the log determinant", solver.Factorise(t.Context(), pool, false, covariance), p.logDet)
		p.each(func(at, i, j int) {
			near(t, "a covariance", covariance.Values[place(at, p.Width())], p.inverse.At(i, j))
		})

		x, y := normals(rng, p.rows*p.size), normals(rng, p.rows*p.size)
		solved := tiled(x.RawVector().Data)
		near(t, "y' Sigma y", solver.Solve(pool, solved, tiled(y.RawVector().Data)), mat.Inner(y, p.inverse, y))
		var want mat.VecDense
		want.MulVec(p.inverse, x)
		for i := range want.Len() {
			near(t, "Sigma x", solved.Values[place(i, p.size)], want.AtVec(i))
		}

		step := slices.Repeat([]float64{7}, precision.Stride)
		solver.Step(precision.Values[:precision.Stride], step, Cautious)
		for i, x := range step {
			near(t, "a precision half way", precision.Values[i]+x, (precision.Values[i]+7)/2)
		}
	})
}

func TestDrawsOfEveryFormHaveTheInverseAsCovariance(t *testing.T) {
	eachForm(t, []int{0, 2}, 4, func(t *testing.T, p problem, _ *rand.Rand) {
		draw, err := p.Draw(p.stored)
		if err != nil {
			t.Fatal(err)
		}
		n := p.rows * p.size
		root := mat.NewDense(n, n, nil)
		for i := range n {
			root.Set(i, i, 1)
		}
		draw(root.RawMatrix().Data) // n draws in one, as for rows that share a precision
		var covariance mat.Dense
		covariance.Mul(root.T(), root)
		if !mat.EqualApprox(&covariance, p.inverse, 1e-9) {
			t.Error("the draws' covariance is not the inverse of the precision")
		}
	})
}
