package expr

import (
	"context"
	"fmt"

	"example.com/ensemble/internal/memory"
)

// The work of building is counted in the entries of tables, with more for each operation and each new expression.
const (
	operationWork, expressionWork = 32, 200
	// briefWork takes a fraction of a second, and is finished even if the context has ended.
	briefWork = 1 << 24
	// maxWork takes a quarter of a minute or so. It stops moments that grow out of hand along a chain of nodes.
	maxWork = 1 << 30
)

// What an expression and an entry of its tables occupy, doubled for the garbage that the collector leaves lying.
const expressionBytes, entryBytes = 600, 16

// budget is what a builder has used so far.
type budget struct {
	ctx         context.Context // nil outside [Builder.Try], where nothing is limited
	work, bytes int
}

// halt is the panic that leaves [Builder.Try] with an error.
type halt struct{ error }

// Try calls build, and returns the [SizeError] with which an operation in it panics. It also stops build, and
// returns the reason, if that takes too much work or memory, or is more than brief and the context has ended.
func (b *Builder) Try(ctx context.Context, build func()) (err error) {
	b.budget.ctx = ctx
	defer func() {
		b.budget.ctx = nil
		switch fault := recover().(type) {
		case nil:
		case SizeError:
			err = fault
		case halt:
			err = fault.error
		default:
			panic(fault)
		}
	}()
	build()
	return nil
}

// spend counts an operation on so many elements.
func (b *budget) spend(elements int) {
	b.work += operationWork + elements
	if b.ctx == nil || b.work < briefWork {
		return
	}
	if err := b.ctx.Err(); err != nil {
		panic(halt{err})
	}
	if b.work > maxWork {
		panic(SizeError("its moments are too large to work out; make it smaller, or derive it in fewer steps"))
	}
	checkMemory(b.bytes)
}

// keep counts a new expression whose tables have so many entries.
func (b *budget) keep(entries int) {
	b.work += expressionWork
	b.bytes += expressionBytes + entryBytes*entries
}

func checkMemory(bytes int) {
	if err := memory.Check(float64(bytes)); err != nil {
		panic(halt{fmt.Errorf("working out its moments %w", err)})
	}
}
