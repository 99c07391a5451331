package forecast

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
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
	// Times makes [Forecaster.Ahead] label its rows with their times, in the form of the data's.
	Times bool
}

// summary holds forecasts, one row after another, with an array of quantiles for each probability.
type summary struct {
	vb.Marginal
	quantiles [][]float64
}

// Forecaster looks ahead from wherever its filter has got to. A forecast is the predictive distribution of the observed
// columns, noise included. The filter's seed fixes it.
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
	case f.NoForecasts:
		return nil, errors.New("the filter was set to make no forecasts")
	case len(f.starts.observed) == 0:
		return nil, errors.New("the model observes nothing, so it has nothing to forecast")
	}
	if err := sampling.CheckProbabilities(o.Quantiles); err != nil {
		return nil, err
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
func (p *Forecaster) All(future *table.Table) (vb.Estimate, error) {
	return p.estimate(&table.Table{}, func(out *summary) error { return p.addAll(p.filter.context(), future, out) })
}

// Last forecasts the row at the horizon alone, and is meant to be called after every row. Future is as in
// [Forecaster.All].
func (p *Forecaster) Last(future *table.Table) (vb.Estimate, error) {
	return p.estimate(&table.Table{}, func(out *summary) error { return p.addLast(p.filter.context(), future, 0, out) })
}

// estimate lays out the forecasts that add makes, with the labels of the given rows.
func (p *Forecaster) estimate(rows *table.Table, add func(*summary) error) (vb.Estimate, error) {
	out := &summary{quantiles: make([][]float64, len(p.options.Quantiles))}
	if err := add(out); err != nil {
		return vb.Estimate{}, err
	}
	e := fits.NewEstimate(rows, p.options.Quantiles)
	fits.Add(e, p.columns, out.Marginal, out.quantiles)
	return e, nil
}

func (p *Forecaster) addAll(ctx context.Context, future *table.Table, out *summary) (err error) {
	if p.all == nil {
		if p.all, err = newPaths(ctx, p, p.options.Horizon, mostPaths); err != nil {
			return err
		}
	}
	return p.add(ctx, p.all, future, 0, out)
}

func (p *Forecaster) addLast(ctx context.Context, future *table.Table, from int, out *summary) (err error) {
	if p.last == nil {
		if p.last, err = newPaths(ctx, p, 1, fewestPaths); err != nil {
			return err
		}
	}
	return p.add(ctx, p.last, future, from, out)
}

// add makes a forecast on some paths, with the inputs that begin at the given row of future.
func (p *Forecaster) add(ctx context.Context, on *paths, future *table.Table, from int, out *summary) error {
	if p.filter.latest == nil {
		return errNoRow
	}
	inputs, err := p.plan(future, from)
	if err != nil {
		return err
	}
	if err := on.run(ctx, inputs); err != nil {
		return err
	}
	return on.summarise(ctx, out)
}

// plan lists the inputs of each step. The last entry holds for all later steps too.
func (p *Forecaster) plan(future *table.Table, from int) (steps []map[*model.Var][]float64, err error) {
	inputs := p.inputs()
	for row := from; future != nil && len(inputs) > 0 && row < min(future.Rows(), from+p.options.Horizon); row++ {
		values := map[*model.Var][]float64{}
		for _, v := range inputs {
			if values[v], err = p.filter.cells(v, future, row); err != nil {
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

func (p *Forecaster) modelled() []string {
	return p.filter.fit.Graph.ColumnsOf(model.Observed, model.Input)
}

// PrepareInputs brings a table of inputs to come into the form of the fit's rows. [Forecaster.Ahead] and
// [Forecaster.Rolling] do that themselves, but [Forecaster.Next] leaves it to the caller, to be done once.
func (p *Forecaster) PrepareInputs(future *table.Table) (*table.Table, error) {
	if future == nil {
		return nil, nil
	}
	future, _, err := p.filter.reader.Prepare(future, p.Inputs())
	if err != nil {
		return nil, fmt.Errorf("future inputs: %w", err)
	}
	return future, nil
}

// Ahead filters the data in time order, and forecasts the rows that follow their last. If the model has inputs, future
// must hold them for all those rows.
func (p *Forecaster) Ahead(ctx context.Context, data, future *table.Table) (vb.Estimate, error) {
	future, err := p.PrepareInputs(future)
	if err != nil {
		return vb.Estimate{}, err
	}
	if names := p.Inputs(); names != nil && (future == nil || future.Rows() < p.options.Horizon) {
		return vb.Estimate{}, fmt.Errorf("the forecast needs the next %d rows of the inputs %q",
			p.options.Horizon, names)
	}
	data, _, err = p.filter.reader.Prepare(data, p.modelled())
	if err != nil {
		return vb.Estimate{}, err
	}
	rows := &table.Table{Rate: data.Rate}
	if p.options.Times {
		if rows.Columns, err = p.times(data); err != nil {
			return vb.Estimate{}, err
		}
	}
	if err := p.follow(ctx, data, nil); err != nil {
		return vb.Estimate{}, err
	}
	if err := p.checkFollows(future); err != nil {
		return vb.Estimate{}, err
	}
	return p.estimate(rows, func(out *summary) error { return p.addAll(ctx, future, out) })
}

// times are those of the rows up to the horizon.
func (p *Forecaster) times(data *table.Table) ([]table.Column, error) {
	columns, err := timeaxis.Future(data, p.filter.fit.Graph.SequenceIn(data), p.filter.reader.Grid(), p.options.Horizon)
	if err == nil && columns == nil {
		err = errors.New("the data have no time axis from which to give the forecast its times; name one with --time")
	}
	return columns, err
}

// checkFollows refuses future inputs whose times show that they are not those of the next steps.
func (p *Forecaster) checkFollows(future *table.Table) error {
	if future == nil {
		return nil
	}
	times := p.filter.times
	if missing, err := times.Missing(p.filter.reader.Grid(), future, 0); err != nil || missing > 0 {
		return errors.New("the times of the future inputs do not begin one step after the data's last")
	}
	return nil
}

// Rolling filters the data in time order, and gives for each row t the forecast of row t + horizon from the rows up to
// t alone. Inputs stay at row t's values, unless there is a schedule, which has a row for each step that the filter
// has taken or will take.
func (p *Forecaster) Rolling(ctx context.Context, data, schedule *table.Table) (vb.Estimate, error) {
	schedule, err := p.PrepareInputs(schedule)
	if err != nil {
		return vb.Estimate{}, err
	}
	data, back, err := p.filter.reader.Prepare(data, p.modelled())
	if err != nil {
		return vb.Estimate{}, err
	}
	e, err := p.rolling(ctx, data, schedule)
	if err != nil {
		return e, err
	}
	return fits.InFileOrder(e, back), nil
}

// Next is [Forecaster.Rolling] for rows that have just arrived, which must be in time order already.
func (p *Forecaster) Next(ctx context.Context, rows, schedule *table.Table) (vb.Estimate, error) {
	rows, err := p.filter.reader.Read(rows, p.modelled())
	if err != nil {
		return vb.Estimate{}, err
	}
	return p.rolling(ctx, rows, schedule)
}

func (p *Forecaster) rolling(ctx context.Context, data, schedule *table.Table) (vb.Estimate, error) {
	return p.estimate(data, func(out *summary) error {
		return p.follow(ctx, data, func() error { return p.addLast(ctx, schedule, p.filter.rows, out) })
	})
}
