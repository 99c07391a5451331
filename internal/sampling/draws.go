package sampling

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/gonum/stat/samplemv"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

const (
	// A cell has at least fewestDraws, and up to mostDraws so that tailDraws lie beyond its farthest quantile.
	fewestDraws, mostDraws, tailDraws = 1 << 10, 1 << 16, 16
	// Roots with more elements than mostCorrelated are drawn independently.
	mostCorrelated = 64
	// The first haltonSize random numbers of a draw are spread evenly together, and later ones each by itself.
	haltonSize = 16
)

// Count is the number of draws that quantiles at the given probabilities need. It is a power of 2.
func Count(probabilities []float64) int {
	count := fewestDraws
	for _, p := range probabilities {
		for count < mostDraws && min(p, 1-p)*float64(count) < tailDraws {
			count *= 2
		}
	}
	return count
}

// drawer is the program that makes a row's draws, one in each lane. Every row uses the same random numbers, so its
// quantiles depend on no other row, and change smoothly with its inputs.
type drawer struct {
	// The inputs are the row's known values with the roots' means, the factor of the roots' covariance, the standard
	// normals that it multiplies, and then the nodes' own noise.
	tile.Runner
	// uniform lists the inputs whose random numbers are not normal.
	uniform []*expr.Expr
	value   *expr.Expr
	// fixed and random count the elements of the known values and of the roots.
	fixed, random int
	count         int // of draws
}

func (d *drawer) input(size int) *expr.Expr { return d.Input("draw", max(size, 1), true, nil) }

func (d *drawer) Normal(size int) *expr.Expr { return d.input(size) }

func (d *drawer) Uniform(size int) *expr.Expr {
	d.uniform = append(d.uniform, d.input(size))
	return d.uniform[len(d.uniform)-1]
}

func (d *drawer) correlated() bool { return d.random <= mostCorrelated }

// drawn finds the quantiles of a value of the given dimensions, which follows from some variables and noise.
func (p *Posterior) drawn(
	from []*model.Var, dims []int, probabilities []float64, value func(*Point, model.Noise) *expr.Expr,
) *Quantiles {
	fixed, random := p.roots(from)
	d := &drawer{fixed: countElements(fixed), random: countElements(random), count: Count(probabilities)}
	centres := d.input(d.fixed + d.random)
	var deviations *expr.Expr
	if d.correlated() {
		factor := d.input(d.random * d.random)
		deviations = d.input(d.random).MatMul(factor, max(d.random, 1))
	} else {
		deviations = d.input(d.random).Mul(d.input(d.random))
	}

	values := map[*model.Var]*expr.Expr{}
	var arguments []*expr.Expr
	var roots []model.Moments
	at := 0
	for i, v := range slices.Concat(fixed, random) {
		end := at + v.Shape().Size()
		if i < len(fixed) {
			values[v] = centres.Slice(at, end)
			arguments = append(arguments, p.view.Moments(v).Mean.Spread())
		} else {
			m, restore := p.asGaussian(v)
			values[v] = restore(centres.Slice(at, end).Add(deviations.Slice(at-d.fixed, end-d.fixed)))
			arguments = append(arguments, m.Mean.Spread())
			roots = append(roots, m.Shared())
		}
		at = end
	}
	var point *Point
	point = NewPoint(&d.Builder, func(v Lagged) *expr.Expr {
		if values[v.Var] == nil && v.Random() {
			return point.Draw(v, d)
		}
		return values[v.Var]
	})
	d.value = value(point, d)
	d.Output(d.value.Spread(), nil)

	one := p.view.Builder().Const(1) // it also ends the arguments, of which there may be no others
	return &Quantiles{
		probabilities: probabilities,
		size:          model.Global(dims...).Size(),
		open:          one,
		arguments:     expr.Concat(slices.Concat(arguments, d.covariances(roots), []*expr.Expr{one.Spread()})...),
		drawer:        d,
	}
}

// covariances gives the lower triangle of the roots' covariance, row by row, or else their variances.
func (d *drawer) covariances(roots []model.Moments) (parts []*expr.Expr) {
	for n, root := range roots {
		if !d.correlated() {
			parts = append(parts, root.Var().Spread())
			continue
		}
		for i := range root.Size() {
			for _, earlier := range append(roots[:n:n], root.Slice(0, i+1)) {
				parts = append(parts, root.Take(slices.Repeat([]int{i}, earlier.Size())).Cov(earlier).Spread())
			}
		}
	}
	return parts
}

// evenPoints returns count points of the unit cube, one in each row, that are spread more evenly than by chance.
func evenPoints(count, size int, seed uint64) *mat.Dense {
	points := mat.NewDense(count, size, nil)
	source := rand.NewPCG(seed, 0)
	head := min(size, haltonSize)
	halton := samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(head, nil), Src: source}
	halton.Sample(points.Slice(0, count, 0, head).(*mat.Dense))
	for i := range count { // the first number, a multiple of 1 / count plus a constant, goes to the middle of its step
		points.Set(i, 0, (math.Floor(points.At(i, 0)*float64(count))+0.5)/float64(count))
	}
	if size > head {
		latin := samplemv.LatinHypercube{Q: distmv.NewUnitUniform(size-head, nil), Src: source}
		latin.Sample(points.Slice(0, count, head, size).(*mat.Dense))
	}
	return points
}

// firstRandom is the place among a drawer's inputs of the first one that holds random numbers.
const firstRandom = 2

// noise returns, for each tile of draws, the program's inputs with the random numbers in place. The last input, which
// is the outermost node's noise, gets the most even ones.
func (d *drawer) noise(count int, seed uint64) ([][][]float64, error) {
	size := 0
	for _, input := range d.Inputs[firstRandom:] {
		size += input.Size()
	}
	if err := memory.Check(8 * float64(count) * float64(2*size+d.value.Size())); err != nil {
		return nil, fmt.Errorf("drawing the quantiles %w", err)
	}
	points := evenPoints(count, size, seed)
	tiles := make([][][]float64, count/tile.Lanes)
	for t := range tiles {
		tiles[t] = make([][]float64, len(d.Inputs))
		column := 0
		for i := len(d.Inputs) - 1; i >= firstRandom; i-- {
			for range d.Inputs[i].Size() {
				for lane := range tile.Lanes {
					x := points.At(t*tile.Lanes+lane, column)
					if !slices.Contains(d.uniform, d.Inputs[i]) {
						x = distuv.UnitNormal.Quantile(x)
					}
					tiles[t][i] = append(tiles[t][i], x)
				}
				column++
			}
		}
	}
	return tiles, nil
}

func (d *drawer) prepare(probabilities []float64, o Options) (func() solver, error) {
	count := d.count
	noise, err := d.noise(count, o.Seed)
	if err != nil {
		return nil, err
	}
	o.Threads = 1
	if err := o.Prepare(&d.Runner); err != nil {
		return nil, err
	}
	return func() solver {
		runner := d.Fork()
		runner.Before()
		in := make([][]float64, len(d.Inputs)+1) // and the output
		for i := range firstRandom {
			in[i] = make([]float64, d.Inputs[i].Size()*tile.Lanes)
		}
		out := make([]float64, d.value.Size()*tile.Lanes)
		in[len(d.Inputs)] = out
		samples := make([]float64, d.value.Size()*count)
		return func(arguments []float64, found func(i, element int, quantile float64)) {
			d.load(arguments, in[0], in[1])
			for t, numbers := range noise {
				copy(in[firstRandom:], numbers[firstRandom:])
				runner.Call(0, in...)
				for element := range d.value.Size() {
					copy(samples[element*count+t*tile.Lanes:], out[element*tile.Lanes:][:tile.Lanes])
				}
			}
			for element := range d.value.Size() {
				Order(samples[element*count:][:count], probabilities, func(i int, x float64) { found(i, element, x) })
			}
		}
	}, nil
}

// load puts a row's centres, and the transposed Cholesky factor of its roots' covariance, in every lane.
func (d *drawer) load(arguments, centres, factor []float64) {
	fill := func(to []float64, element int, x float64) {
		for lane := range tile.Lanes {
			to[element*tile.Lanes+lane] = x
		}
	}
	for i, x := range arguments[:d.fixed+d.random] {
		fill(centres, i, x)
	}
	covariance := arguments[d.fixed+d.random:]
	if !d.correlated() {
		for i, variance := range covariance[:d.random] {
			fill(factor, i, math.Sqrt(max(variance, 0)))
		}
		return
	}
	for i, row := range Cholesky(d.random, func(i, j int) float64 { return covariance[expr.Triangle(i)+j] }) {
		for j, x := range row {
			fill(factor, j*d.random+i, x)
		}
	}
}

// Cholesky is the lower factor of a covariance, row by row. It reads only the lower triangle. A direction that has no
// variance left, within rounding, gets a column of zeros.
func Cholesky(n int, covariance func(i, j int) float64) [][]float64 {
	l := make([][]float64, n)
	for i := range l {
		l[i] = make([]float64, i+1)
		for j := range i + 1 {
			rest := covariance(i, j)
			for k := range j {
				rest -= l[i][k] * l[j][k]
			}
			if i == j && rest > 1e-14*covariance(i, i) {
				l[i][j] = math.Sqrt(rest)
			} else if i > j && l[j][j] > 0 {
				l[i][j] = rest / l[j][j]
			}
		}
	}
	return l
}
