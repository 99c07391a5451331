package nodetest

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

const (
	// pairs is the number of opposite pairs of draws from the posterior.
	pairs = 2500
	// sigmas is the number of Monte Carlo's standard errors that is allowed.
	sigmas = 4
	// sharpening multiplies the precisions to make the posterior a point.
	sharpening = 1e14
)

// randomPrecision fills a block's precision: for each row, (I + u u') / sd^2 with a random u, or its diagonal.
func randomPrecision(b engine.Block, sd float64, rng *rand.Rand) {
	if b.Form != engine.FormDense {
		for i := range b.Precision {
			b.Precision[i] = (0.7 + rng.Float64()) / (sd * sd)
		}
		return
	}
	for packed := range slices.Chunk(b.Precision, expr.Triangle(b.Size)) {
		u := make([]float64, b.Size)
		for i := range u {
			u[i] = (0.5 + rng.Float64()) * float64(2*rng.IntN(2)-1)
			for j := range i + 1 {
				packed[expr.Packed(i, j)] = u[i] * u[j] / (sd * sd)
			}
			packed[expr.Packed(i, i)] += 1 / (sd * sd)
		}
	}
}

// roots returns, for each row of a block, a matrix that turns standard normal numbers into its deviations.
func (t trial) roots(b engine.Block) (roots []*mat.TriDense) {
	if b.Form == engine.FormBanded {
		t.Fatal("a node that reads earlier rows needs Check.Independent")
	}
	for row := range len(b.Mean) / b.Size {
		precision := mat.NewSymDense(b.Size, nil)
		for i := range b.Size {
			if b.Form == engine.FormDiagonal {
				precision.SetSym(i, i, b.Precision[(row*b.Size+i)%len(b.Precision)])
				continue
			}
			for j := range i + 1 {
				precision.SetSym(i, j, b.Precision[(row*expr.Triangle(b.Size)+expr.Packed(i, j))%len(b.Precision)])
			}
		}
		var cholesky mat.Cholesky
		var root mat.TriDense
		cholesky.Factorize(precision)
		t.must(root.InverseTri(cholesky.RawU()))
		roots = append(roots, &root)
	}
	return roots
}

func (t trial) normals(n int) []float64 {
	z := make([]float64, n)
	for i := range z {
		z[i] = t.rng.NormFloat64()
	}
	return z
}

// checkMonteCarlo compares the cost with its mean over points drawn from the posterior.
func (t trial) checkMonteCarlo(e *vb.Engine) {
	t.Helper()
	analytic, err := e.Evaluate()
	t.must(err)
	blocks, points := e.Posterior(), e.Posterior()
	roots, deviations := make([][]*mat.TriDense, len(blocks)), make([][]float64, len(blocks))
	lostEntropy := 0.0
	for i, b := range blocks {
		roots[i], deviations[i] = t.roots(b), make([]float64, len(b.Mean))
		floats.Scale(sharpening, points[i].Precision)
		lostEntropy += float64(len(b.Mean)) * math.Log(sharpening) / 2
	}
	costAt := func(side float64) float64 {
		for i, b := range blocks {
			floats.AddScaledTo(points[i].Mean, b.Mean, side, deviations[i])
		}
		e.Load(points)
		cost, err := e.Evaluate()
		t.must(err)
		return cost - lostEntropy
	}
	atMeans, costs := costAt(0), make([]float64, pairs)
	for n := range costs {
		for i, b := range blocks {
			for row, root := range roots[i] {
				mat.NewVecDense(b.Size, deviations[i][row*b.Size:][:b.Size]).MulVec(root, mat.NewVecDense(b.Size, t.normals(b.Size)))
			}
		}
		costs[n] = (costAt(1)+costAt(-1))/2 - atMeans
	}
	mean, sd := stat.MeanStdDev(costs, nil)
	t.Logf("uncertainty adds %.4f to the cost; Monte Carlo gives %.4f +- %.4f", analytic-atMeans, mean, sd/math.Sqrt(pairs))
	if t.Bound {
		analytic = min(analytic, atMeans+mean)
	}
	t.near("what uncertainty adds to the cost, against Monte Carlo", analytic-atMeans, mean, sigmas*sd/math.Sqrt(pairs)+t.Tolerance*math.Abs(mean)+1e-6)
}
