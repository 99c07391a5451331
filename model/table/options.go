package table

import (
	"fmt"

	"example.com/ensemble/internal/memory"
)

// Options say how to read a file. The zero value suits an ordinary one.
type Options struct {
	// Missing lists further spellings of a hole. A number matches by value, so "-200" also covers -200,0.
	Missing []string
	// Transpose reads a file that has one variable a row. Columns, Labels and Keep apply to the turned table.
	Transpose bool
	// Columns chooses numeric columns, in order: names, positions from 1 and ranges such as "2-9" or "2-".
	// A leading "-" or "!" leaves columns out, and an item may be a comma-separated list. Text columns stay as labels.
	Columns []string
	// Labels lists columns to read as text, in the same notation.
	Labels []string
	// Time names the time axis: one column, or a date and a time of day. "none" says that the rows have no times.
	// The notation is that of Columns. A column that Columns leaves out is kept as labels; otherwise its type stays.
	Time []string
	// Sequence names the column whose changes of value start a new sequence, in place of the one that a fit has. It is
	// read as text.
	Sequence string
	// Like is the reading of an earlier file, such as a fit's. Its spellings of a hole and its time axis apply unless
	// Missing or Time is set. Those of its labels that this file has are read as text, unless Columns names them.
	Like Reading
	// DeferFaults carries a column that mixes numbers and words as text, with a [Column.Fault], and does not refuse it.
	// Infinities stay among the values. It suits a file from which a model picks columns by name.
	DeferFaults bool
	// Separator is one character, "tab" or "space". By default it is found from the text.
	Separator string
	// Decimal is the decimal mark, "." or ",". By default it is found from the text.
	Decimal string
	// Header is "yes" or "no" to say whether the first row holds names. By default that is found from the rows.
	Header string
	// Skip is a number of lines to pass over before anything is read.
	Skip int
	// Sheet names the sheet of a workbook, the array of an .npz file, or a JSON array whose length is the row count.
	Sheet string
	// Keep, if set, chooses the rows to hold, counted from 0. It may be asked about a row twice, or past the end.
	// Every row is still checked, so column types and errors do not depend on it.
	Keep func(row int) bool
	// Notify, if set, receives one-line remarks, such as which columns are carried as labels.
	Notify func(string)
}

// Limits on input. A file beyond one is refused before the memory is allocated.
const (
	// MaxColumns is the most columns of a table, or of a file before it is transposed.
	MaxColumns = 1 << 20
	// MaxCellBytes is the longest text of one cell.
	MaxCellBytes = 1 << 20
	// MaxLineBytes is the longest line of delimited text.
	MaxLineBytes = 64 << 20
	// MaxCells is the most cells held, which as numbers take 16 GiB.
	MaxCells = 1 << 31
	// MaxPackedBytes is the most text held as labels, and the most that is unpacked or buffered of a format
	// other than delimited text.
	MaxPackedBytes = 4 << 30
)

func (o Options) notify(format string, args ...any) {
	if o.Notify != nil {
		o.Notify(fmt.Sprintf(format, args...))
	}
}

func (o Options) check() error {
	switch {
	case o.Decimal != "" && o.Decimal != "." && o.Decimal != ",":
		return fmt.Errorf(`--decimal is %q, but must be "." or ","`, o.Decimal)
	case o.Header != "" && o.Header != "yes" && o.Header != "no":
		return fmt.Errorf("--header is %q, but must be yes or no", o.Header)
	case o.Separator != "" && o.separator() == 0:
		return fmt.Errorf("--separator is %q, but must be one character, tab or space", o.Separator)
	}
	return nil
}

func (o Options) separator() byte {
	switch {
	case o.Separator == "tab" || o.Separator == `\t`:
		return '\t'
	case o.Separator == "space":
		return ' '
	case len(o.Separator) == 1 && o.Separator != `"`:
		return o.Separator[0]
	}
	return 0
}

// checkSize refuses a table beyond the limits or the machine's memory.
func checkSize(rows, columns int) error {
	if err := checkLimits(rows, columns); err != nil {
		return err
	}
	if err := memory.Check(8 * float64(rows) * float64(columns)); err != nil {
		return fmt.Errorf("a table of %d rows of %d columns %w", rows, columns, err)
	}
	return nil
}

func checkLimits(rows, columns int) error {
	switch {
	case rows < 0 || columns < 0:
		return fmt.Errorf("%d rows of %d columns is not a size", rows, columns)
	case columns > MaxColumns:
		return fmt.Errorf("%d columns are more than the limit of %d", columns, MaxColumns)
	case rows > MaxCells/max(columns, 1):
		return fmt.Errorf("%d rows of %d columns are more than the limit of %d cells (16 GiB)", rows, columns, MaxCells)
	}
	return nil
}

// forFile makes remarks start with the file's name, and inherits the spellings of a hole.
func (o Options) forFile(name string) Options {
	if o.Missing == nil {
		o.Missing = o.Like.Missing
	}
	if notify := o.Notify; notify != nil {
		o.Notify = func(remark string) { notify(name + ": " + remark) }
	}
	return o
}
