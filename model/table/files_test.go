package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ensemble/internal/shareddata"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

func TestSharedFiles(t *testing.T) {
	const sensors = "flow=[0.126] temp=[-0.132] press=[0.64]"
	const midnight = `time=["2024-01-01 00:00:00"] `
	for _, c := range []struct {
		name     string
		rows     int
		firstRow string
	}{
		{"numbered_header.csv", 12, midnight + "101=[0.126] 205=[-0.132] 317=[0.64]"},
		{"pandas_two_columns.csv", 12, "0=[0.126] 1=[-0.132]"},
		{"pandas_integers.csv", 12, "0=[20] 1=[134] 2=[9] 3=[142]"},
		{"hash_labels.csv", 12, `batch=["#A"] ` + sensors},
		{"stored_numbers.xlsx", 12, "a=[1.111] b=[5.678]"},
		{"two_footers.csv", 12, midnight + sensors},
		{"named_index.parquet", 12, sensors + ` sample_id=["1003"]`},
		{"zoned_times.parquet", 12, sensors + ` t=["2024-01-01 00:00:00+02:00"]`},
		{"merged_header.xlsx", 12, "Dose=[0.126] T=[-0.132] P=[0.64] Yield=[1.126]"},
		{"windows1252.csv", 12, `site=["Zürich"] y=[5]`},
		{"r_write_table.txt", 111, `index=["1"] Ozone=[41] Solar.R=[190] Wind=[7.4] Temp=[67] Month=[5] Day=[1]`},
		{"labview.lvm", 6, "X_Value=[0] Voltage=[-0.031] Acceleration=[0.52]"},
		{"wells.csv", 12, `well=["1A1"] ` + sensors},
		{"midnight.xlsx", 12, midnight + sensors},
		{"biosemi.bdf", 5000, "C3=[9081.9486"},
		{"empty_page.parquet", 1, "value=[NaN]"},
		{"int96.parquet", 50, `a=[-1.2609602800655342] n=[NaN] i=[0] s=["x"] t=["1970-01-20 17:21:07.200"] b=[1]`},
		{"stan_inf.json", 2, "y=[1]"},
	} {
		var o Options
		if c.name == "stored_numbers.xlsx" {
			o.Decimal = ","
		}
		table, err := Load(shareddata.Case(t, "files/"+c.name), o)
		if err != nil {
			t.Error(err)
		} else if got := show(table.Slice(0, 1)); table.Rows() != c.rows || !strings.HasPrefix(got, c.firstRow) {
			t.Errorf("%s has %d rows, from %s", c.name, table.Rows(), got)
		}
	}
	_, err := Load(shareddata.Case(t, "files/surplus_bytes.edf"), Options{})
	if !strings.Contains(fmt.Sprint(err), "longer than its header says") {
		t.Error(err)
	}
}

func sheetOf(t *testing.T, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	for i, row := range rows {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestSheets(t *testing.T) {
	day := time.Date(2025, 5, 6, 0, 0, 0, 0, time.UTC)
	mixed := sheetOf(t, []any{"a", "b"}, []any{2.125, "3,5"}, []any{4.375, "1.250,5"}, []any{1.625, "2.000"})
	checkReads(t, []readCase{
		{text: mixed, want: "a=[2.125 4.375 1.625] b=[3.5 1250.5 2000]"},
		{mixed, Options{Decimal: ","}, "a=[2.125 4.375 1.625] b=[3.5 1250.5 2000]"},
		{
			text: sheetOf(t, []any{"at", "on", "v"}, []any{day, day, 1}, []any{day.Add(time.Hour), day, 2}),
			want: `at=["2025-05-06 00:00:00" "2025-05-06 01:00:00"] on=["2025-05-06" "2025-05-06"] v=[1 2]`,
		},
		{
			text: sheetOf(t, []any{"Feed", "Tank", nil, "Out"}, []any{nil, "x", "y"}, nil, []any{1, 5, 2, 9}),
			want: "Feed=[1] x=[5] y=[2] Out=[9]",
		},
	})
}

func TestParquetNotes(t *testing.T) {
	type row struct {
		Key int64     `parquet:"key"`
		ID  int64     `parquet:"id"`
		At  time.Time `parquet:"at,timestamp(millisecond)"`
	}
	const notes = `{"index_columns": ["key"], "columns": [{"field_name": "at", "metadata": {"timezone": "Europe/Paris"}}]}`
	rows := []row{
		{7, 1<<53 + 1, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)},
		{3, 1 << 53, time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC)},
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.KeyValueMetadata("pandas", notes)); err != nil {
		t.Fatal(err)
	}
	const times = `at=["2025-01-01 01:00:00+01:00" "2025-07-01 02:00:00+02:00"]`
	checkReads(t, []readCase{
		{file.String(), Options{Columns: []string{"-id"}}, `key=["7" "3"] ` + times},
		{file.String(), Options{Columns: []string{"key"}}, times + " key=[7 3]"},
		{text: fixture(t, "zones.parquet"), want: `york=["2025-01-01 07:00:00-05:00" "2025-07-01 08:00:00-04:00"] ` +
			`fixed=["2025-01-01 17:30:00+05:30" "2025-07-01 17:30:00+05:30"] v=[1 2]`},
	})
	got := labelsOf(mustRead(t, file.String(), Options{}), 1)
	if !slices.Equal(got, []string{"9007199254740993", "9007199254740992"}) {
		t.Error(got)
	}
}

func TestBDF(t *testing.T) {
	header := strings.Replace(bdfMagic+edfOf("")[8:], "EDF Annotations", "BDF Annotations", 1)
	record := "\x00\x00\x01" + "\x00\x00\xff" + "\xff\xff\xff" + "+0\x14\x14\x00\x00"
	checkReads(t, []readCase{{text: header + record, want: "fast=[32818 -32718] slow=[-1 NaN]"}})
}

func TestInfinitiesBesideTheColumnsAreKept(t *testing.T) {
	extra := mustRead(t, `{"y": [1, 2], "U": "Inf", "L": -Infinity}`, Options{}).Extra
	if got := fmt.Sprint(extra); got != "map[L:[-Inf] U:[+Inf]]" {
		t.Error(got)
	}
}

func TestTextBeyondMemoryIsRefusedBeforeItIsRead(t *testing.T) {
	row := strings.Repeat("1,", 9999) + "1\n"
	_, err := readText(strings.NewReader(strings.Repeat(row, 4)), 1<<42, Options{})
	if !strings.Contains(fmt.Sprint(err), "of memory") {
		t.Error(err)
	}
}
