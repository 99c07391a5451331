package infer_test

import (
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"testing"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
	"example.com/ensemble/vb/infer"
)

func errorOf[T any](_ T, err error) error { return err }

func TestASeparatorOpensAsAFitAndRefusesWhatNeedsAPosterior(t *testing.T) {
	ctx, o := t.Context(), infer.Options{}
	data := must(simulate.Make("mild", 1, 100)).Data
	separator := must(separate.Fit(ctx, "fastica", data, separate.Options{Sources: 2}))
	path := filepath.Join(t.TempDir(), "ica.fit")
	if err := separator.Save(path); err != nil {
		t.Fatal(err)
	}
	fit := must(vb.Open(path))
	for _, e := range []vb.Estimate{must(infer.Apply(ctx, fit, data, o)), must(infer.Export(ctx, fit, "sources", o))} {
		if !reflect.DeepEqual(e.Mean.Columns, separator.Sources().Columns) || e.SD != nil {
			t.Error("the sources differ, or have sds")
		}
	}
	for i, err := range []error{
		errorOf(infer.Impute(ctx, fit, data, o)),
		errorOf(infer.Reconstruct(ctx, fit, data, o)),
		errorOf(infer.Predict(ctx, fit, data, o)),
		errorOf(infer.Score(ctx, fit, data, o)),
		errorOf(infer.Calibrate(ctx, fit, nil, 0.01, o)),
		errorOf(infer.Attach(ctx, fit, data, vb.Options{})),
		errorOf(infer.Sample(ctx, fit, 5, vb.Options{})),
		errorOf(infer.SampleFor(ctx, fit, data, vb.Options{})),
		errorOf(infer.Draws(ctx, fit, 5, vb.Options{})),
		errorOf(infer.DrawTable(ctx, fit, 5, vb.Options{})),
		errorOf(infer.Compare(ctx, []*vb.Fit{fit}, vb.Options{})),
		errorOf(forecast.NewFilter(fit, vb.Options{})),
		errorOf(models.Resume(ctx, fit, vb.Options{})),
		errorOf(fit.Marginals("sources")),
		errorOf(fit.Conflicts(vb.Options{})),
		fit.Write(io.Discard),
	} {
		if !errors.Is(err, engine.ErrNoPosterior) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
}
