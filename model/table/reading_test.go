package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func labelsOf(t *Table, j int) []string { return t.Columns[j].AsLabels().Text }

func TestNumbersKeepTheirSpelling(t *testing.T) {
	codes := []string{"01", "1", "1.10", "1.1", "1.0", "10", "1E1", "007", "-07", "-0", "0", "0.50", ".5", "+3", "100", "",
		"12345678901234567890", "12345678901234567891", "9007199254740993", "0.000", "-0.10", "00", "2,50"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		want := make([]string, 60)
		for i := range want {
			want[i] = codes[random.IntN(len(codes))]
		}
		text := "g\tv\n" + strings.Join(want, "\t1\n") + "\t1\n"
		table := mustRead(t, text, Options{Header: "yes"})
		check := func(what string, got *Table, want []string) {
			t.Helper()
			if !slices.Equal(labelsOf(got, 0), want) {
				t.Fatalf("%s:\n got %q\nwant %q", what, labelsOf(got, 0), want)
			}
		}
		if !table.Columns[0].Numeric() {
			t.Fatal(show(table))
		}
		check("read", table, want)
		check("slice", table.Slice(7, 40), want[7:40])
		order := random.Perm(len(want))
		check("take", table.Take(order), (&Table{Columns: []Column{{Text: want}}}).Take(order).Columns[0].Text)
		check("keep", mustRead(t, text, Options{Keep: func(row int) bool { return row >= 20 }}), want[20:])
		restored := Column{Values: table.Columns[0].Values}.Spelled(want)
		check("restored", &Table{Columns: []Column{restored}}, want)
	}
}

func TestChangedCellsLoseTheirSpelling(t *testing.T) {
	c := mustRead(t, "g\n1E1\n12345678901234567890\n01\n", Options{}).Columns[0]
	copy(c.Values, []float64{3, 4.5, math.NaN()})
	if got := c.AsLabels().Text; !slices.Equal(got, []string{"3", "4.5", ""}) {
		t.Error(got)
	}
}

func TestLongIntegersKeepEveryDigit(t *testing.T) {
	stored, _ := binary.Append(nil, binary.LittleEndian, []int64{1<<53 + 1, 1 << 53, -1<<60 - 1, 5})
	want := []string{"9007199254740993", "9007199254740992", "-1152921504606846977", "5"}
	for _, file := range []string{npyOf("<i8", "4,", string(stored)), `{"g": [` + strings.Join(want, ",") + `]}`} {
		for _, o := range []Options{{}, {Labels: []string{"1"}}} {
			if got := labelsOf(mustRead(t, file, o), 0); !slices.Equal(got, want) {
				t.Error(got)
			}
		}
	}
}

func TestReadingIsRecorded(t *testing.T) {
	const text = "t,run,zone,a,b\n1,07,01,-9,2\n2,07,-9.0,3,4\n"
	like := Reading{Missing: []string{"-9"}, Labels: []string{"zone", "a", "gone"}, Time: []string{"t", "gone"}}
	o := Options{Like: like, Columns: []string{"4"}, Sequence: "RUN"}
	want := Reading{Missing: like.Missing, Labels: []string{"zone"}, Named: []string{"a"}, Time: []string{"t"}, Sequence: "run"}
	stream, err := NewStream(strings.NewReader(text), "data", o)
	if err != nil {
		t.Fatal(err)
	}
	batch, err := stream.Next(2)
	if err != nil {
		t.Fatal(err)
	}
	json := `{"t": [1, 2], "run": ["07", "07"], "zone": ["01", -9.0], "a": [-9, 3], "b": [2, 4]}`
	for _, got := range []*Table{mustRead(t, text, o), batch, mustRead(t, json, o)} {
		if !reflect.DeepEqual(got.Reading, want) || show(got) != `t=["1" "2"] run=["07" "07"] zone=["01" ""] a=[NaN 3]` {
			t.Errorf("%+v: %s", got.Reading, show(got))
		}
	}
	for item, want := range map[string]string{"1": "t", "none": "none"} {
		got := mustRead(t, text, Options{Time: []string{item}, Like: like})
		if !slices.Equal(got.Reading.Time, []string{want}) || !got.Columns[0].Numeric() {
			t.Errorf("%+v: %s", got.Reading, show(got))
		}
	}
	checkRefusals(t, []readCase{
		{text, Options{Time: []string{"day"}}, `--time: the data have no column "day"`},
		{text, Options{Sequence: "batch"}, `--sequence: the data have no column "batch"`},
	})
}

func TestApplyAgreesWithLike(t *testing.T) {
	const text = "t,zone,site,a\n1,01,off,-9\n2,-9,x,3\n"
	like := Reading{Missing: []string{"-9", "off"}, Labels: []string{"zone", "gone"}, Time: []string{"t"}}
	for _, o := range []Options{{}, {Missing: []string{"3"}}, {Columns: []string{"t,zone"}}, {Time: []string{"none"}}} {
		bare := mustRead(t, text, o)
		before := show(bare)
		o.Like = like
		got, want := like.Apply(bare), mustRead(t, text, o)
		if show(got) != show(want) || !reflect.DeepEqual(got.Reading, want.Reading) {
			t.Errorf("got %s %+v\nwant %s %+v", show(got), got.Reading, show(want), want.Reading)
		}
		if show(bare) != before || like.Apply(got) != got {
			t.Error("Apply changes its argument, or finds more to do the second time")
		}
	}
}

func TestDeferredFaults(t *testing.T) {
	o := Options{DeferFaults: true}
	for text, want := range map[string]string{
		"zone,v\n01,1\n02,inf\nN1,3\n1.10,4\n":                   `data: line 4 (row 3), column "zone": "N1" is not a number`,
		`{"zone": ["01", 2, "N1", 1.10], "v": [1, "Inf", 3, 4]}`: `data: row 3, column "zone": "N1" is not a number`,
	} {
		table := mustRead(t, text, o)
		zone := table.Columns[0]
		if !strings.HasPrefix(fmt.Sprint(zone.Fault), want) || zone.Text[0] != "01" || zone.Text[3] != "1.10" {
			t.Error(zone)
		}
		if !math.IsInf(table.Columns[1].Values[1], 1) {
			t.Error(show(table))
		}
	}
	s, err := NewStream(strings.NewReader("zone,v\n01,1\n02,2\n03,3\nN1,4\n05,5\n"), "feed", o)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]string{{"01", "02"}, {"03", "N1"}, {"05"}} {
		batch, err := s.Next(2)
		if err != nil {
			t.Fatal(err)
		}
		zone := batch.Columns[0]
		if !slices.Equal(labelsOf(batch, 0), want) || zone.Numeric() == (i == 1) || (zone.Fault != nil) != (i == 1) {
			t.Errorf("batch %d: %v", i, zone)
		}
	}
}
