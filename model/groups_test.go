package model_test

import (
	"slices"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

func TestALabelIsItsText(t *testing.T) {
	cells := []string{"1.0", "01", "1", "1.10", "1.1", "", "1,000", "12345678901234567891", "12345678901234567892"}
	want := []string{"01", "1", "1,000", "1.1", "1.10", "12345678901234567891", "12345678901234567892"}
	if got := model.Levels(table.Column{Text: cells}); !slices.Equal(got, want) {
		t.Errorf("the levels are %q", got)
	}
}

func TestLaterCellsFindTheirGroups(t *testing.T) {
	groups := model.NewGroups([]string{"01", "1", "05", "2.5", "10", "-3", "x"})
	for cell, want := range map[string]int{
		"01": 0, "1": 1, "1.0": 1, "5": 2, "5.0": 2, "2,50": 3, "-03": 5, "x": 6,
		"001": model.NoGroup, "1E1": model.NoGroup, "3": model.NoGroup, "X": model.NoGroup,
	} {
		if got := groups.Place(cell); got != want {
			t.Errorf("%q is in group %d, not %d", cell, got, want)
		}
	}
}
