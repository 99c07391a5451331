package engine

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model"
)

// Skew reshapes the Gaussian of a scalar log scale. The data seldom rule out a much smaller scale, but do rule out a
// much larger one, so a lognormal overstates both its mean and its sd. A draw that lies z sds from the Gaussian's mean
// is moved to Mean + Width (z + Bend (z^2 - 1)), whose skewness is about 6 Bend.
type Skew struct {
	From  model.Normal `json:"from"`
	Mean  float64      `json:"mean"`
	Width float64      `json:"width"`
	Bend  float64      `json:"bend"`
}

const (
	// A log scale whose sd is below leastSkewedSD is close enough to Gaussian.
	leastSkewedSD = 0.2
	// mostBend keeps the map rising to beyond 3 sds.
	mostBend = 0.15
	// The importance weights must be uneven enough to show a fault, and even enough to be relied on.
	leastSkewedEfficiency, mostSkewedEfficiency, mostSkewedK = 0.5, 0.9, 0.7
	// mostWidening is the gain in the variance of a log sd up to which linear response, a first-order correction, is
	// trusted for the sd itself.
	mostWidening = 0.25
)

func (s Skew) apply(x float64) float64 {
	z := (x - s.From.Mean) / s.From.SD
	return s.Mean + s.Width*(z+s.Bend*(z*z-1))
}

// logScale is the corrected Gaussian of a scalar that is a log sd or has an exponential, and its place among the means.
type logScale struct {
	model.Normal
	place int
}

// wideLogScales finds those in the solved blocks that are too uncertain to be taken as Gaussian. The factor is the
// one that [curvature.respond] returns.
func (c *curvature) wideLogScales(solved []*block, factor [][]float64) map[string]logScale {
	scales := LogSDs(c.graph)
	for _, v := range c.graph.Vars() {
		if model.TraitsOf(v.Node).Exponential {
			scales[v.Inputs[0]] = true
		}
	}
	wide := map[string]logScale{}
	for _, b := range solved {
		for _, v := range b.vars {
			scale := logScale{place: b.mean.offset + b.offset(v)}
			scale.Mean = c.point[scale.place]
			for _, column := range factor {
				scale.SD = math.Hypot(scale.SD, column[scale.place])
			}
			if scales[v] && v.Shape().Size() == 1 && scale.SD >= leastSkewedSD {
				wide[v.Name] = scale
			}
		}
	}
	return wide
}

// keepMeanScales lowers each log sd whose variance the response has widened from v to V by (V - v)/2. That leaves the
// mean of the sd itself as q has it, since linear response corrects widths and not means.
func (c *curvature) keepMeanScales(r *Response, wide map[string]logScale) error {
	if len(wide) == 0 {
		return nil
	}
	names := slices.Collect(maps.Keys(wide))
	c.visit(nil, 0)
	plain, err := c.Marginals(names...)
	if err != nil {
		return err
	}
	r.Skews = map[string]Skew{}
	logSDs := LogSDs(c.graph)
	for i, name := range names {
		scale := wide[name]
		widening := scale.SD*scale.SD - plain[i].SD[0]*plain[i].SD[0]
		if logSDs[c.graph.Var(name)] && widening > 0 && widening < mostWidening {
			r.Skews[name] = Skew{From: scale.Normal, Mean: scale.Mean - widening/2, Width: scale.SD}
		}
	}
	return nil
}

// skewOf matches the first three moments of an importance sample from a Gaussian.
func skewOf(from model.Normal, draws, logWeights []float64) Skew {
	weights := make([]float64, len(draws))
	largest := slices.Max(logWeights)
	for i, logWeight := range logWeights {
		weights[i] = math.Exp(logWeight - largest)
	}
	mean, sd := stat.PopMeanStdDev(draws, weights)
	skewness := stat.MomentAbout(3, draws, mean, weights) / (sd * sd * sd)
	bend := min(max(skewness/6, -mostBend), mostBend)
	return Skew{From: from, Mean: mean, Width: sd / math.Sqrt(1+2*bend*bend), Bend: bend}
}

// skews reports whether the response, which may be nil, reshapes any of some latents.
func (r *Response) skews(latents []*model.Var) bool {
	return r != nil && slices.ContainsFunc(latents, func(v *model.Var) bool {
		_, skewed := r.Skews[v.Name]
		return skewed
	})
}

// skew reshapes draws of the corrected Gaussian. The response may be nil.
func (r *Response) skew(draws map[string][]float64) {
	if r == nil {
		return
	}
	for name, s := range r.Skews {
		for i, x := range draws[name] {
			draws[name][i] = s.apply(x)
		}
	}
}
