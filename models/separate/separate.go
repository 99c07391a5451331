package separate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model/table"
)

// Options sets up a fit. The zero value suits every method, and an option that a method has no use for is an error.
type Options struct {
	// Columns names the channels. The default is every numeric column.
	Columns []string
	// Sources defaults to two for som and gtm, and otherwise to as many as the channels allow.
	Sources int
	Seed    uint64
	// Starts is the number of starts, of which the best is kept. The default is 1 for fastica and otherwise 4.
	Starts int
	// Iterations limits the method's main loop.
	Iterations int
	// Contrast is fastica's logcosh (the default), exp or cube.
	Contrast string
	// Deflate makes fastica find one source at a time.
	Deflate bool
	// Grid is the number of map points along each source, for som and gtm.
	Grid int
	// Densities gives gtm one of Densities() for all sources, or one for each. By default the likeliest are chosen.
	Densities []string
}

// Method describes one separator.
type Method struct {
	Name, Summary string
}

// mapping takes a standardised row without holes to its sources. Its exported fields are what is saved.
type mapping interface {
	sources() int
	// check reports whether the mapping is sound for that many channels.
	check(channels int) bool
	apply(x *mat.Dense) *mat.Dense
}

type method struct {
	Method
	fit   func(*job) (mapping, error)
	blank func() mapping
	// options names those that apply, of the ones that not every method has.
	options []string
}

var methods = []method{
	{Method{"fastica", "linear independent component analysis"},
		fitFastICA, func() mapping { return &linearMap{} }, []string{"starts", "contrast", "deflate"}},
	{Method{"pnl-mi", "post-nonlinear separation by least mutual information"},
		fitPostNonlinear, func() mapping { return &postNonlinearMap{} }, []string{"starts"}},
	{Method{"som", "self-organising map, for a few bounded sources"},
		fitSOM, func() mapping { return &selfOrganisingMap{} }, []string{"starts", "grid"}},
	{Method{"gtm", "generative topographic mapping, for a few sources of known density"},
		fitGTM, func() mapping { return &topographicMap{} }, []string{"starts", "grid", "densities"}},
	{Method{"darmois", "independent uniform outputs that are not the sources"},
		fitDarmois, func() mapping { return &darmoisMap{} }, nil},
}

// Methods lists the separators.
func Methods() []Method {
	out := make([]Method, len(methods))
	for i, m := range methods {
		out[i] = m.Method
	}
	return out
}

func findMethod(name string) (method, error) {
	var names []string
	for _, m := range methods {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return method{}, fmt.Errorf("unknown separator %q (choose from %s)", name, strings.Join(names, ", "))
}

func (m method) checkOptions(o Options) error {
	if min(o.Sources, o.Starts, o.Iterations, o.Grid) < 0 {
		return fmt.Errorf("%s: the numbers of sources, starts, iterations and grid points cannot be negative", m.Name)
	}
	for _, option := range []struct {
		name  string
		given bool
	}{{"starts", o.Starts > 1}, {"contrast", o.Contrast != ""}, {"deflate", o.Deflate}, {"grid", o.Grid != 0}, {"densities", len(o.Densities) > 0}} {
		if option.given && !slices.Contains(m.options, option.name) {
			return fmt.Errorf("%s has no %s option", m.Name, option.name)
		}
	}
	return nil
}

// job is one fit in progress.
type job struct {
	Options
	ctx context.Context
	// x holds the standardised rows that have no hole.
	x     *mat.Dense
	rng   *rand.Rand
	notes []string
}

func (j *job) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

func (j *job) noteUnconverged(iterations int) {
	j.note("did not converge within the limit of %d iterations", iterations)
}

// Fit learns the named method on the data. Constant and empty columns are left out, and so are rows with a hole,
// whose sources are holes; [Separator.Notes] says so.
func Fit(ctx context.Context, name string, data *table.Table, options Options) (*Separator, error) {
	m, err := findMethod(name)
	if err != nil {
		return nil, err
	}
	if err := m.checkOptions(options); err != nil {
		return nil, err
	}
	s, err := m.run(&job{Options: options, ctx: ctx, rng: rand.New(rand.NewPCG(options.Seed, 0))}, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func (m method) run(j *job, data *table.Table) (*Separator, error) {
	data = timeaxis.WithoutStamps(data, j.Columns, func(text string) { j.note("%s", text) })
	s := &Separator{method: m.Name, reading: data.Reading}
	for _, c := range data.Columns {
		if c.Fault != nil && j.Columns == nil {
			return nil, c.Fault
		}
	}
	var err error
	if s.channels, err = j.chooseChannels(data); err != nil {
		return nil, err
	}
	raw, complete, err := readChannels(data, s.channels)
	if err != nil {
		return nil, err
	}
	if err := j.checkSize(len(complete), data.Rows(), len(s.channels)); err != nil {
		return nil, err
	}
	if err := checkSpread(raw, s.channels); err != nil {
		return nil, err
	}
	j.x, s.scaling = decompose.Standardise(raw)
	if s.mapping, err = m.fit(j); err != nil {
		return nil, err
	}
	s.notes = j.notes
	s.training, err = s.separate(j.x, complete, data.Rows())
	return s, err
}
