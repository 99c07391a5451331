package band

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
)

// problem is a random positive definite matrix, in tiles and dense.
type problem struct {
	Shape
	tiled Tiled
}

// each visits the stored elements that lie inside the matrix.
func (p problem) each(visit func(inTiles, i, j int)) {
	for row := range p.Tiles * lanes {
		p.entries(func(place, i, gap, j int) {
			if gap <= row {
				visit((row%p.Tiles*p.Width()+place)*lanes+row/p.Tiles, row*p.Size+i, (row-gap)*p.Size+j)
			}
		})
	}
}

func (p problem) scalar(j int) int {
	return (j/p.Size%p.Tiles*p.Size+j%p.Size)*lanes + j/p.Size/p.Tiles
}

func (p problem) order() int { return p.Tiles * lanes * p.Size }

func (p problem) dense() *mat.SymDense {
	a := mat.NewSymDense(p.order(), nil)
	p.each(func(at, i, j int) { a.SetSym(i, j, p.tiled.Values[at]) })
	return a
}

func randomProblem(shape Shape, rng *rand.Rand) problem {
	p := problem{shape, newTiled(shape.Tiles, shape.Width())}
	sums := make([]float64, p.order())
	p.each(func(at, i, j int) {
		if x := -rng.Float64(); i != j { // ties of one sign fade slowly
			p.tiled.Values[at], sums[i], sums[j] = x, sums[i]-x, sums[j]-x
		}
	})
	p.each(func(at, i, j int) {
		if i == j {
			p.tiled.Values[at] = sums[i] + 0.02
		}
	})
	return p
}

func (p problem) solver(t testing.TB) *Solver {
	s, err := New(p.Shape, func(tile int, rows []float64) { copy(rows, p.tiled.At(tile)) }, tile.Options{Path: simd.Best()})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var alone = parallel.Start(1, 1)

var shapes = []Shape{{1, 1, 1}, {2, 3, 2}, {1, 1, 40}, {7, 3, 1}, {13, 2, 2}, {33, 1, 1}, {19, 1, 3}}

func TestAgreesWithDenseAlgebra(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range shapes {
		p := randomProblem(shape, rng)
		var factors mat.Cholesky
		var inverse mat.SymDense
		if !factors.Factorize(p.dense()) || factors.InverseTo(&inverse) != nil {
			t.Fatal("the matrix is not positive definite")
		}
		near := func(what string, got, want float64) {
			if !(math.Abs(got-want) < 1e-9*(1+math.Abs(want))) {
				t.Fatalf("%+v: %s is %v, not %v", shape, what, got, want)
			}
		}
		s, covariance := p.solver(t), newTiled(p.Tiles, p.Width())
		near("the log determinant", s.Factorise(context.Background(), alone, false, covariance), factors.LogDet())
		p.each(func(at, i, j int) { near("a covariance", covariance.Values[at], inverse.At(i, j)) })

		x, y := newTiled(p.Tiles, p.Size), newTiled(p.Tiles, p.Size)
		denseX, denseY := mat.NewVecDense(p.order(), nil), mat.NewVecDense(p.order(), nil)
		for j := range p.order() {
			x.Values[p.scalar(j)], y.Values[p.scalar(j)] = rng.NormFloat64(), rng.NormFloat64()
			denseX.SetVec(j, x.Values[p.scalar(j)])
			denseY.SetVec(j, y.Values[p.scalar(j)])
		}
		near("y' Sigma y", s.Solve(alone, x, y), mat.Inner(denseY, &inverse, denseY))
		for j := range p.order() {
			near("Sigma x", x.Values[p.scalar(j)], mat.Dot(mat.NewVecDense(p.order(), mat.Row(nil, j, &inverse)), denseX))
		}
	}
}

func TestGuardMendsOnlyTheRowsThatNeedIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, shape := range shapes {
		for _, spoilt := range []int{0, shape.Tiles - 1} { // an eliminated tile, and a separator
			p := randomProblem(shape, rng)
			s, covariance := p.solver(t), newTiled(p.Tiles, p.Width())
			s.Factorise(context.Background(), alone, false, covariance)
			s.Accept()
			p.tiled.At(spoilt)[5] = -3
			if logDet := s.Factorise(context.Background(), alone, false, covariance); !math.IsNaN(logDet) {
				t.Fatalf("%+v: an indefinite matrix has the log determinant %v", shape, logDet)
			}
			guarded := s.Factorise(context.Background(), alone, true, covariance)
			lifted := len(slices.DeleteFunc(slices.Clone(s.lifts.Values), func(x float64) bool { return x == 0 }))
			if lifted == 0 || lifted > 6*p.half() {
				t.Errorf("%+v: %d of %d elements were lifted", shape, lifted, p.order())
			}
			for tile := range p.Tiles {
				s.Lift(tile, p.tiled.At(tile))
			}
			again := newTiled(p.Tiles, p.Width())
			if plain := s.Factorise(context.Background(), alone, false, again); plain != guarded || !slices.Equal(again.Values, covariance.Values) {
				t.Errorf("%+v: the lifted matrix gives %v, and the guard gave %v", shape, plain, guarded)
			}
		}
	}
}

func TestDrawsHaveTheInverseAsCovariance(t *testing.T) {
	p := randomProblem(Shape{1, 2, 2}, rand.New(rand.NewPCG(5, 6)))
	rows := mat.DenseCopyOf(mat.NewDense(p.Width(), lanes, p.tiled.Values).T())
	draw, err := Draw(rows.RawMatrix().Data, p.Size, p.Lag)
	if err != nil {
		t.Fatal(err)
	}
	root := mat.NewDense(p.order(), p.order(), nil)
	for j := range p.order() {
		root.Set(j, j, 1)
		draw(root.RawRowView(j))
	}
	var product mat.Dense
	product.Product(root.T(), root, p.dense())
	if !mat.EqualApprox(&product, mat.NewDiagDense(p.order(), slices.Repeat([]float64{1}, p.order())), 1e-9) {
		t.Error("the draws' covariance is not the inverse of the precision")
	}
}

func BenchmarkSolver(b *testing.B) {
	for _, shape := range []Shape{{32, 9, 1}, {313, 9, 1}, {313, 1, 1}, {313, 1, 12}} {
		p := randomProblem(shape, rand.New(rand.NewPCG(1, 2)))
		s, covariance := p.solver(b), newTiled(p.Tiles, p.Width())
		b.Run(fmt.Sprint("factorise", shape), func(b *testing.B) {
			for b.Loop() {
				s.Factorise(context.Background(), alone, false, covariance)
			}
		})
		x := newTiled(p.Tiles, p.Size)
		b.Run(fmt.Sprint("solve", shape), func(b *testing.B) {
			for b.Loop() {
				s.Solve(alone, x, x)
			}
		})
	}
}
