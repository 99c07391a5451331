package forecast_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

const months, firstSD, levelSD, seasonSD, noiseSD = 12, 100, 0.3, 3, 0.5

// seasonal is a wandering level plus an effect for each month, with the given number of rows.
func seasonal(rows int) *table.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	level := 10.0
	var cells []float64
	for row := range rows {
		level += levelSD * rng.NormFloat64()
		month := float64(row%months + 1)
		cells = append(cells, month, level+2*math.Sin(month)+noiseSD*rng.NormFloat64())
	}
	return table.FromRows([]string{"month", "y"}, cells)
}

func seasonalFit(t *testing.T, data *table.Table, scaled bool) *vb.Fit {
	g := model.New(data)
	season := g.Latent("season", nodes.Gaussian(g.Const(0), g.SD(seasonSD)), model.Global(months))
	if scaled { // the same effects, as a derived value
		season.Inputs[1] = g.SD(1)
		season = nodes.Product(season, g.Const(seasonSD))
	}
	level := g.Latent("level", nodes.Gaussian(nodes.Delay(g.Ref("level"), 1), g.SD(levelSD)), model.Rows())
	level.First = &model.Normal{SD: firstSD}
	g.Observe("y", nodes.Gaussian(nodes.Sum(level, nodes.Gather(season, g.Index("month"))), g.SD(noiseSD)))
	return must(vb.Learn(t.Context(), g, data, vb.Options{}))
}

// exactSeasonal conditions a later row on the given ones by a dense solve.
func exactSeasonal(y []float64, row int) (mean, sd float64) {
	covariance := func(i, j int) float64 {
		c := firstSD*firstSD + levelSD*levelSD*float64(min(i, j))
		if i%months == j%months {
			c += seasonSD * seasonSD
		}
		if i == j {
			c += noiseSD * noiseSD
		}
		return c
	}
	all, with := mat.NewDense(len(y), len(y), nil), mat.NewVecDense(len(y), nil)
	all.Apply(func(i, j int, _ float64) float64 { return covariance(i, j) }, all)
	for i := range y {
		with.SetVec(i, covariance(i, row))
	}
	var weights mat.VecDense
	if err := weights.SolveVec(all, with); err != nil {
		panic(err)
	}
	return mat.Dot(&weights, mat.NewVecDense(len(y), y)), math.Sqrt(covariance(row, row) - mat.Dot(&weights, with))
}

// The data fix only the sum of the level and the season, so the two must be drawn together.
func TestForecastWithGroupsIsExact(t *testing.T) {
	const rows, horizon = 120, 3
	all := seasonal(rows + horizon)
	data := firstRows(all, 0, rows)
	for _, scaled := range []bool{false, true} {
		fit, o := seasonalFit(t, data, scaled), forecast.Options{Horizon: horizon}
		got := flat(must(forecaster(fit, o).Ahead(t.Context(), data, firstRows(all, rows, rows+horizon))))
		for ahead := range horizon {
			mean, sd := exactSeasonal(data.Columns[1].Values, rows+ahead)
			near(t, "the mean", ahead, got.Mean[ahead], mean, 1e-4)
			near(t, "the sd", ahead, got.SD[ahead], sd, 2e-3)
		}
		rolled := flat(must(forecaster(fit, o).Rolling(t.Context(), data, all)))
		near(t, "the rolling mean", rows, rolled.Mean[rows-1], got.Mean[horizon-1], 1e-6)
		near(t, "the rolling sd", rows, rolled.SD[rows-1], got.SD[horizon-1], 1e-3)

		_, err := forecaster(fit, o).Ahead(t.Context(), data, table.FromRows([]string{"month"}, []float64{1, 13, 3}))
		if err == nil || !strings.Contains(err.Error(), `row 2: column "month": the model has no group "13"`) {
			t.Errorf("a new group gives the error %v", err)
		}
	}
}

func TestAnEndedContextStopsAForecast(t *testing.T) {
	data := seasonal(24)
	ctx, end := context.WithCancel(t.Context())
	filter := must(forecast.NewFilter(seasonalFit(t, data, false), vb.Options{Context: ctx}))
	p := must(filter.Forecaster(forecast.Options{Horizon: 1000}))
	step(t, filter, data, 0)
	must(p.Last(nil))
	end()
	for _, forecast := range []func(*table.Table) (vb.Estimate, error){p.Last, p.All} {
		if _, err := forecast(nil); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	}
}
