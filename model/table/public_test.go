package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/internal/shareddata"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func loadPublic(t *testing.T, name string, o Options) *Table {
	t.Helper()
	table, err := Load(shareddata.Path(t, name), o)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestPublicShapes(t *testing.T) {
	for name, want := range map[string][3]int{ // rows, numeric columns, rate
		"air_quality/AirQualityUCI.csv": {9357, 13}, "eeg_edf/S001R01_intact.edf": {9760, 64, 160},
		"foetal_ecg/foetal_ecg.dat": {2500, 9}, "foetal_ecg/foetal_ecg_cr_endings.dat": {2500, 9},
		"gas_turbine/gt_2015.csv": {7384, 11}, "nile/Nile.dat": {100, 1}, "old_faithful/faithful.csv": {272, 2},
		"nist_strd/Longley.dat": {16, 7}, "nist_strd/Norris.dat": {36, 2}, "pound_dollar/sv.dat": {945, 1},
		"oil_flow/DataTrn.txt": {1000, 12}, "oil_flow/DataTrnFrctns.txt": {1000, 2}, "oil_flow/DataTrnLbls.txt": {1000, 3},
		"oil_flow/DataTst.txt": {1000, 12}, "oil_flow/DataTstFrctns.txt": {1000, 2}, "oil_flow/DataTstLbls.txt": {1000, 3},
		"pdb_arK/arK.json": {200, 1}, "pdb_eight_schools/eight_schools.json": {8, 2}, "pdb_kidiq/kidiq.json": {434, 3},
		"pdb_low_dim_gauss_mix/low_dim_gauss_mix.json": {1000, 1}, "pdb_mesquite/mesquite.json": {46, 7},
		"pdb_radon_mn/radon_mn.json": {919, 4}, "pdb_sblrc/sblrc.json": {100, 6},
		"santafe_laser/santafe.dat": {10093, 1}, "santafe_laser/santafe_laser.npy": {10093, 1},
		"speech_arctic/cmu_arctic_us_aew_a0001.wav": {62081, 1, 16000}, "speech_arctic/cmu_arctic_us_aew_a0002.wav": {64321, 1, 16000},
		"speech_arctic/cmu_arctic_us_axb_a0004.wav": {44880, 1, 16000}, "speech_arctic/cmu_arctic_us_axb_a0006.wav": {56640, 1, 16000},
		"tennessee_eastman/d00.dat": {500, 52}, "tennessee_eastman/d00_te.dat": {960, 52}, "tennessee_eastman/d01_te.dat": {960, 52},
		"tennessee_eastman/d04_te.dat": {960, 52}, "tennessee_eastman/d11_te.dat": {960, 52},
	} {
		table := loadPublic(t, name, Options{Transpose: strings.HasSuffix(name, "d00.dat")})
		if got := [3]int{table.Rows(), len(table.NumericNames()), int(table.Rate)}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestPublicAnswers(t *testing.T) {
	near := func(what string, got, want, tolerance float64) {
		if !(math.Abs(got-want) <= tolerance) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	var holes []int
	for _, c := range numericColumns(loadPublic(t, "air_quality/AirQualityUCI.csv", Options{Missing: []string{"-200"}}).Columns) {
		holes = append(holes, floats.Count(math.IsNaN, c.Values))
	}
	if !slices.Equal(holes, []int{1683, 366, 8443, 366, 366, 1639, 366, 1642, 366, 366, 366, 366, 366}) {
		t.Error("holes in air quality:", holes)
	}
	norris := loadPublic(t, "nist_strd/Norris.dat", Options{Columns: []string{"x,y"}}).Columns
	_, slope := stat.LinearRegression(norris[0].Values, norris[1].Values, nil, false)
	near("Norris slope", slope, 1.00211681802045, 1e-13)
	near("mean return", stat.Mean(loadPublic(t, "pound_dollar/sv.dat", Options{}).Columns[0].Values, nil), -0.03531, 1e-5)
	near("first flow regime", floats.Sum(loadPublic(t, "oil_flow/DataTrnLbls.txt", Options{}).Columns[0].Values), 343, 0)
	leads := Options{Columns: []string{"2-9"}}
	other := loadPublic(t, "foetal_ecg/foetal_ecg_cr_endings.dat", leads)
	for j, c := range loadPublic(t, "foetal_ecg/foetal_ecg.dat", leads).Columns {
		near("lead "+c.Name, floats.Distance(c.Values, other.Columns[j].Values, math.Inf(1)), 0, 6e-5)
	}
	if show(loadPublic(t, "santafe_laser/santafe.dat", Options{})) != show(loadPublic(t, "santafe_laser/santafe_laser.npy", Options{})) {
		t.Error("the two laser files differ")
	}
	eeg := loadPublic(t, "eeg_edf/S001R01_intact.edf", Options{})
	near("first voltages", floats.Distance(eeg.Columns[0].Values[:3], []float64{-16, -56, -55}, 1), 0, 1e-9)
	// This copy was transferred as text and then cut to length, so only its time stamps show the damage.
	_, err := Load(shareddata.Path(t, "eeg_edf/S001R01.edf"), Options{})
	if err == nil || !strings.Contains(err.Error(), "text mode") {
		t.Error("the damaged recording gives", err)
	}
}

func TestPublicArrays(t *testing.T) {
	const byRow = "x1=[0 3] x2=[1 4] x3=[2 5]"
	for _, c := range []readCase{
		{text: "data_float32_2x3_corder.npy", want: byRow},
		{text: "data_float64_2x3_corder.npy", want: byRow},
		{text: "data_int16_2x3_corder.npy", want: byRow},
		{text: "data_float64_2x3_forder.npy", want: "x1=[0 1] x2=[2 3] x3=[4 5]"},
		{text: "data_float64_2x3x4_corder.npy", want: "3 dimensions"},
		{text: "data_float64_scalar_corder.npy", want: "single number"},
		{text: "nans_inf.npy", want: `row 2, column "x1": "-Inf" is infinite`},
		{"nans_inf.npy", Options{Missing: []string{"inf", "-inf"}}, "x1=[NaN NaN 0 NaN]"},
		{text: "data_float64_corder.npz", want: "--sheet"},
		{"data_float64_corder.npz", Options{Sheet: "arr0"}, byRow},
	} {
		table, err := Load(shareddata.Path(t, "numpy_files/"+c.text), c.o)
		got := fmt.Sprint(err)
		if err == nil {
			got = show(table)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}
