package table

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

var parquetFiles = []string{"none", "snappy", "gzip", "zstd", "brotli", "lz4", "delta"}

func TestParquet(t *testing.T) {
	for _, name := range parquetFiles {
		file := fixture(t, name+".parquet")
		checkReads(t, []readCase{
			{file, Options{}, `when=["2024-03-01 12:30:00.500" "" "1969-12-31 23:00:00.000"] day=["2024-02-29" "2024-02-29" "2024-02-29"] ` +
				`site=["north" "" "south"] flow=[1.5 NaN -2.25] count=[1 -2 NaN] big=[9.223372036854776e+18 1 2] ` +
				`open=[1 NaN 0] price=[-1.25 3.5 NaN] level=[0.5 1 2]`},
			{file, Options{Columns: []string{"-1-3,level,count"}, Missing: []string{"-2"}}, "level=[0.5 1 2] count=[1 NaN NaN]"},
		})
		checkRefusals(t, []readCase{{text: file[:len(file)-20], want: "cut short"}})
	}
}

func zipped(members ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 0; i < len(members); i += 2 {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: members[i]})
		_, _ = io.WriteString(member, members[i+1])
	}
	_ = w.Close()
	return b.String()
}

func workbookOf(rows string) string {
	const (
		space = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		links = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" Type="` + kinds
	)
	return zipped("_rels/.rels", links+`/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		workbookPath, `<workbook`+space+` xmlns:r="`+kinds+`"><workbookPr date1904="1"/><sheets><sheet name="S" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", links+`/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/sharedStrings.xml", `<sst`+space+`><si><r><t>a</t></r><r><t>b</t></r><rPh><t>no</t></rPh></si></sst>`,
		"xl/styles.xml", `<styleSheet`+space+`><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/worksheets/sheet1.xml", "<worksheet"+space+"><sheetData>"+rows+"</sheetData></worksheet>")
}

const sheetRowsXML = `<row><c t="s"><v>0</v></c><c r="B1" t="inlineStr"><is><t>d</t></is></c></row>` +
	`<row r="2"><c><f>1+1</f><v>2</v></c><c s="1"><v>1</v></c></row>`

func TestWorkbook(t *testing.T) {
	plant := fixture(t, "plant.xlsx")
	checkReads(t, []readCase{
		{text: plant, want: `when=["2024-03-01 12:30:00" "" "2024-03-02 00:00:00" "1899-12-30 06:15:00"] site=["north" "" "south" "east"] flow=[1.5 NaN NaN -2.25] open=[1 NaN 0 1]`},
		{text: workbookOf(sheetRowsXML), want: `ab=[2] d=["1904-01-02"]`},
	})
	checkRefusals(t, []readCase{
		{plant, Options{Sheet: "Absent"}, "there are Notes, Plant"},
		{plant, Options{Sheet: "Notes"}, "no rows"},
		{text: workbookOf(sheetRowsXML + `<row><c t="e"><v>#REF!</v></c></row>`), want: `line 3 (row 2), column "ab"`},
		{text: workbookOf(sheetRowsXML + `<row><c><f>A2</f><v/></c></row>`), want: "no saved value"},
		{text: workbookOf(`<row r="99999999"/>`), want: "damaged"},
		{text: zipped("a.csv", plain), want: "neither .xlsx nor .npz"},
	})
}

func npyOf(descr, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	return npyMagic + "\x02\x00" + string(binary.LittleEndian.AppendUint32(nil, uint32(len(header)))) + header + data
}

var arrayCases = []readCase{
	{text: npyOf(">i2", "2,", "\xff\xfe\x01\x00"), want: "x1=[-2 256]"},
	{text: gzipped(npyOf("|b1", "1, 2", "\x01\x00")), want: "x1=[1] x2=[0]"},
	{text: npyOf("<f2", "4,", "\x00\x3e\x00\xc0\x00\x7e\x01\x00"), want: "x1=[1.5 -2 NaN 5.960464477539063e-08]"},
	{npyOf("|u1", "2, 2", "\x01\x02\xff\x04"), Options{Transpose: true, Missing: []string{"255"}, Labels: []string{"1"}}, `x1=["1" "2"] x2=[NaN 4]`},
	{text: zipped("X.npy", npyOf("|i1", "1, 2", "\x01\x02"), "y.npy", npyOf("|i1", "1,", "\x03")), want: "X[1]=[1] X[2]=[2] y=[3]"},
}

func TestArrays(t *testing.T) {
	checkReads(t, arrayCases)
	checkRefusals(t, []readCase{
		{text: npyOf("<f8", "1000000000000, 2", ""), want: "limit"},
		{text: npyOf("<f8", "1000000, 2", ""), want: "cut short"},
		{text: npyMagic + "\x01\x00\x02\x00{}", want: "damaged"},
		{text: npyOf("|O", "1,", ""), want: "not a plain number"},
	})
}

func wavOf(tag, bits uint16, extension, data string) string {
	f, _ := binary.Append(nil, binary.LittleEndian, wavFormat{tag, 2, 8000, 0, bits / 4, bits})
	chunk := func(id, body string) string {
		return id + string(binary.LittleEndian.AppendUint32(nil, uint32(len(body)))) + body + "\x00"[:len(body)%2]
	}
	return chunk("RIFF", "WAVE"+chunk("LIST", "odd")+chunk("fmt ", string(f)+extension)+chunk("data", data))
}

var wavCases = []readCase{
	{text: wavOf(wavInteger, 8, "", "\x00\xc0"), want: "x1=[-1] x2=[0.5]"},
	{text: wavOf(wavInteger, 24, "", "\x00\x00\x80\x00\x00\x40"), want: "x1=[-1] x2=[0.5]"},
	{text: wavOf(wavExtensible, 32, "\x16\x00\x20\x00\x03\x00\x00\x00\x03\x00"+strings.Repeat("\x00", 14), "\x00\x00\x80\xbf\x00\x00\x00\x3f"), want: "x1=[-1] x2=[0.5]"},
}

func TestWAV(t *testing.T) {
	checkReads(t, wavCases)
	checkRefusals(t, []readCase{
		{text: wavOf(7, 8, "", "ab"), want: "WAV format 7"},
		{text: wavOf(wavInteger, 8, "", "abcdef")[:58], want: "cut short"},
	})
}

// edfOf has records of two samples of "fast", one of "slow" and two of annotations.
func edfOf(records ...string) string {
	text := fmt.Sprintf("%-184s%-8d%-44s%-8d%-8s%-4d", "0", 4*edfBlock, "EDF+C", len(records), "0.5", 3)
	for _, field := range []struct {
		width   int
		a, b, c string
	}{{16, "fast", "slow", "EDF Annotations"}, {88, "", "", ""}, {8, "0", "-1", "0"}, {8, "100", "1", "1"},
		{8, "-100", "-1", "0"}, {8, "100", "1", "1"}, {80, "", "", ""}, {8, "2", "1", "2"}, {32, "", "", ""}} {
		text += fmt.Sprintf("%-*s%-*s%-*s", field.width, field.a, field.width, field.b, field.width, field.c)
	}
	return text + strings.Join(records, "")
}

var recording = edfOf("\x0a\x00\x9c\xff\x01\x00+0\x14\x14", "\x00\x00\x64\x00\xff\xff+1\x14\x14")

func TestEDF(t *testing.T) {
	checkReads(t, []readCase{
		{text: recording, want: "fast=[55 0 50 100] slow=[1 NaN -1 NaN]"},
		{recording, Options{Columns: []string{"slow"}}, "slow=[1 -1]"},
	})
	checkRefusals(t, []readCase{
		{text: recording[:len(recording)-1], want: "1 of 2 records"},
		{text: strings.ReplaceAll(recording, "\n", "\r\n"), want: "1 bytes longer than its header says"},
		{text: strings.ReplaceAll(recording, "\n", "\r\n")[:len(recording)], want: "do not start where"},
	})
	if rate := mustRead(t, recording, Options{}).Rate; rate != 4 {
		t.Error(rate)
	}
}

var jsonCases = []readCase{
	{text: `{"N": 2, "y": [1, null], "X": [[1, 2], [NaN, "NaN"]], "g": ["NaN x", "7"], "u": [1, 2, 3]}`, want: `y=[1 NaN] X[1]=[1 NaN] X[2]=[2 NaN] g=["NaN x" "7"]`},
	{text: "\ufeff" + ` {"a": [[[1, 2]]], "b": [true], "none": []}`, want: "a[1,1]=[1] a[1,2]=[2] b=[1]"},
	{`{"y": [1], "u": [1, "2"]}`, Options{Sheet: "u"}, "u=[1 2]"},
	{`{"y": [1, 2], "u": [1, "x"]}`, Options{Columns: []string{"-u"}}, "y=[1 2]"},
}

func TestJSON(t *testing.T) {
	checkReads(t, jsonCases)
	table := mustRead(t, jsonCases[0].text, Options{})
	if got := fmt.Sprint(table.Extra, table.Expand("X"), table.Expand("y")); got != "map[N:[2] u:[1 2 3]] [X[1] X[2]] [y]" {
		t.Error(got)
	}
	checkRefusals(t, []readCase{
		{text: `{"y": [1, "x"]}`, want: `row 2, column "y"`},
		{text: `{"y": [1, -Infinity]}`, want: "infinite"},
		{text: `{"y": [[1], [1, 2]]}`, want: "differ in length"},
		{text: `{"y": [1, [2]]}`, want: "differ in length"},
		{text: `{"y": [1], "y": [2]}`, want: "twice"},
		{text: `{"y": [1`, want: "line 1"},
		{text: `[{"y": 1}]`, want: "named arrays"},
		{text: `{"y": ` + strings.Repeat("[", 99), want: "limit"},
	})
}

func TestSaveAndLoadAgree(t *testing.T) {
	nan := math.NaN()
	want := &Table{Columns: []Column{
		{Name: "#note", Text: []string{"=1+1", "a,\"b\"\nc", "", "# d", "-e", ""}},
		{Name: "@x", Values: []float64{0.1, 1e6, nan, -5e-324, math.MaxFloat64, nan}},
	}}
	for _, table := range []*Table{want, {Columns: want.Columns[1:]}, randomTable(2000, 3)} {
		for _, name := range []string{"t.csv", "t.JSON", "t.csv.gz", "t"} {
			path := filepath.Join(t.TempDir(), name)
			if err := Save(path, table); err != nil {
				t.Fatal(err)
			}
			if got, err := Load(path, Options{}); err != nil || show(got) != show(table) {
				t.Errorf("%s: %.300v, %v", name, got, err)
			}
		}
	}
	sound := FromRows([]string{"a", "b"}, []float64{1, -4, nan, 2})
	if err := Save(filepath.Join(t.TempDir(), "t.wav"), sound); err == nil {
		t.Error("a WAV file was saved without a rate")
	}
	sound.Rate = 250
	for name, want := range map[string]string{"t.npy": "x1=[1 NaN] x2=[-4 2] 0", "t.wav": "x1=[0.25 0] x2=[-1 0.5] 250"} {
		path := filepath.Join(t.TempDir(), name)
		if err := Save(path, sound); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path, Options{}); err != nil || fmt.Sprint(show(got), " ", got.Rate) != want {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestWriteNPY(t *testing.T) {
	var b bytes.Buffer
	if err := WriteNPY(&b, []int{1, 2, 1}, []float64{1, 2}); err != nil || b.Len() != 128+16 || !strings.Contains(b.String(), "(1,2,1,)") {
		t.Errorf("%q, %v", b.String(), err)
	}
	if err := WriteNPY(&b, []int{3}, []float64{1, 2}); err == nil {
		t.Error("two values filled three places")
	}
}

func fuzzFormat(f *testing.F, cases ...readCase) {
	for _, c := range cases {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, data, Options{}) })
}

func FuzzArrays(f *testing.F) { fuzzFormat(f, arrayCases...) }
func FuzzWAV(f *testing.F)    { fuzzFormat(f, wavCases...) }
func FuzzEDF(f *testing.F)    { fuzzFormat(f, readCase{text: recording}) }
func FuzzJSON(f *testing.F)   { fuzzFormat(f, jsonCases...) }

func FuzzParquet(f *testing.F) {
	cases := []readCase{{text: fixture(f, "zones.parquet")}}
	for _, name := range parquetFiles {
		cases = append(cases, readCase{text: fixture(f, name+".parquet")})
	}
	fuzzFormat(f, cases...)
}

func FuzzSheet(f *testing.F) {
	f.Add(sheetRowsXML)
	f.Fuzz(func(t *testing.T, rows string) { checkAnyInput(t, []byte(workbookOf(rows)), Options{}) })
}
