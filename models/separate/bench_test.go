package separate_test

import (
	"testing"

	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
)

// BenchmarkFastICAOnEEG finds 64 sources in a minute of EEG, from another start each time.
func BenchmarkFastICAOnEEG(b *testing.B) {
	data, err := table.Load(shareddata.Path(b, "eeg_edf/S001R01.edf"), table.Options{})
	check(b, err)
	for seed := uint64(0); b.Loop(); seed++ {
		fit(b, "fastica", data, separate.Options{Seed: seed})
	}
}

func BenchmarkMethods(b *testing.B) {
	for _, m := range separate.Methods() {
		b.Run(m.Name, func(b *testing.B) {
			p := problem(b, "som", 1, 1000)
			for b.Loop() {
				fit(b, m.Name, p.Data, separate.Options{})
			}
		})
	}
}
