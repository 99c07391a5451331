package cli

import (
	"github.com/alecthomas/kong"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// dataFlags say how to read a table.
type dataFlags struct {
	Columns   repeated `group:"Reading data:" placeholder:"LIST" help:"Numeric columns to use: names, positions from 1 or ranges, as in 2-9. A leading - or ! leaves them out."`
	Missing   repeated `group:"Reading data:" placeholder:"VALUE" help:"A further spelling of a missing value, such as -200. May be repeated."`
	Sequence  string   `group:"Reading data:" placeholder:"COLUMN" help:"The column whose changes of value start a new sequence."`
	Text      repeated `group:"Reading data:" placeholder:"LIST" help:"Columns to read as labels even if they hold numbers, written as for --columns."`
	Time      repeated `group:"Reading data:" placeholder:"COLUMN" help:"The time axis, if it is not found unaided: one column, or a date and a time of day. With none, each row is one step."`
	Transpose bool     `group:"Reading data:" help:"The file has one variable a row."`
	Sheet     string   `group:"Reading data:" placeholder:"NAME" help:"The sheet of a workbook, or the array of an .npz file."`
	Separator string   `group:"Reading data:" placeholder:"CHAR" help:"One character, tab or space. Found from the text by default."`
	Decimal   string   `group:"Reading data:" placeholder:"MARK" help:"The decimal mark, . or , (found from the text by default)."`
	Header    string   `group:"Reading data:" placeholder:"yes|no" help:"Whether the first row holds names. Found from the rows by default."`
	Skip      int      `group:"Reading data:" placeholder:"N" help:"Lines to pass over first."`

	like   table.Reading // that of the fit for which the rows are read
	byName bool          // a model picks its columns by name, so a fault in another column does not matter
}

// options are the flags as the readers take them. Remarks go to standard error.
func (f dataFlags) options(c *console) table.Options {
	return table.Options{
		Columns: f.Columns, Labels: f.Text, Missing: f.Missing, Time: f.Time, Sequence: f.Sequence,
		Transpose: f.Transpose, Sheet: f.Sheet, Separator: f.Separator, Decimal: f.Decimal, Header: f.Header,
		Skip: f.Skip,
		Like: f.like, DeferFaults: f.byName, Notify: c.remark,
	}
}

// load reads a table, from standard input if the path is "-".
func (f dataFlags) load(c *console, path string) (*table.Table, error) {
	return parallel.Await(c.ctx, func() (*table.Table, error) { return table.Load(path, f.options(c)) })
}

// later returns the flags for a file that is to be read as an earlier one was.
func (f dataFlags) later(like table.Reading) dataFlags {
	f.like = like
	f.byName = true
	return f
}

// loadFor reads new rows for a fit.
func (f dataFlags) loadFor(c *console, path string, fit *vb.Fit) (*table.Table, error) {
	return f.later(fit.Reading()).load(c, path)
}

// repeated gathers the values of a flag that may be given several times. Each stays whole, commas and all.
type repeated []string

// Decode implements [kong.MapperValue].
func (r *repeated) Decode(ctx *kong.DecodeContext) error {
	var value string
	err := ctx.Scan.PopValueInto("string", &value)
	*r = append(*r, value)
	return err
}
