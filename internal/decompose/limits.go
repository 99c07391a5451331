package decompose

import (
	"cmp"
	"context"
	"runtime"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/parallel"
)

// Limits bound the work of a decomposition. The zero value, which the package's functions use, sets none.
type Limits struct {
	// Context, if set, ends work that takes more than a fraction of a second.
	Context context.Context
	// Threads is the most cores for passes over the rows; zero means all. It does not change the result.
	Threads int
}

// PCA is [Limits.PCA] without limits.
func PCA(x *mat.Dense, k int) (*Principal, error) { return Limits{}.PCA(x, k) }

// FillLowRank is [Limits.FillLowRank] without limits.
func FillLowRank(x *mat.Dense, k int) (*mat.Dense, error) { return Limits{}.FillLowRank(x, k) }

// Project is [Limits.Project] without limits.
func Project(x, w *mat.Dense) *mat.Dense { return Limits{}.Project(x, w) }

// NewRowPass is [Limits.NewRowPass] without limits.
func NewRowPass(x *mat.Dense, parameters int, f RowFunction) (*RowPass, error) {
	return Limits{}.NewRowPass(x, parameters, f)
}

func (l Limits) threads() int { return cmp.Or(l.Threads, runtime.GOMAXPROCS(0)) }

// briefWork is a number of multiplications that takes a fraction of a second. Such work is finished even if the
// context has ended, so that an interrupted fit can be completed and saved.
const briefWork = 2e8

// interruptible returns the result of so much work, or the context's error as soon as that ends. Gonum's
// factorisations cannot be stopped, so work that has begun then runs to its end in the background.
func interruptible[T any](l Limits, work float64, compute func() (T, error)) (T, error) {
	if l.Context == nil || work <= briefWork {
		return compute()
	}
	if err := l.Context.Err(); err != nil {
		var none T
		return none, err
	}
	return parallel.Await(l.Context, compute)
}
