package expr

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestTryStopsWhatIsTooLargeOrInterrupted(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	build := func(ctx context.Context, spent int) error {
		b := &Builder{budget: budget{work: spent}}
		return b.Try(ctx, func() { b.Input("x", 3, false).Exp() })
	}
	if err := build(ended, 0); err != nil {
		t.Errorf("brief work was stopped: %v", err)
	}
	if err := build(ended, briefWork); !errors.Is(err, context.Canceled) {
		t.Errorf("long work ended with %v", err)
	}
	if err := build(t.Context(), maxWork); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("endless work ended with %v", err)
	}
}
