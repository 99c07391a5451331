package forecast

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/tile"
)

const (
	// A forecast that is made once takes up to mostPaths, as far as they fit in the usual budget of numbers.
	fewestPaths, mostPaths   = 256, 4096
	usualNumbers, maxNumbers = 1 << 23, 1 << 28
	// threadWork is the number of values read, in one lane, from which a forecast is worth sharing among threads.
	threadWork = 4000
)

// paths are sample paths, in tiles, with their random numbers. Every forecast uses the same numbers, so that it
// depends on the filter's state alone.
type paths struct {
	*Forecaster
	reported int // the number of last steps whose observations are kept
	noise    *noise
	// By tile: the standard normals of the state, and those of all steps.
	start, draws []vectors
	values       []map[*model.Var]vectors // a global latent, or a ring of a variable's latest rows
	results      []vectors                // the means, variances and draws of each reported step
	threads      []walker
}

// walker is one thread's memory.
type walker struct {
	advance, observe *tile.Worker
	in, out          [][]float64
	age              vectors
}

func newPaths(p *Forecaster, reported, usual int) (*paths, error) {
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
	if each*float64(count) > maxNumbers {
		return nil, fmt.Errorf("%d paths of %d steps would need over %d GB; use a shorter horizon or fewer paths", count, p.options.Horizon, maxNumbers>>27)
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
	a.drawGlobals()
	a.start = a.noise.next(state)
	a.draws = a.noise.next(p.options.Horizon * s.draws)
	for _, in := range s.inputs {
		read += in.Size()
	}
	for range min(f.options.Cores(), tiles, 1+read*p.options.Horizon*tiles/threadWork) {
		a.threads = append(a.threads, walker{
			s.advance.NewWorker(), s.observe.NewWorker(), make([][]float64, len(s.inputs)), make([][]float64, len(s.kept)+1), newVectors(1),
		})
	}
	return a, nil
}

// drawGlobals gives each path its own global latents, with the fit's corrected covariance where it has one.
func (a *paths) drawGlobals() {
	fit, done := a.filter.fit, map[*block]bool{}
	for _, at := range a.step.feeds {
		p := a.filter.parts[at.node]
		if p.block == nil || p.PerRow || done[p.block] {
			continue
		}
		if done[p.block] = true; p.Form != vb.FormDiagonal {
			a.drawJointly(p.Nodes, unpack(p.covariance, p.Size))
			continue
		}
		for t, z := range a.noise.next(p.size) {
			for i := range z {
				z[i] = p.Mean[i/lanes] + math.Sqrt(p.covariance[i/lanes])*z[i]
			}
			a.values[t][at.node] = z
		}
	}
	if r := fit.Response; r != nil && len(r.Nodes) > 0 {
		a.drawJointly(r.Nodes, mat.NewSymDense(int(math.Sqrt(float64(len(r.Covariance)))), r.Covariance))
	}
}

func (a *paths) drawJointly(names []string, covariance *mat.SymDense) {
	weights := root(covariance)
	for t, z := range a.noise.next(len(weights)) {
		rest := weights
		for _, name := range names {
			v := a.filter.fit.Graph.Var(name)
			p := a.filter.parts[v]
			a.values[t][v] = newVectors(p.size)
			for i := range p.size {
				colour(a.values[t][v].element(i), p.Mean[p.from+i], rest[i], z)
			}
			rest = rest[p.size:]
		}
	}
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
func (a *paths) run(inputs []map[*model.Var][]float64) {
	var weights [][]float64
	if state := a.filter.state; len(state.unknowns) > 0 {
		weights = root(state.covariance)
		a.noise.extend(a.start, len(weights)-len(a.start[0])/lanes) // for holes
	}
	share := func(thread int) {
		for t := thread; t < len(a.values); t += len(a.threads) {
			a.begin(t, weights)
			a.walk(&a.threads[thread], t, inputs)
		}
	}
	var others sync.WaitGroup
	for thread := 1; thread < len(a.threads); thread++ {
		others.Go(func() { share(thread) })
	}
	share(0)
	others.Wait()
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
		colour(a.at(t, u.node, u.age-f.age).element(u.element), f.state.mean[i], weights[i], a.start[t])
	}
}

func (a *paths) walk(w *walker, t int, inputs []map[*model.Var][]float64) {
	s, horizon := a.step, a.options.Horizon
	for ahead := 1; ahead <= horizon; ahead++ {
		w.age.spread(float64(a.filter.age + ahead))
		for v, values := range inputs[min(ahead, len(inputs))-1] {
			a.at(t, v, ahead).spread(values...)
		}
		for i, from := range s.feeds {
			switch {
			case from.noise:
				w.in[i] = a.draws[t][((ahead-1)*s.draws+from.from)*lanes:]
			case from.node == nil:
				w.in[i] = w.age
			default:
				w.in[i] = a.at(t, from.node, ahead-from.lag)
			}
		}
		for i, v := range s.kept {
			w.out[i] = a.at(t, v, ahead)
		}
		if n := ahead - 1 - (horizon - a.reported); n >= 0 {
			w.out[len(s.kept)] = a.results[t][n*3*len(a.columns)*lanes:]
			w.observe.Run(w.in, w.out)
		} else {
			w.advance.Run(w.in, w.out)
		}
	}
}

// summarise describes the reported steps. The mean and variance add up each path's own, so that the observations'
// noise adds no sampling error to them.
func (a *paths) summarise() (Forecast, error) {
	width, count := len(a.columns), float64(len(a.results)*lanes)
	out := Forecast{Quantiles: make([][]float64, len(a.options.Quantiles))}
	var sample []float64
	across := func(element int) []float64 {
		sample = sample[:0]
		for _, results := range a.results {
			sample = append(sample, results.element(element)...)
		}
		return sample
	}
	for n := range a.reported * width {
		element := n/width*3*width + n%width
		mean, variance := stat.PopMeanVariance(across(element), nil)
		if math.IsNaN(mean) || math.IsInf(mean, 0) {
			return out, fmt.Errorf("column %q: the model's paths overflow within %d steps; use a shorter horizon", a.columns[n%width], a.options.Horizon)
		}
		out.Mean, out.SD = append(out.Mean, mean), append(out.SD, math.Sqrt(variance+floats.Sum(across(element+width))/count))
		if len(out.Quantiles) > 0 {
			slices.Sort(across(element + 2*width))
		}
		for i, p := range a.options.Quantiles {
			out.Quantiles[i] = append(out.Quantiles[i], sample[min(int(p*count), len(sample)-1)])
		}
	}
	return out, nil
}
