package separate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/decompose"
)

const (
	darmoisRows     = 10_000
	darmoisChannels = 100
	darmoisSegments = 64
	maxComponents   = 64
)

// darmoisMap gives y_i = P(X_i <= x_i | x_1, ..., x_i-1), which are independent and uniform for any distribution.
// The distribution is estimated as a mixture of Gaussians over the Gaussianised channels: an increasing function of a
// channel does not change y, and a mixture's conditional distribution functions have a closed form.
type darmoisMap struct {
	Margins    curves      `json:"margins"`
	Components []component `json:"components"`
}

// component is one Gaussian of a mixture.
type component struct {
	LogWeight float64 `json:"logWeight"`
	// Whitening is the inverse of the covariance's lower Cholesky factor, so its i-th output is channel i's
	// standardised residual given the earlier channels.
	Whitening linearMap `json:"whitening"`
}

func (d *darmoisMap) sources() int { return len(d.Margins) }

func (d *darmoisMap) check(int) bool {
	size := len(d.Margins)
	return d.Margins.check() && len(d.Components) > 0 && !slices.ContainsFunc(d.Components, func(c component) bool {
		return !c.Whitening.check(size) || c.Whitening.sources() != size
	})
}

func (d *darmoisMap) apply(x *mat.Dense) *mat.Dense {
	z := d.Margins.apply(x)
	size := len(d.Margins)
	residuals := rowsOf(mat.NewDense(len(d.Components), size, nil))
	evidence, shares := make([]float64, len(d.Components)), make([]float64, len(d.Components))
	for _, row := range rowsOf(z) {
		for c, component := range d.Components {
			evidence[c] = component.LogWeight
			component.residuals(residuals[c], row)
		}
		for i := range row {
			copy(shares, evidence)
			decompose.Softmax(shares)
			row[i] = 0
			for c, component := range d.Components {
				r := residuals[c][i]
				row[i] += shares[c] * distuv.UnitNormal.CDF(r)
				evidence[c] += math.Log(component.Whitening.Weights[i][i]) - r*r/2
			}
			row[i] = min(row[i], 1)
		}
	}
	return z
}

func (c component) residuals(into, row []float64) {
	for i, weights := range c.Whitening.Weights {
		var sum float64
		for j, w := range weights[:i+1] {
			sum += w * (row[j] - c.Whitening.Mean[j])
		}
		into[i] = sum
	}
}

// fitDarmois uses the first channels, one an output. It doubles the mixture while Akaike's criterion improves.
func fitDarmois(j *job) (mapping, error) {
	size := cmp.Or(j.Sources, j.x.RawMatrix().Cols)
	if size > darmoisChannels {
		return nil, fmt.Errorf("%d outputs are more than this method's limit of %d", size, darmoisChannels)
	}
	d := &darmoisMap{Margins: gaussianisingCurves(j.x, darmoisSegments)[:size]}
	z := d.Margins.apply(decompose.Subsample(j.x, darmoisRows, j.rng))
	rows, _ := z.Dims()
	if p, err := decompose.PCA(z, size); err != nil || p.Rank < size {
		return nil, fmt.Errorf("cannot make %d independent outputs: there are too few rows, or a channel is a function of another", size)
	}
	best := math.Inf(-1)
	for count := 1; count <= maxComponents; count *= 2 {
		parameters := count * (size + 1) * (size + 2) / 2
		if count > 1 && parameters > rows {
			break
		}
		components, likelihood, err := j.fitGaussians(z, count)
		if err != nil {
			return nil, err
		}
		if likelihood-float64(parameters) < best {
			break
		}
		best, d.Components = likelihood-float64(parameters), components
	}
	return d, nil
}

// fitGaussians runs EM from a k-means start, and returns the log likelihood up to a constant.
func (j *job) fitGaussians(z *mat.Dense, count int) ([]component, float64, error) {
	rows, size := z.Dims()
	shares := mat.NewDense(rows, count, nil)
	_, labels := decompose.KMeans(z, count, j.rng)
	for i, label := range labels {
		shares.Set(i, label, 1)
	}
	components, residuals := make([]component, count), make([]float64, size)
	likelihood, previous := 0.0, math.Inf(-1)
	for range cmp.Or(j.Iterations, 100) {
		for c := range components {
			if err := cmp.Or(j.ctx.Err(), components[c].fit(z, mat.Col(nil, c, shares))); err != nil {
				return nil, 0, err
			}
			offset := components[c].LogWeight
			for i, weights := range components[c].Whitening.Weights {
				offset += math.Log(weights[i])
			}
			for i := range rows {
				components[c].residuals(residuals, z.RawRowView(i))
				shares.Set(i, c, offset-floats.Dot(residuals, residuals)/2)
			}
		}
		likelihood = 0
		for _, row := range rowsOf(shares) {
			likelihood += decompose.Softmax(row)
		}
		if likelihood-previous < 1e-4*float64(rows) {
			break
		}
		previous = likelihood
	}
	return components, likelihood, nil
}

// fit sets the component to the weighted moments of z. A faint spherical prior keeps it from collapsing.
func (c *component) fit(z *mat.Dense, shares []float64) error {
	const priorRows, priorScatter = 0.01, 0.001
	rows, size := z.Dims()
	total := floats.Sum(shares) + priorRows
	mean, gap := make([]float64, size), make([]float64, size)
	for i, share := range shares {
		floats.AddScaled(mean, share/total, z.RawRowView(i))
	}
	scatter := make([]float64, size*size) // upper triangle
	for i, share := range shares {
		if share < 1e-8 {
			continue
		}
		floats.SubTo(gap, z.RawRowView(i), mean)
		for a, v := range gap {
			floats.AddScaled(scatter[a*size+a:(a+1)*size], share*v/total, gap[a:])
		}
	}
	for a := range size {
		scatter[a*size+a] += priorScatter / total
	}
	var cholesky mat.Cholesky
	var lower mat.TriDense
	if !cholesky.Factorize(mat.NewSymDense(size, scatter)) {
		return errDegenerate
	}
	cholesky.LTo(&lower)
	if lower.InverseTri(&lower) != nil {
		return errDegenerate
	}
	*c = component{math.Log(total / float64(rows)), linearMap{mean, rowsOf(mat.DenseCopyOf(&lower))}}
	return nil
}

var errDegenerate = errors.New("the channels' density cannot be estimated, because some are functions of the others")
