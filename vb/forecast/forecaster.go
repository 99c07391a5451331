package forecast

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// MaxHorizon is the most rows that a forecast may look ahead.
const MaxHorizon = 1_000_000

// Options describe a forecast.
type Options struct {
	// Horizon is the number of rows to look ahead.
	Horizon int
	// Quantiles are the probabilities at which quantiles are wanted.
	Quantiles []float64
	// Paths is the number of sample paths, rounded up to whole tiles. By default [Forecaster.Last] takes 256, and
	// [Forecaster.All] up to 4096.
	Paths int
}

// Forecast is the predictive distribution of the observed columns, noise included. Each array holds one row after
// another, in the order of [Forecaster.Columns].
type Forecast struct {
	Mean, SD []float64
	// Quantiles has an array for each of [Options.Quantiles].
	Quantiles [][]float64
}

// Forecaster looks ahead from wherever its filter has got to. The filter's seed fixes its results.
type Forecaster struct {
	filter    *Filter
	options   Options
	columns   []string
	step      *step
	all, last *paths
}

// Forecaster prepares to make forecasts from the filter.
func (f *Filter) Forecaster(o Options) (*Forecaster, error) {
	switch {
	case o.Horizon < 1 || o.Horizon > MaxHorizon:
		return nil, fmt.Errorf("the horizon must be from 1 to %d, not %d", MaxHorizon, o.Horizon)
	case o.Paths < 0:
		return nil, fmt.Errorf("the number of paths cannot be %d", o.Paths)
	case slices.ContainsFunc(o.Quantiles, func(p float64) bool { return !(p > 0 && p < 1) }):
		return nil, fmt.Errorf("quantiles lie between 0 and 1, and not all of %v do", o.Quantiles)
	case len(f.starts.observed) == 0:
		return nil, errors.New("the model observes nothing, so it has nothing to forecast")
	}
	p := &Forecaster{filter: f, options: o}
	for _, v := range f.starts.observed {
		p.columns = append(p.columns, v.Columns...)
	}
	var err error
	p.step, err = newStep(f)
	return p, err
}

// Columns names the observed columns.
func (p *Forecaster) Columns() []string { return p.columns }

// Inputs names the columns whose future values the forecast depends on.
func (p *Forecaster) Inputs() (names []string) {
	for _, v := range p.inputs() {
		names = append(names, v.Columns...)
	}
	return names
}

func (p *Forecaster) inputs() []*model.Var {
	return slices.DeleteFunc(slices.Clone(p.filter.perRow), func(v *model.Var) bool {
		lags := p.filter.lags[v]
		return v.Role != model.Input || len(lags) == 0 || lags[0] >= p.options.Horizon
	})
}

// All forecasts each row up to the horizon. Future holds the model's inputs for those rows; where it is nil or has
// ended, they stay at their latest values.
func (p *Forecaster) All(future *table.Table) (Forecast, error) {
	return p.forecast(&p.all, p.options.Horizon, mostPaths, future, 0)
}

// Last forecasts the row at the horizon alone, and is meant to be called after every row. Future is as in
// [Forecaster.All].
func (p *Forecaster) Last(future *table.Table) (Forecast, error) {
	return p.forecast(&p.last, 1, fewestPaths, future, 0)
}

// Scheduled is [Forecaster.Last] with the inputs from a schedule, which has a row for each that the filter has
// taken or will take.
func (p *Forecaster) Scheduled(schedule *table.Table) (Forecast, error) {
	return p.forecast(&p.last, 1, fewestPaths, schedule, p.filter.rows)
}

func (p *Forecaster) forecast(made **paths, reported, usual int, future *table.Table, from int) (Forecast, error) {
	if p.filter.latest == nil {
		return Forecast{}, errNoRow
	}
	inputs, err := p.plan(future, from)
	if err == nil && *made == nil {
		*made, err = newPaths(p, reported, usual)
	}
	if err != nil {
		return Forecast{}, err
	}
	(*made).run(inputs)
	return (*made).summarise()
}

// plan lists the inputs of each step. The last entry holds for all later steps too.
func (p *Forecaster) plan(future *table.Table, from int) (steps []map[*model.Var][]float64, err error) {
	inputs := p.inputs()
	for row := from; future != nil && len(inputs) > 0 && row < min(future.Rows(), from+p.options.Horizon); row++ {
		values := map[*model.Var][]float64{}
		for _, v := range inputs {
			if values[v], err = cells(v, future, row); err != nil {
				return nil, fmt.Errorf("future inputs, row %d: %w", row+1, err)
			}
		}
		steps = append(steps, values)
	}
	if steps == nil {
		steps = append(steps, map[*model.Var][]float64{})
		for _, v := range inputs {
			steps[0][v] = p.filter.past(v, 0)
		}
	}
	return steps, nil
}

// follow gives the filter every row of a table, and calls each, unless it is nil, after every one.
func (p *Forecaster) follow(ctx context.Context, data *table.Table, each func() error) error {
	if data == nil || data.Rows() == 0 {
		return errors.New("the data have no rows")
	}
	for row := range data.Rows() {
		err := ctx.Err()
		if err == nil {
			err = p.filter.Step(data, row)
		}
		if err == nil && each != nil {
			err = each()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Ahead filters the data, and forecasts the rows that follow their last. If the model has inputs, future must hold
// them for all those rows.
func (p *Forecaster) Ahead(ctx context.Context, data, future *table.Table) (Forecast, error) {
	if names := p.Inputs(); names != nil && (future == nil || future.Rows() < p.options.Horizon) {
		return Forecast{}, fmt.Errorf("the forecast needs the next %d rows of the inputs %q", p.options.Horizon, names)
	}
	if err := p.follow(ctx, data, nil); err != nil {
		return Forecast{}, err
	}
	return p.All(future)
}

// Rolling filters the data, and gives for each row t the forecast of row t + horizon from the rows up to t alone.
// Inputs stay at row t's values, unless there is a schedule; see [Forecaster.Scheduled].
func (p *Forecaster) Rolling(ctx context.Context, data, schedule *table.Table) (Forecast, error) {
	all := Forecast{Quantiles: make([][]float64, len(p.options.Quantiles))}
	err := p.follow(ctx, data, func() error {
		one, err := p.Scheduled(schedule)
		all.Mean, all.SD = append(all.Mean, one.Mean...), append(all.SD, one.SD...)
		for i, values := range one.Quantiles {
			all.Quantiles[i] = append(all.Quantiles[i], values...)
		}
		return err
	})
	return all, err
}
