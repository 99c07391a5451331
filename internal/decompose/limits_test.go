package decompose

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestAnEndedContextStopsLargeDecompositionsOnly(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	l, rng := Limits{Context: ended, Threads: 1}, rand.New(rand.NewPCG(1, 1))
	random := func(rows, cols int) *mat.Dense {
		x := mat.NewDense(rows, cols, nil)
		x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
		return x
	}
	if _, err := l.PCA(random(100, 5), 2); err != nil {
		t.Errorf("a small PCA: %v", err)
	}
	large := random(500, 500)
	_, principal := l.PCA(large, 2)
	_, embedding := l.Isomap(large, 2, rng)
	_, independent := FastICA(large, ICAOptions{Limits: l, Sources: 2}, rng)
	for _, err := range []error{principal, embedding, independent} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestWorkThatHasBegunIsNotWaitedFor(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := interruptible(Limits{Context: ctx}, 2*briefWork, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
