package engine

import (
	"cmp"
	"slices"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// footprint counts the numbers that an engine allocates, by the node that causes them.
type footprint map[*model.Var]float64

func (f footprint) bytes() (total float64) {
	for _, numbers := range f {
		total += 8 * numbers
	}
	return total
}

// check refuses a footprint that the machine cannot hold, in the name of the node that needs the most.
func (f footprint) check(g *model.Graph) error {
	err := memory.Check(f.bytes())
	if err == nil {
		return nil
	}
	largest := slices.MaxFunc(g.Vars(), func(a, b *model.Var) int { return cmp.Compare(f[a], f[b]) })
	return largest.Errorf("with it the model %w; use fewer rows, latents or lags", err)
}

// dataFootprint is the table, and its copy in whole tiles.
func dataFootprint(g *model.Graph, data *table.Table) footprint {
	f := footprint{}
	if data == nil {
		return f
	}
	for _, v := range g.Vars() {
		f[v] = float64(len(v.Columns)) * float64(data.Rows()+roundUp(data.Rows()))
	}
	return f
}

// memoryUse is how far an engine has got, which decides what it holds.
type memoryUse int

const (
	// lowering comes before it is known which blocks share one precision among their rows, so all that might do so
	// count as if they did.
	lowering memoryUse = iota
	holding
	learning
)

func (e *Engine) checkMemory(use memoryUse) error { return e.footprint(use).check(e.graph) }

// footprint is the data, the posterior and, for learning, the optimiser's vectors.
func (e *Engine) footprint(use memoryUse) footprint {
	f := dataFootprint(e.graph, e.table)
	// The posterior is copied into a fit, and the starting means pass through one more copy.
	meanCopies, precisionCopies := 3.0, 2.0
	if use == learning {
		// Two gradients, the trial and the direction; a pair of float32 for each slot of the history; two steps.
		meanCopies += 4 + float64(historySlots(e.unknowns(), e.options.Method))
		precisionCopies += 2
	}
	for _, b := range e.blocks {
		rows := 1.0
		if b.perRow {
			rows = float64(e.data.tiles * lanes)
		}
		means, precisions := rows*float64(b.size), rows*float64(b.width())
		if b.shared || use == lowering && b.lag == 0 {
			precisions = float64(b.width())
		}
		f[b.vars[0]] += meanCopies*means + precisionCopies*precisions
		if tied, ok := b.form.(posterior.Tied); ok {
			factors, _ := tied.Needs(e.data.tiles)
			f[b.vars[0]] += factors + precisions // the covariances
			for _, lag := range e.paths.lagsOf(b)[1:] {
				f[b.vars[0]] += means + rows*float64(tied.Reach(lag)) // the derivatives
			}
		}
	}
	return f
}
