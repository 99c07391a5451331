package table

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
)

// show spells a table as name=[values] for numbers and name=["text"] for labels.
func show(t *Table) string {
	var parts []string
	for _, c := range t.Columns {
		if c.Numeric() {
			parts = append(parts, fmt.Sprintf("%s=%v", c.Name, c.Values))
		} else {
			parts = append(parts, fmt.Sprintf("%s=%q", c.Name, c.Text))
		}
	}
	return strings.Join(parts, " ")
}

func mustRead(t testing.TB, text string, o Options) *Table {
	t.Helper()
	table, err := Read(strings.NewReader(text), "data", o)
	if err != nil {
		t.Fatalf("%.200q: %v", text, err)
	}
	return table
}

type readCase struct {
	text string
	o    Options
	want string
}

func checkReads(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		for _, r := range []io.Reader{strings.NewReader(c.text), iotest.OneByteReader(strings.NewReader(c.text))} {
			if table, err := Read(r, "data", c.o); err != nil {
				t.Errorf("%.200q: %v", c.text, err)
				break
			} else if got := show(table); got != c.want {
				t.Errorf("%.200q:\n got %s\nwant %s", c.text, got, c.want)
				break
			}
		}
	}
}

func checkRefusals(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		if table, err := Read(strings.NewReader(c.text), "data", c.o); err == nil {
			t.Errorf("%.200q is read as %.200s", c.text, show(table))
		} else if !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.200q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func utf16LE(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

const plain = "p,q\n1.5,2\n-3,40.25\n5,6\n"

var sameTable = []string{
	plain, gzipped(plain), utf16LE(plain), "\ufeff" + plain, plain + "\n\n,\n,\n", plain + "\x1a", plain + "Total,48.25\n",
	strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"), strings.ReplaceAll(plain, "\n", "\r\r\n"),
	strings.ReplaceAll(plain, "\n", ",,\n"), strings.ReplaceAll(plain, "\n", "\n\n"), strings.ReplaceAll(plain, ",", " , "),
	strings.ReplaceAll(plain, ",", "\t"), strings.ReplaceAll(plain, ",", "|"), strings.ReplaceAll(plain, ",", ",\t"),
	strings.ReplaceAll(plain, ",", ",,"), "```csv\n" + plain + "```\n", "sep=,\n" + plain, "# " + plain,
	"Report of 2024, week 3\n\n" + plain, "Report,\n,\n" + plain, "Readings,\n" + plain, "# a,b\n// c\n" + plain,
	"Exported:,today\n" + plain, "Operator,Ann\nSite,North\n" + plain, "Rate,100\n" + plain,
	"p;q\n1,5;2\n-3;40,25\n5;6", "p;q\n1.5;2\n-3;40,25\n5;6", "  p   q\n 1,5 \t2\n−3 40,25\n+5. 6D0\n",
	"p q\n--- ---\n1.5 2\n-3 40.25\n5 6\n", "p,q\nbar,[m/s]\n1.5,2\n-3,40.25\n5,6\n", "p,q\n-,-\n1.5,2\n-3,40.25\n5,6\n",
	"\"p\",\"q\"\n\"1,5\",\"2\"\n\"-3\",\"40,25\"\n5,6\n", "p,q\n1.5,2\n#9,9\n-3,40.25\n5,6\n", "p,q\n1.5,2,\n-3,40.25,\n5,6,\n",
}

func TestOneTableAsPeopleSaveIt(t *testing.T) {
	for _, text := range sameTable {
		checkReads(t, []readCase{{text: text, want: "p=[1.5 -3 5] q=[2 40.25 6]"}})
	}
}

var layouts = []readCase{
	{text: "1 2\n3 4\n", want: "x1=[1 3] x2=[2 4]"},
	{text: "7", want: "x1=[7]"},
	{text: "a,b\n1,2", want: "a=[1] b=[2]"},
	{text: "0       1.5\n1       2.5\n", want: "x1=[0 1] x2=[1.5 2.5]"},
	{text: "PAR1,b\n1,2\n", want: "PAR1=[1] b=[2]"},
	{text: "My title,\n,\n1.5,2\n3,4\n", want: "x1=[1.5 3] x2=[2 4]"},
	{text: ",\nNA,NA\n1.5,2\n", want: "x1=[NaN NaN 1.5] x2=[NaN NaN 2]"},
	{text: "a,b,c\n,,\n1,,NA\n,,\n#N/A,,?\nNaN,,\n,,\n", want: "a=[NaN 1 NaN NaN NaN] b=[NaN NaN NaN NaN NaN] c=[NaN NaN NaN NaN NaN]"},
	{text: "y\n1\n\n3\n\"\"\n\n", want: "y=[1 NaN 3 NaN]"},
	{text: "flow rate\n3,6\n1,8\n4\n", want: "flow rate=[3.6 1.8 4]"},
	{text: "3,6\n1,8\n", want: "x1=[3 1] x2=[6 8]"},
	{text: "3,6\n1,08\n", want: "x1=[3.6 1.08]"},
	{text: ",a,a,a_2\n0,1,2,3\n1,4,5,7\n", want: `index=["0" "1"] a=[1 4] a_3=[2 5] a_2=[3 7]`},
	{text: ",0,1\n0,1.5,2\n1,4,5\n", want: `index=["0" "1"] 0=[1.5 4] 1=[2 5]`},
	{text: "0,1,2\n0.5,1,7\n2,3,1\n", want: "0=[0.5 2] 1=[1 3] 2=[7 1]"},
	{text: "id,400,410,420\ns1,.1,.5,.2\ns2,1,2,4\n", want: `id=["s1" "s2"] 400=[0.1 1] 410=[0.5 2] 420=[0.2 4]`},
	{text: "\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 9\n", want: `index=["1" "2"] a=[5 7] b=[6 9]`},
	{text: "2024-01-01 10:00,1\n2024-01-01 11:00,2\n", want: `x1=["2024-01-01 10:00" "2024-01-01 11:00"] x2=[1 2]`},
	{text: "Station,1234\nday,v\n2024-01-01,1\n2024-01-02,2\n", want: `day=["2024-01-01" "2024-01-02"] v=[1 2]`},
	{text: "site\tv\nUnit 1\t2.5\nUnit 2\t3\n", want: `site=["Unit 1" "Unit 2"] v=[2.5 3]`},
	{text: "tags,v\na;b,1\nc;d,2\n", want: `tags=["a;b" "c;d"] v=[1 2]`},
	{text: "id,v\n#1,5\n#2,6\n", want: `id=["#1" "#2"] v=[5 6]`},
	{text: "\"two\nlines\",v\n\"a \"\"b\"\",\nc\",1\nNA,2\n", want: `two lines=["a \"b\",\nc" ""] v=[1 2]`},
	{text: "Inlet,Inlet\nt,m\n0,1.5\n", want: "t=[0] m=[1.5]"},
	{text: "id,2019,2020\na,1.5,2\n", want: `id=["a"] 2019=[1.5] 2020=[2]`},
	{text: "name\nAnn Lee\n", want: `name=["Ann Lee"]`},
	{text: "g,h\na,b\nc,d\n", want: `g=["a" "c"] h=["b" "d"]`},
	{text: "k,v\na,1\nb,1\ntotal,2\nc,3\n", want: `k=["a" "b" "total" "c"] v=[1 1 2 3]`},
	{text: "a,b\n\"1,234.5\",1\n\"2,000\",2\n", want: "a=[1234.5 2000] b=[1 2]"},
	{text: "a;b\n1.234,5;1\n2.000;1 000\n", want: "a=[1234.5 2000] b=[1 1000]"},
	{text: "a\tb\n1,234\t1\n", o: Options{Decimal: ","}, want: "a=[1.234] b=[1]"},
	{text: "a\tb\n1,234\t1\n", o: Options{Decimal: "."}, want: "a=[1234] b=[1]"},
	{text: "a:b\n1:2\n", o: Options{Separator: ":"}, want: "a=[1] b=[2]"},
	{text: "9,9,9\n5,7\n1,2\n", o: Options{Skip: 1, Header: "yes"}, want: "5=[1] 7=[2]"},
	{text: "a;b\n-200;-200,0\n1,5;Bad\n2;inf\n", o: Options{Missing: []string{"-200", "Bad", "Inf"}}, want: "a=[NaN 1.5 2] b=[NaN NaN NaN]"},
	{text: "day,7,12\n2024-01-01,1,2\n", want: `day=["2024-01-01"] 7=[1] 12=[2]`},
	{text: "id,104,230\na,1,2\nb,3,1\nc,2,2\n", want: `id=["a" "b" "c"] 104=[1 3 2] 230=[2 1 2]`},
	{text: "a,104,230\nb,1,200\nc,3,1\nd,2,2\n", want: `x1=["a" "b" "c" "d"] x2=[104 1 3 2] x3=[230 200 1 2]`},
	{text: "0,1\n0.5,1\n0.2,3\n", want: "0=[0.5 0.2] 1=[1 3]"},
	{text: "0,1\n0.5,0.6\n1,0.4\n", want: "x1=[0 0.5 1] x2=[1 0.6 0.4]"},
	{text: "0,1,2\n9,4,7\n", want: "0=[9] 1=[4] 2=[7]"},
	{text: "# a b c\n0 1 2\n9 4 7\n", want: "a=[0 9] b=[1 4] c=[2 7]"},
	{text: "#rate,9\nid,x1\n#f00,5\nb,6\n# c,7\n%Cu,8\n", want: `id=["#f00" "b" "%Cu"] x1=[5 6 8]`},
	{text: "id,x1\n#f00,5\n#0f0,6\n", want: `id=["#f00" "#0f0"] x1=[5 6]`},
	{text: "t,v\n12:30,1\n#12:31,2\n12:32,3\n", want: `t=["12:30" "12:32"] v=[1 3]`},
	{text: "day;v\n01.02.2024;1\n02.02.2024;2\n", want: `day=["01.02.2024" "02.02.2024"] v=[1 2]`},
	{text: "k,v\na,1\nb,3\n\nMin,1\nTotal,4\nAverage,2\n", want: `k=["a" "b"] v=[1 3]`},
	{text: "k,v\nAnn,1\nBo,3\nMax,2\n", want: `k=["Ann" "Bo" "Max"] v=[1 3 2]`},
	{text: "\"a\" \"b\"\n\"9\" 5 6\n\"4\" 7 9\n", want: `index=["9" "4"] a=[5 7] b=[6 9]`},
	{text: "  a  b\n0  5  6\n1  7  9\n", want: `index=["0" "1"] a=[5 7] b=[6 9]`},
	{text: ",,a\n,0,5\n,1,7\n", want: `index=["0" "1"] a=[5 7]`},
	{text: "t\tv\tNote\n0\t1.5\n1\t2.5\n", want: "t=[0 1] v=[1.5 2.5]"},
	{text: "t\tv\tNote\n0\t1.5\tgo\n1\t2.5\n2\t3\n", want: `t=[0 1 2] v=[1.5 2.5 3] Note=["go" "" ""]`},
	{text: "w,v\n2D1,1\n2E1,2\n2F1,3\n", want: `w=["2D1" "2E1" "2F1"] v=[1 2 3]`},
	{text: "w,v\n2E1,1\n3E1,2\n", want: "w=[20 30] v=[1 2]"},
	{text: "Dose,Tank,\n,T,P\n1,2,4\n", want: "Dose=[1] T=[2] P=[4]"},
	{text: ",A,A,B,B\n,T,P,T,P\n0,5,2,4,1\n", want: `index=["0"] T=[5] P=[2] T_2=[4] P_2=[1]`},
	{text: "Caf\xe9;\x80\nZ\xfcrich;1\xa0000,5\n", want: `Café=["Zürich"] €=[1000.5]`},
	{text: "Day shift,\na,m\n1.5,x\n", want: `a=[1.5] m=["x"]`},
	{text: "Day shift\nCO2\n1.5\n", want: "CO2=[1.5]"},
	{text: "p,1,2,5\nq,4,5,7\n", o: Options{Transpose: true, Columns: []string{"q"}}, want: "q=[4 5 7]"},
	{text: "v,mon,tue\np,1,2\nq,4,5\n", o: Options{Transpose: true}, want: `p=[1 2] q=[4 5] index=["mon" "tue"]`},
}

func TestLayouts(t *testing.T) { checkReads(t, layouts) }

func TestColumns(t *testing.T) {
	const text = "t,a,b,c-d,e\nmon,1,2,3,4\ntue,05,6,7,oops\n"
	choose := func(items ...string) Options { return Options{Columns: items} }
	checkReads(t, []readCase{
		{"a,b\n" + strings.Repeat("1,off\n", 400) + strings.Repeat("1,2\n", 400), Options{Columns: []string{"a"}, Keep: func(row int) bool { return row == 0 }}, "a=[1]"},
		{text, choose("2-3"), `t=["mon" "tue"] a=[1 5] b=[2 6]`},
		{text, choose("c-d,A"), `t=["mon" "tue"] c-d=[3 7] a=[1 5]`},
		{text, choose("-e", "!1", "-3"), "a=[1 5] c-d=[3 7]"},
		{text, choose("4-", "-5"), `t=["mon" "tue"] c-d=[3 7]`},
		{text, Options{Columns: []string{"b"}, Labels: []string{"a,e"}}, `t=["mon" "tue"] a=["1" "05"] e=["4" "oops"] b=[2 6]`},
	})
	checkRefusals(t, []readCase{
		{text, choose("z"), `no column "z" (they have t, a, b, c-d, e)`},
		{text, choose("2-9"), "positions run from 1 to 5"},
		{text, choose("-1-5"), "leaves none"},
	})
}

func TestFaultsNameTheirPlace(t *testing.T) {
	long := strings.Repeat("1,2\n", 1000)
	checkRefusals(t, []readCase{
		{text: "", want: "no rows"},
		{text: "a,b\n", want: "no rows"},
		{text: "a,b\n1,2\n3,x\n", want: `line 3 (row 2), column "b": "x" is not a number`},
		{text: "a,b\nBad,Bad\n1,2\n3,4\n", want: `line 2 (row 1), column "a"`},
		{text: "a,b\n#DIV/0!,1\n1,2\n", want: `line 2 (row 1), column "a"`},
		{text: "y\nabout 3\n1\n2\n", want: `line 2 (row 1), column "y"`},
		{text: "y\n(3.0)\n1\n2\n", want: `line 2 (row 1), column "y"`},
		{text: "Rate,100\nsite,v\na,1\nb,2\n", want: "give --skip 1"},
		{text: "1.x,2,3\n4,5,7\n7,8,1\n", want: `line 1 (row 1), column "x1"`},
		{text: long + "0x10,1_0\n", want: `line 1001 (row 1001), column "x1"`},
		{text: "a,b\n" + strings.Repeat("1,off\n", 400) + long, want: `line 2 (row 1), column "b": "off"`},
		{text: "a,b\n1,2\n3,4\na,b\n5,6\n7,8\n", want: `line 4 (row 3), column "a"`},
		{text: "a,b\n1,2\n3,4\nSource: plant\n", want: "line 4 (row 3) has 1 cells"},
		{text: "a,b\n1,-inf\n", want: "infinite"},
		{text: "a,b\n1,1e999\n", want: "infinite"},
		{text: "a,b\n1,2\n3,4\n5\n", want: "line 4 (row 3) has 1 cells"},
		{text: "1,2\n3,4,5\n6,7,9\n", want: "line 1 (row 1) has 2 cells"},
		{text: "a,b\n1,5,2\n3,5,4\n", want: "line 1 has 2 names, but line 2 has 3 cells"},
		{text: "a\tb\n1,234\t1\n", want: "decimals or thousands"},
		{text: "a;b\n1,360;2,6\n987;1\n", want: "decimals or thousands"},
		{text: "a;b\n1.360;2,6\n", want: "decimal mark"},
		{text: "a,b\n\"x,1\ny,2\n", want: "line 2: a quotation mark is never closed"},
		{text: "a\x00b\x00", want: "neither text"},
		{text: gzipped(long)[:30], want: "unexpected EOF"},
		{text: "// note\n{\n\"y\": [1]\n}", want: "JSON"},
		{text: plain, o: Options{Decimal: ";"}, want: "--decimal"},
		{text: "a,b\n1," + strings.Repeat("x", MaxCellBytes+1), want: "limit"},
		{text: strings.Repeat("1,", MaxColumns+1), o: Options{Separator: ","}, want: "limit"},
	})
}

func TestKeepSharesTypesAndErrors(t *testing.T) {
	text := "v,late,note\n" + strings.Repeat("1,,\n", 500) + "2,3,hello\n"
	whole := mustRead(t, text, Options{})
	for rank := range 4 { // the last keeps nothing
		rows := []int{}
		for i := rank; i < 501 && rank < 3; i += 3 {
			rows = append(rows, i)
		}
		o := Options{Keep: func(row int) bool { return row%3 == rank }}
		if part := mustRead(t, text, o); show(part) != show(whole.Take(rows)) || part.FileRows != 501 {
			t.Errorf("rank %d: %s", rank, show(part))
		}
		checkRefusals(t, []readCase{{text + "x,,\n", o, "row 502"}})
	}
}

func TestDoubtsAreAnnounced(t *testing.T) {
	for text, want := range map[string]string{
		"0,1\n1,0\n1,1\n":                "line 1 is taken for data; if it holds column names, give --header yes",
		"7,9\n0.5,1\n2,1.5\n":            "line 1 is taken for data",
		"day,7,12\n2024-01-01,1,2\n":     "line 1 is taken for column names; if it is data, give --header no",
		"a,b\n1,2\n#3,4\n5,6\n":          "line 3 and others like it are passed over as comments",
		"a,b\nx,2\n#y,4\n":               `line 3 is read as a row with the label "#y"`,
		"a,b\nm,s\n1,2\n":                "line 2 is taken for units",
		"a,b\n1,2\n3,4\nSum,6\nMean,3\n": "line 5 is taken for a row of totals",
		"a,b,c\n1,2\n3,4\n":              `no cell for the last name, "c"`,
	} {
		var remarks []string
		mustRead(t, text, Options{Notify: func(s string) { remarks = append(remarks, s) }})
		if !strings.Contains(strings.Join(remarks, "\n"), want) {
			t.Errorf("%q: got %q, want %s", text, remarks, want)
		}
	}
}

func TestLateAccentsAreDecoded(t *testing.T) {
	for _, city := range []string{"Zürich", "Z\xfcrich"} {
		table := mustRead(t, "site,v\n"+strings.Repeat("Bern,1\n", 1000)+city+",2\n", Options{})
		if got := table.Columns[0].Text[1000]; got != "Zürich" {
			t.Errorf("%q is read as %q", city, got)
		}
	}
}

func TestStreamRefusesAValueUnderNoName(t *testing.T) {
	s, err := NewStream(iotest.OneByteReader(strings.NewReader("a,b,\n1,2,\n3,4,5\n")), "feed", Options{})
	for err == nil {
		_, err = s.Next(1)
	}
	if !strings.Contains(err.Error(), "line 3 (row 2) has 3 cells") {
		t.Error(err)
	}
}

func TestLabelsAreAnnounced(t *testing.T) {
	var remarks []string
	mustRead(t, "day,v\n2024-01-01,1\n", Options{Notify: func(s string) { remarks = append(remarks, s) }})
	if !slices.Equal(remarks, []string{"data: carried as labels, not as numbers: day"}) {
		t.Error(remarks)
	}
}

// livePipe hands out one piece for each read, and fails the test if it is read beyond what has been sent.
type livePipe struct {
	t    *testing.T
	sent []string
	done bool
}

func (p *livePipe) Read(b []byte) (int, error) {
	if len(p.sent) == 0 {
		if !p.done {
			p.t.Fatal("the stream waits for a line that has not been sent")
		}
		return 0, io.EOF
	}
	n := copy(b, p.sent[0])
	p.sent = p.sent[1:]
	return n, nil
}

func TestStreamDeliversEachLineAtOnce(t *testing.T) {
	for _, c := range []struct{ head, rows, want []string }{
		{nil, []string{"1\n", "\n", "2\n"}, []string{"x1=[1]", "x1=[NaN]", "x1=[2]"}},
		{[]string{"a,b\r"}, []string{",\r", "1,2\r"}, []string{"a=[NaN] b=[NaN]", "a=[1] b=[2]"}},
		{[]string{"Log 7\n", "# c\n", "t;v;\r\n"}, []string{"mon;1;\r\n", "tue;2,5;\r\n"}, []string{`t=["mon"] v=[1]`, `t=["tue"] v=[2.5]`}},
		{[]string{"\xb5,v\n"}, []string{"\xe9,1\n"}, []string{`µ=["é"] v=[1]`}},
		{[]string{"p q\n", "bar m/s\n"}, []string{"1 2\n"}, []string{"p=[1] q=[2]"}},
	} {
		pipe := &livePipe{t: t, sent: append(c.head, c.rows[0])}
		s, err := NewStream(pipe, "pipe", Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range c.want {
			if i > 0 {
				pipe.sent = append(pipe.sent, c.rows[i])
			}
			if row, err := s.Next(1); err != nil || show(row) != want {
				t.Fatalf("%q: got %v, %v, want %s", c.rows, row, err, want)
			}
		}
		pipe.done = true
		if _, err := s.Next(1); !errors.Is(err, io.EOF) {
			t.Error(err)
		}
	}
}

func TestStreamNeedsNoMemoryForARow(t *testing.T) {
	s, err := NewStream(strings.NewReader("t,a,b\n"+strings.Repeat("on,1.5,2\n", 30000)+"on,x,2\n"), "pipe", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if allocations := testing.AllocsPerRun(29999, func() { _, err = s.Next(1) }); allocations > 0 || err != nil {
		t.Error(allocations, err)
	}
	if _, err := s.Next(1); err == nil || !strings.Contains(err.Error(), `(row 30001), column "a"`) {
		t.Error(err)
	}
}

func checkDecimal(t *testing.T, text string) {
	got, ok := parseDecimal([]byte(text), '.')
	want, err := strconv.ParseFloat(strings.NewReplacer("d", "e", "D", "e").Replace(text), 64)
	valid := (err == nil || errors.Is(err, strconv.ErrRange)) && strings.Trim(text, "0123456789+-.eEdD") == ""
	if ok && (!valid || math.Float64bits(got) != math.Float64bits(want)) || !ok && valid && len(text) < 19 {
		t.Fatalf("%q: got %v, %v, want %v, %v", text, got, ok, want, err)
	}
}

func TestDecimalsRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(70)-35)
		checkDecimal(t, strconv.FormatFloat(v, "efg"[random.IntN(3)], random.IntN(24)-1, 64))
		tie := (random.Uint64()>>11|1<<52)<<1 | 1 // halfway between two floats
		checkDecimal(t, fmt.Sprint(tie))
		checkDecimal(t, fmt.Sprint(tie*125+uint64(random.IntN(3))-1, "e-3"))
	}
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"-0", "1.", ".5e+3", "0.000000000000000000001234567890123456789", "18446744073709551616.0", "9007199254740993"} {
		f.Add(seed)
	}
	f.Fuzz(checkDecimal)
}

// checkAnyInput holds for all bytes: an error, or a rectangular table of finite numbers with distinct names.
func checkAnyInput(t *testing.T, data []byte, o Options) {
	table, err := Read(bytes.NewReader(data), "data", o)
	if err != nil {
		return
	}
	names := map[string]bool{}
	for _, c := range table.Columns {
		if c.Len() != table.Rows() || c.Len() == 0 || names[c.Name] || slices.ContainsFunc(c.Values, func(v float64) bool { return math.IsInf(v, 0) }) {
			t.Fatal(show(table))
		}
		names[c.Name] = true
	}
}

func FuzzText(f *testing.F) {
	for _, text := range sameTable {
		f.Add([]byte(text), "", false)
	}
	for _, c := range layouts {
		f.Add([]byte(c.text), "1-2,-2", true)
	}
	f.Fuzz(func(t *testing.T, data []byte, columns string, transpose bool) {
		checkAnyInput(t, data, Options{})
		checkAnyInput(t, data, Options{Columns: []string{columns}, Transpose: transpose})
		s, err := NewStream(iotest.OneByteReader(bytes.NewReader(data)), "data", Options{})
		for err == nil {
			var row *Table
			if row, err = s.Next(1); err == nil && slices.ContainsFunc(row.Columns, func(c Column) bool { return c.Len() != 1 }) {
				t.Fatal(show(row))
			}
		}
	})
}

func randomTable(rows, columns int) *Table {
	random := rand.New(rand.NewPCG(3, 4))
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return FromRows(distinctNames(make([]string, columns), Options{}), values)
}

func BenchmarkReadCSV(b *testing.B) {
	for _, size := range [][2]int{{100, 5}, {1000, 20}, {100000, 20}, {20, 100000}} {
		var text bytes.Buffer
		if err := WriteCSV(&text, randomTable(size[0], size[1])); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(size[0], "x", size[1]), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if _, err := Read(bytes.NewReader(text.Bytes()), "data", Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkWriteCSV(b *testing.B) {
	t := randomTable(100000, 20)
	for b.Loop() {
		if err := WriteCSV(io.Discard, t); err != nil {
			b.Fatal(err)
		}
	}
}

func TestLedgerNegativesAreRefused(t *testing.T) {
	for _, text := range []string{"a,b\n1,(2.5)\n3,(4.5)\n", "a;b\n1;2,5-\n3;4,5-\n"} {
		_, err := Read(strings.NewReader(text), "data", Options{})
		if err == nil || !strings.Contains(err.Error(), `column "b"`) || !strings.Contains(err.Error(), "leading minus") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestStreamGivesWaitingRowsTogetherAndThenTheFault(t *testing.T) {
	s, err := NewStream(strings.NewReader("a,b\n1,2\n3,4\n5,6\n7,oops\n"), "feed", Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a=[1 3] b=[2 4]", "a=[5] b=[6]"} {
		if rows, err := s.Next(2); err != nil || show(rows) != want {
			t.Fatalf("got %v and %v, want %s", rows, err, want)
		}
	}
	if _, err := s.Next(2); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("the fault is reported as %v", err)
	}
}
