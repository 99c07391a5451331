package separate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/decompose"
)

// density is a symmetric source distribution of unit variance.
type density struct {
	name     string
	kurtosis float64
	// reach is the half-width that a grid covers.
	reach float64
	cdf   func(float64) float64
}

var densities = []density{
	{"sine", 1.5, math.Sqrt2, func(s float64) float64 { return 0.5 + math.Asin(max(-1, min(1, s/math.Sqrt2)))/math.Pi }},
	{"uniform", 1.8, math.Sqrt(3), distuv.Uniform{Min: -math.Sqrt(3), Max: math.Sqrt(3)}.CDF},
	{"gaussian", 3, 3.5, distuv.UnitNormal.CDF},
	{"laplace", 6, 5, distuv.Laplace{Scale: 1 / math.Sqrt2}.CDF},
}

// Densities lists the source densities that gtm can be given, from the lightest tails to the heaviest.
// "sine" is that of a sinusoid's values.
func Densities() []string { return densityNames(densities) }

func densityNames(list []density) []string {
	names := make([]string, len(list))
	for i, d := range list {
		names[i] = d.name
	}
	return names
}

// cell returns the centre and the probability of one of side equal cells across the density's reach.
func (d density) cell(index, side int) (centre, mass float64) {
	half := d.reach / float64(side)
	centre = float64(2*index+1)*half - d.reach
	return centre, d.cdf(centre+half) - d.cdf(centre-half)
}

// findDensities returns one density a source, from one name for all, one for each, or none for uniform.
func findDensities(names []string, sources int) ([]density, error) {
	switch len(names) {
	case sources:
	case 0:
		names = slices.Repeat([]string{"uniform"}, sources)
	case 1:
		names = slices.Repeat(names, sources)
	default:
		return nil, fmt.Errorf("%d densities were given for %d sources", len(names), sources)
	}
	found := make([]density, sources)
	for s, name := range names {
		at := slices.Index(Densities(), name)
		if at < 0 {
			return nil, fmt.Errorf("unknown density %q (choose from %s)", name, strings.Join(Densities(), ", "))
		}
		found[s] = densities[at]
	}
	return found, nil
}

// pairings returns the ways worth trying to give each density a row of turn. The order of a linear estimate of the
// sources is arbitrary, so its columns are matched to the densities by kurtosis, and then the other way round in case
// the distortion has misled.
func pairings(given []density, turn, estimate *mat.Dense) []*mat.Dense {
	turned := product(estimate, turn.T())
	wanted, found := make([]float64, len(given)), make([]float64, len(given))
	for s, d := range given {
		wanted[s], found[s] = d.kurtosis, stat.Moment(4, mat.Col(nil, s, turned), nil)
	}
	if slices.Min(wanted) == slices.Max(wanted) {
		return []*mat.Dense{turn}
	}
	byWanted, byFound := make([]int, len(given)), make([]int, len(given))
	floats.ArgsortStable(wanted, byWanted)
	floats.ArgsortStable(found, byFound)
	var turns []*mat.Dense
	for range 2 {
		rows := make([]int, len(given))
		for rank, s := range byWanted {
			rows[s] = byFound[rank]
		}
		turns = append(turns, decompose.TakeRows(turn, rows))
		slices.Reverse(byFound)
	}
	return turns
}
