package separate_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/models/simulate"
)

// BenchmarkFastICAOnEEG finds 64 sources in a minute of EEG, from another start each time.
func BenchmarkFastICAOnEEG(b *testing.B) {
	data, err := table.Load(shareddata.Path(b, "eeg_edf/S001R01_intact.edf"), table.Options{})
	check(b, err)
	for seed := uint64(0); b.Loop(); seed++ {
		fit(b, "fastica", data, separate.Options{Seed: seed})
	}
}

// BenchmarkSNR makes the table in docs/separators.md: seeds 1 to 10, 1000 rows, the true number of sources.
func BenchmarkSNR(b *testing.B) {
	for _, kind := range simulate.Kinds() {
		for _, m := range separate.Methods() {
			if onGrid := m.Name == "som" || m.Name == "gtm"; kind.Name == "lorenz" || (onGrid && kind.Sources > 2) {
				continue
			}
			b.Run(kind.Name+"/"+m.Name, func(b *testing.B) {
				scores := make([]float64, 10)
				for b.Loop() {
					for i := range scores {
						seed := uint64(i + 1)
						p := problem(b, kind.Name, seed, 1000)
						scores[i] = snr(b, p.Sources, fit(b, m.Name, p.Data, separate.Options{Sources: kind.Sources, Seed: seed}).Sources())
					}
				}
				b.ReportMetric(stat.Mean(scores, nil), "mean-dB")
				b.ReportMetric(slices.Min(scores), "worst-dB")
			})
		}
	}
}
