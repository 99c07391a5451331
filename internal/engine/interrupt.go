package engine

import (
	"cmp"
	"context"

	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// briefWork is the arithmetic of a pass that takes a fraction of a second. An interruption waits for such a pass, so
// that an interrupted fit can still be finished off and saved, and abandons a longer one.
var briefWork = 5e8 // tests lower it

// context ends the work that is given no context of its own.
func (e *Engine) context() context.Context { return cmp.Or(e.options.Context, context.Background()) }

// interruptible returns the context at whose end a pass of a program is abandoned. The processes of a shard finish every
// pass, because they must stop together, and hear of an interruption only in the sum that ends one.
func (e *Engine) interruptible(ctx context.Context, p *tile.Runner) context.Context {
	work := e.programWork(p)
	for _, c := range e.tied() {
		_, each := c.form.Needs(e.data.tiles)
		work += each * e.data.allRows
	}
	if e.table.Shard != nil || work <= briefWork {
		return context.Background()
	}
	return ctx
}

// programWork estimates the arithmetic of one pass of a program.
func (e *Engine) programWork(p *tile.Runner) float64 {
	const overhead = 50 // of an operation, in elements
	rows, total := max(e.data.allRows, lanes), 0.0
	for _, value := range expr.Order(p.Outputs...) {
		each := float64(value.Size())
		if d := value.Dims(); d.Batch > 0 {
			each = float64(d.Batch*d.I*d.J) * max(float64(d.K)/8, 1)
		}
		if value.PerRow() || value.Op() == expr.OpMatMulRows {
			each *= rows
		}
		total += each + overhead
	}
	return total
}
