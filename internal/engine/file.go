package engine

import (
	"archive/zip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"example.com/ensemble/internal/atomicfile"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
)

// FormatVersion is the version of the files that [Snapshot.Save] writes.
const FormatVersion = 2

// A saved fit is a zip archive, whose checksums reveal damage: a JSON header, and raw little-endian arrays.
const headerEntry = "fit.json"

type header struct {
	Version int `json:"version"`
	*Snapshot
	Progress *state        `json:"progress"`
	Columns  []savedColumn `json:"columns"`
	Rate     float64       `json:"rate,omitempty"`
	Reading  table.Reading `json:"reading"`
	Timing   *frame.Timing `json:"timing,omitempty"`
}

type savedColumn struct {
	Name string   `json:"name"`
	Text []string `json:"text,omitempty"`
	// Spellings are the cells of a numeric column of groups, if its values alone do not give them: 01 is not 1.
	Spellings []string `json:"spellings,omitempty"`
}

// savedColumns describes the data's columns, and holds their text.
func (f *Snapshot) savedColumns() (columns []savedColumn) {
	grouping := map[string]bool{f.Graph.Sequence: true}
	for _, v := range f.Graph.Vars() {
		if v.Levels != nil {
			grouping[v.Columns[0]] = true
		}
	}
	for _, c := range f.Data.Columns {
		saved := savedColumn{Name: c.Name}
		if !c.Numeric() {
			frame.Funnel(f.Data, c.Text, func(labels []string) { saved.Text = append(saved.Text, labels...) })
		} else if grouping[c.Name] {
			cells := c.AsLabels().Text
			if f.Data.Anywhere(!slices.Equal(cells, table.Column{Values: c.Values}.AsLabels().Text)) {
				frame.Funnel(f.Data, cells, func(labels []string) {
					saved.Spellings = append(saved.Spellings, labels...)
				})
			}
		}
		columns = append(columns, saved)
	}
	return columns
}

// arrays names the fit's large arrays, and says of each whether it runs over the rows. The same walk writes and reads
// them.
func (f *Snapshot) arrays(doubles func(name string, byRow bool, values *[]float64), singles func(string, *[]float32)) {
	doubles("trace", false, &f.Trace)
	for i := range f.Data.Columns {
		if c := &f.Data.Columns[i]; c.Numeric() {
			doubles(fmt.Sprintf("data/%d", i), true, &c.Values)
		}
	}
	if timing := f.Data.Timing; timing != nil {
		rows := converted[float64](timing.FileRows)
		doubles("fileRows", true, &rows)
		if timing.FileRows == nil {
			timing.FileRows = converted[int](rows)
		}
	}
	for i := range f.Posterior {
		b := &f.Posterior[i]
		doubles(fmt.Sprintf("mean/%d", i), b.PerRow, &b.Mean)
		doubles(fmt.Sprintf("precision/%d", i), b.PerRow && !b.Shared, &b.Precision)
	}
	if h := f.progress.History; h != nil {
		doubles("history/damping", false, &f.progress.Damping)
		singles("history/s", &h.S)
		singles("history/y", &h.Y)
	}
}

func converted[To, From int | float64](values []From) []To {
	result := make([]To, len(values))
	for i, x := range values {
		result[i] = To(x)
	}
	return result
}

// Save writes the fit to a file. An earlier file of that name is replaced only by a complete new one.
//
// If the fit is a shard, all its processes must call Save. Rank 0 then writes the whole fit, taking the others' rows
// a stretch at a time. It leaves out the optimiser's history, which is tied to the number of processes.
func (f *Snapshot) Save(path string) error {
	peers, written := f.Data.Peers(), false
	var err error
	if peers.Rank() == 0 {
		err = atomicfile.Write(path, func(w io.Writer) error {
			written = true
			return f.Write(w)
		})
	}
	if !written && peers.Size() > 1 {
		err = errors.Join(err, f.Write(io.Discard))
	}
	return agreed(peers, err)
}

// Write writes the fit as [Snapshot.Save] does. Of a shard's processes, only rank 0 writes anything that can be read.
func (f *Snapshot) Write(w io.Writer) error {
	if f.Data.Shard != nil {
		f = new(*f)
		f.progress.History = nil
	}
	head := header{
		Version: FormatVersion, Snapshot: f, Progress: &f.progress,
		Columns: f.savedColumns(), Rate: f.Data.Rate, Reading: f.Data.Reading, Timing: f.Data.Timing,
	}
	entries := entryWriter{archive: zip.NewWriter(w)}
	if entries.begin(headerEntry); entries.err == nil {
		entries.err = json.NewEncoder(entries.entry).Encode(head)
	}
	f.arrays(func(name string, byRow bool, a *[]float64) {
		if entries.begin(name); byRow {
			frame.Funnel(f.Data, *a, func(values []float64) { writeArray(&entries, values) })
		} else {
			writeArray(&entries, *a)
		}
	}, func(name string, a *[]float32) {
		entries.begin(name)
		writeArray(&entries, *a)
	})
	return errors.Join(entries.err, entries.archive.Close())
}

// entryWriter writes entries until the first error.
type entryWriter struct {
	archive *zip.Writer
	entry   io.Writer
	buffer  []byte
	err     error
}

func (w *entryWriter) begin(name string) {
	if w.err == nil {
		w.entry, w.err = w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	}
}

// arrayChunk is the number of values that are converted at a time.
const arrayChunk = 1 << 14

func writeArray[T float32 | float64](w *entryWriter, values []T) {
	for chunk := range slices.Chunk(values, arrayChunk) {
		if w.err == nil {
			w.buffer, w.err = binary.Append(w.buffer[:0], binary.LittleEndian, chunk)
		}
		if w.err == nil {
			_, w.err = w.entry.Write(w.buffer)
		}
	}
}

// Open reads a saved fit, and keeps only a shard's rows of it. If the shard is nil, or is that of a table of
// another length, it keeps all.
func Open(path string, shard *frame.Shard) (*Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f, err := read(file, info.Size(), shard)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Read reads a fit of the given number of bytes.
func Read(r io.ReaderAt, size int64) (*Snapshot, error) { return read(r, size, nil) }

func damaged(err error) error { return fmt.Errorf("not a fit, or a damaged or cut-off one: %w", err) }

// readHeader reads a header of any format so far, and brings it up to the present one.
func readHeader(entries *entryReader) (header, error) {
	text := readArray[byte](entries, headerEntry, nil)
	var version struct{ Version int }
	if entries.err == nil {
		entries.err = json.Unmarshal(text, &version)
	}
	if entries.err != nil {
		return header{}, damaged(entries.err)
	}
	if version.Version < 1 || version.Version > FormatVersion {
		return header{}, fmt.Errorf("the fit has format version %d, and this program reads up to version %d: use a newer release",
			version.Version, FormatVersion)
	}
	f := &Snapshot{}
	head := header{Snapshot: f, Progress: &f.progress}
	err := json.Unmarshal(text, &head)
	if head.Version == 1 { // which kept no reading, and did not tell a checkpoint from a fit that had run out of sweeps
		f.Interrupted = !f.Converged
	}
	return head, err
}

func read(r io.ReaderAt, size int64, shard *frame.Shard) (*Snapshot, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damaged(err)
	}
	entries := entryReader{archive: archive, limit: size}
	head, err := readHeader(&entries)
	if err != nil {
		return nil, err
	}
	f := head.Snapshot
	f.Data = &table.Table{Rate: head.Rate, Reading: head.Reading, Timing: head.Timing}
	for _, c := range head.Columns {
		f.Data.Columns = append(f.Data.Columns, table.Column{Name: c.Name, Text: c.Text})
	}
	if shard != nil && savedRows(archive, head.Columns) == shard.AllRows {
		f.narrow(shard)
	}
	f.arrays(func(name string, byRow bool, a *[]float64) {
		if byRow {
			*a = readArray[float64](&entries, name, f.Data.Shard)
		} else {
			*a = readArray[float64](&entries, name, nil)
		}
	}, func(name string, a *[]float32) { *a = readArray[float32](&entries, name, nil) })
	if err := errors.Join(entries.err, f.check()); err != nil {
		return nil, damaged(err)
	}
	for j, c := range head.Columns {
		if len(c.Spellings) == f.Data.AllRows() {
			spellings := make([]string, f.Data.Rows())
			for row := range spellings {
				spellings[row] = c.Spellings[f.Data.Place(row)]
			}
			f.Data.Columns[j] = f.Data.Columns[j].Spelled(spellings)
		}
	}
	return f, nil
}

// savedRows is the length of a saved fit's first column.
func savedRows(archive *zip.Reader, columns []savedColumn) int {
	if info, err := fs.Stat(archive, "data/0"); err == nil {
		return int(info.Size() / 8)
	}
	if len(columns) == 0 {
		return 0
	}
	return len(columns[0].Text)
}

// narrow makes a fit whose arrays are still to be read a shard. What is tied to all the rows is found again.
func (f *Snapshot) narrow(shard *frame.Shard) {
	f.Data.Shard, f.progress.History, f.Response = shard, nil, nil
	for i, c := range f.Data.Columns {
		if len(c.Text) == shard.AllRows {
			f.Data.Columns[i] = (&table.Table{Columns: []table.Column{c}}).Take(shard.Places).Columns[0]
		}
	}
}

// check looks for what an edited header could make inconsistent, beyond what [Restore] finds.
func (f *Snapshot) check() error {
	p, h := f.progress, f.progress.History
	if f.Graph == nil || p.StageStart < 0 || p.StageStart > len(f.Trace) {
		return errors.New("its header is incomplete")
	}
	if slices.ContainsFunc(f.Data.Columns, func(c table.Column) bool { return c.Len() != f.Data.Rows() }) {
		return errors.New("its columns differ in length")
	}
	if t := f.Data.Timing; t != nil {
		outside := func(row int) bool { return row < frame.MissingStep || row >= t.AllFileRows }
		sound := t.Step > 0 && len(t.Columns) > 0 && t.AllFileRows <= table.MaxCells && len(t.FileRows) == f.Data.Rows()
		if !sound || slices.ContainsFunc(t.FileRows, outside) {
			return errors.New("its time axis is inconsistent")
		}
	}
	if h == nil {
		return nil
	}
	outside := func(slot int) bool { return slot < 0 || slot >= h.Used }
	if h.Used > h.Slots || len(h.Order) >= h.Used || outside(h.Spare) || slices.ContainsFunc(h.Order, outside) {
		return errors.New("its optimiser's history is inconsistent")
	}
	return nil
}

// entryReader reads entries until the first error.
type entryReader struct {
	archive *zip.Reader
	limit   int64 // entries are stored as they are, so together they are no larger than the file
	err     error
}

// readArray reads an entry, or a shard's rows of it.
func readArray[T byte | float32 | float64](r *entryReader, name string, shard *frame.Shard) []T {
	if r.err != nil {
		return nil
	}
	entry, err := r.archive.Open(name)
	if r.err = err; err != nil {
		return nil
	}
	defer entry.Close()
	info, err := entry.Stat()
	if r.err = err; err != nil {
		return nil
	}
	if r.limit -= info.Size(); r.limit < 0 || info.Size() < 0 {
		r.err = fmt.Errorf("%s is larger than the file", name)
		return nil
	}
	count := int(info.Size()) / binary.Size(T(0))
	var values []T
	if shard == nil {
		values = make([]T, count)
		r.err = fill(entry, values)
	} else {
		values, r.err = readRows[T](entry, count/shard.AllRows, shard)
	}
	if r.err != nil {
		return nil
	}
	_, r.err = io.Copy(io.Discard, entry) // the checksum is tested at the end
	return values
}

func fill[T byte | float32 | float64](r io.Reader, values []T) error {
	for chunk := range slices.Chunk(values, arrayChunk) {
		if err := binary.Read(r, binary.LittleEndian, chunk); err != nil {
			return err
		}
	}
	return nil
}

// readRows reads all rows of the given width, a stretch at a time, and keeps the shard's.
func readRows[T byte | float32 | float64](r io.Reader, width int, shard *frame.Shard) ([]T, error) {
	rows, places := arrayChunk/(width+1)+1, shard.Places
	kept, stretch := make([]T, 0, len(places)*width), make([]T, rows*width)
	for from := 0; from < shard.AllRows; from += rows {
		if err := fill(r, stretch[:min(rows, shard.AllRows-from)*width]); err != nil {
			return nil, err
		}
		for ; len(places) > 0 && places[0] < from+rows; places = places[1:] {
			kept = append(kept, stretch[(places[0]-from)*width:][:width]...)
		}
	}
	return kept, nil
}

// SavedInterrupted reports whether a file holds a fit that is marked as interrupted. It reads only the header.
func SavedInterrupted(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	head, err := readHeader(&entryReader{archive: &archive.Reader, limit: math.MaxInt64})
	return err == nil && head.Interrupted
}
