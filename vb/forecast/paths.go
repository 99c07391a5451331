package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
)

const (
	// A forecast that is made once takes up to mostPaths, as far as they fit in the usual budget of numbers.
	fewestPaths, mostPaths = 256, 4096
	usualNumbers           = 1 << 23
	// bookkeeping is the numbers that a path takes beyond its values, mostly for balancing the noise.
	bookkeeping = 48
	// stepsPerCheck is how often a path looks whether it has been interrupted.
	stepsPerCheck = 256
	// threadWork is the number of values read, in one lane, from which a forecast is worth sharing among threads.
	threadWork = 4000
)

// paths are sample paths, in tiles, with their random numbers. Every forecast uses the same numbers, so that it
// depends on the filter's state alone.
type paths struct {
	*Forecaster
	reported int // the number of last steps whose observations are kept
	noise    *noise
	// By tile: the standard normals of the corrected global latents, of the state, and of all steps.
	globals, start, draws []vectors
	values                []map[*model.Var]vectors // a global latent, or a ring of a variable's latest rows
	results               []vectors                // the means, variances and draws of each reported step
	ahead                 []int                    // by tile, the step that it is taking
	threads               int
}

func newPaths(ctx context.Context, p *Forecaster, reported, usual int) (*paths, error) {
	f, s := p.filter, p.step
	state, read := 0, 0
	each := float64(p.options.Horizon)*float64(s.draws) + float64(reported)*float64(3*len(p.columns))
	for _, v := range f.fit.Graph.Vars() {
		if v.Role == model.Latent || v.Columns != nil {
			each += float64((f.depth(v) + 1) * v.Shape().Size())
		}
		if v.Role == model.Latent {
			state += f.depth(v) * v.Shape().Size()
		}
	}
	count := p.options.Paths
	if count == 0 {
		count = min(max(int(usualNumbers/each), fewestPaths), usual)
	}
	if err := memory.Check(8 * (each + bookkeeping) * float64(count)); err != nil {
		return nil, fmt.Errorf("a forecast of %d steps on %d paths %w; use a shorter horizon or fewer paths",
			p.options.Horizon, count, err)
	}
	tiles := (count + lanes - 1) / lanes
	a := &paths{Forecaster: p, reported: reported, noise: newNoise(tiles*lanes, f.options.Seed)}
	for range tiles {
		rings := map[*model.Var]vectors{}
		for _, v := range f.perRow {
			rings[v] = newVectors((f.depth(v) + 1) * v.Shape().Size())
		}
		a.values, a.results = append(a.values, rings), append(a.results, newVectors(reported*3*len(p.columns)))
	}
	err := a.drawGlobals(ctx)
	if err != nil {
		return nil, err
	}
	if a.start, err = a.noise.next(ctx, state); err != nil {
		return nil, err
	}
	if a.draws, err = a.noise.next(ctx, p.options.Horizon*s.draws); err != nil {
		return nil, err
	}
	for _, in := range s.observe.Inputs {
		read += in.Size()
	}
	a.threads = min(parallel.Cores(f.options.Threads), 1+read*p.options.Horizon*tiles/threadWork)
	a.ahead = make([]int, tiles)
	return a, nil
}

// drawGlobals gives each path its own global latents, with the fit's corrected covariance where it has one.
func (a *paths) drawGlobals(ctx context.Context) (err error) {
	f := a.filter
	var read []*model.Var
	for _, v := range a.step.read {
		if p := f.parts[v]; p.block != nil && !p.PerRow {
			read = append(read, v)
		}
	}
	for _, v := range read {
		switch {
		case a.values[0][v] != nil:
		case f.fit.Response != nil && slices.Contains(f.fit.Response.Nodes, v.Name):
			for _, values := range a.values {
				values[v] = newVectors(v.Shape().Size())
				values[v].spread(f.parts[v].mean()...)
			}
		default:
			if err := a.drawBlock(ctx, f.parts[v].block); err != nil {
				return err
			}
		}
	}
	if a.globals, err = a.noise.next(ctx, f.directions); err != nil {
		return err
	}
	for _, v := range read {
		size := v.Shape().Size()
		for t, z := range a.globals {
			for at, weight := range f.shifts[v.Name] {
				floats.AddScaled(a.values[t][v].element(at%size), weight, z.element(at/size))
			}
		}
	}
	return nil
}

// drawBlock draws a global block of the posterior as it stands.
func (a *paths) drawBlock(ctx context.Context, b *block) error {
	normals, err := a.noise.next(ctx, b.Size)
	if err != nil {
		return err
	}
	draw, err := b.form.Draw(b.Precision)
	if err != nil {
		return err
	}
	deviations := make([]float64, b.Size)
	for t, z := range normals {
		for lane := range lanes {
			z.read(deviations, lane)
			draw(deviations)
			for i, x := range deviations {
				z.element(i)[lane] = b.Mean[i] + x
			}
		}
		for _, name := range b.Nodes {
			v := a.filter.fit.Graph.Var(name)
			p := a.filter.parts[v]
			a.values[t][v] = z[p.from*lanes:][:p.size*lanes]
		}
	}
	return nil
}

// at is a tile's value of a variable in the row that is ahead of the filter's latest by so many.
func (a *paths) at(t int, v *model.Var, ahead int) vectors {
	if !v.Shape().PerRow {
		return a.values[t][v]
	}
	ring, size := a.values[t][v], v.Shape().Size()*lanes
	slots := len(ring) / size
	return ring[(ahead+slots)%slots*size:][:size]
}

// run takes every path to the horizon, given each step's inputs.
func (a *paths) run(ctx context.Context, inputs []map[*model.Var][]float64) error {
	var weights [][]float64
	if state := a.filter.state; len(state.unknowns) > 0 {
		weights = root(state.covariance)
		if err := a.noise.extend(ctx, a.start, len(weights)-len(a.start[0])/lanes); err != nil { // for holes
			return err
		}
	}
	a.step.paths = a
	return parallel.For(ctx, a.threads, len(a.values), func(thread, t int) error {
		a.begin(t, weights)
		return a.walk(ctx, thread, t, inputs)
	})
}

// begin gives a tile the latest rows' data, and a draw of the filter's state.
func (a *paths) begin(t int, weights [][]float64) {
	f := a.filter
	for _, v := range f.perRow {
		for lag := range f.depth(v) {
			if to := a.at(t, v, -lag); v.Role == model.Latent {
				clear(to)
			} else {
				to.spread(f.past(v, lag)...)
			}
		}
	}
	for i, u := range f.state.unknowns {
		to := a.at(t, u.node, u.age-f.age).element(u.element)
		colour(to, f.state.mean[i], weights[i], a.start[t])
		if f.state.slopes != nil {
			shift(to, f.state.slopes[i], a.globals[t])
		}
	}
}

func (a *paths) walk(ctx context.Context, thread, t int, inputs []map[*model.Var][]float64) error {
	s, horizon := a.step, a.options.Horizon
	for ahead := 1; ahead <= horizon; ahead++ {
		if ahead%stepsPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		a.ahead[t] = ahead
		for v, values := range inputs[min(ahead, len(inputs))-1] {
			a.at(t, v, ahead).spread(values...)
		}
		if ahead > horizon-a.reported {
			s.observe.Run(thread, t)
		} else {
			s.advance.Run(thread, t)
		}
	}
	return nil
}

// summarise adds the reported steps to a summary. The mean and variance add up each path's own, so that the
// observations' noise adds no sampling error to them.
func (a *paths) summarise(ctx context.Context, out *summary) error {
	width := len(a.columns)
	var sample []float64
	across := func(element int) []float64 {
		sample = sample[:0]
		for _, results := range a.results {
			sample = append(sample, results.element(element)...)
		}
		return sample
	}
	for n := range a.reported * width {
		if err := ctx.Err(); err != nil {
			return err
		}
		element := n/width*3*width + n%width
		mean, variance := stat.PopMeanVariance(across(element), nil)
		if math.IsNaN(mean) || math.IsInf(mean, 0) {
			return fmt.Errorf("column %q: the model's paths overflow within %d steps; use a shorter horizon",
				a.columns[n%width], a.options.Horizon)
		}
		out.Mean = append(out.Mean, mean)
		out.SD = append(out.SD, math.Sqrt(variance+a.noiseVariance(element)))
		if len(out.quantiles) > 0 {
			sampling.Order(across(element+2*width), a.options.Quantiles, func(i int, x float64) {
				out.quantiles[i] = append(out.quantiles[i], x)
			})
		}
	}
	return nil
}

// noiseVariance averages the paths' own variances of the result whose mean is at the given element. A few paths may
// have drawn tails so heavy that theirs is infinite. Those count with the square of the noise that they drew.
func (a *paths) noiseVariance(element int) float64 {
	width, count := len(a.columns), len(a.results)*lanes
	total, infinite := 0.0, 0
	for _, results := range a.results {
		for lane, variance := range results.element(element + width) {
			if math.IsInf(variance, 1) {
				noise := results.element(element + 2*width)[lane] - results.element(element)[lane]
				variance = noise * noise
				infinite++
			}
			total += variance
		}
	}
	if 2*infinite > count {
		return math.Inf(1)
	}
	return total / float64(count)
}
