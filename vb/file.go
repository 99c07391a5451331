package vb

import (
	"archive/zip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"example.com/ensemble/internal/atomicfile"
	"example.com/ensemble/model/table"
)

// FormatVersion is the version of the files that [Fit.Save] writes.
const FormatVersion = 1

// A saved fit is a zip archive, whose checksums reveal damage: a JSON header, and raw little-endian arrays.
const headerEntry = "fit.json"

type header struct {
	Version int `json:"version"`
	*Fit
	Progress *state        `json:"progress"`
	Columns  []savedColumn `json:"columns"`
	Rate     float64       `json:"rate,omitempty"`
}

type savedColumn struct {
	Name string   `json:"name"`
	Text []string `json:"text,omitempty"`
}

// arrays names the fit's large arrays. The same walk writes and reads them.
func (f *Fit) arrays(doubles func(string, *[]float64), singles func(string, *[]float32)) {
	doubles("trace", &f.Trace)
	for i := range f.Data.Columns {
		if c := &f.Data.Columns[i]; c.Numeric() {
			doubles(fmt.Sprintf("data/%d", i), &c.Values)
		}
	}
	for i := range f.Posterior {
		doubles(fmt.Sprintf("mean/%d", i), &f.Posterior[i].Mean)
		doubles(fmt.Sprintf("precision/%d", i), &f.Posterior[i].Precision)
	}
	if h := f.progress.History; h != nil {
		doubles("history/damping", &f.progress.Damping)
		singles("history/s", &h.S)
		singles("history/y", &h.Y)
	}
}

// Save writes the fit to a file. An earlier file of that name is replaced only by a complete new one.
func (f *Fit) Save(path string) error { return atomicfile.Write(path, f.Write) }

// Write writes the fit as [Fit.Save] does.
func (f *Fit) Write(w io.Writer) error {
	head := header{Version: FormatVersion, Fit: f, Progress: &f.progress, Rate: f.Data.Rate}
	for _, c := range f.Data.Columns {
		head.Columns = append(head.Columns, savedColumn{c.Name, c.Text})
	}
	archive := zip.NewWriter(w)
	var err error
	add := func(name string, write func(io.Writer) error) {
		var entry io.Writer
		if err == nil {
			entry, err = archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		}
		if err == nil {
			err = write(entry)
		}
	}
	add(headerEntry, func(w io.Writer) error { return json.NewEncoder(w).Encode(head) })
	f.arrays(
		func(name string, a *[]float64) { add(name, func(w io.Writer) error { return writeArray(w, *a) }) },
		func(name string, a *[]float32) { add(name, func(w io.Writer) error { return writeArray(w, *a) }) },
	)
	return errors.Join(err, archive.Close())
}

// arrayChunk is the number of values that are converted at a time.
const arrayChunk = 1 << 14

func writeArray[T float32 | float64](w io.Writer, values []T) (err error) {
	var buffer []byte
	for chunk := range slices.Chunk(values, arrayChunk) {
		if buffer, err = binary.Append(buffer[:0], binary.LittleEndian, chunk); err != nil {
			return err
		}
		if _, err = w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}

// Open reads a saved fit.
func Open(path string) (*Fit, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f, err := Read(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Read reads a fit of the given number of bytes.
func Read(r io.ReaderAt, size int64) (*Fit, error) {
	damaged := func(err error) error { return fmt.Errorf("not a fit, or a damaged or cut-off one: %w", err) }
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damaged(err)
	}
	entries := entryReader{archive: archive, limit: size}
	text := readArray[byte](&entries, headerEntry)
	var version struct{ Version int }
	if entries.err == nil {
		entries.err = json.Unmarshal(text, &version)
	}
	if entries.err != nil {
		return nil, damaged(entries.err)
	}
	if version.Version != FormatVersion {
		return nil, fmt.Errorf("the fit has format version %d, and this program reads version %d: use a newer release", version.Version, FormatVersion)
	}
	f := &Fit{Data: &table.Table{}}
	head := header{Fit: f, Progress: &f.progress}
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, err
	}
	f.Data.Rate = head.Rate
	for _, c := range head.Columns {
		f.Data.Columns = append(f.Data.Columns, table.Column{Name: c.Name, Text: c.Text})
	}
	f.arrays(
		func(name string, a *[]float64) { *a = readArray[float64](&entries, name) },
		func(name string, a *[]float32) { *a = readArray[float32](&entries, name) },
	)
	if err := errors.Join(entries.err, f.check()); err != nil {
		return nil, damaged(err)
	}
	return f, nil
}

// check looks for what an edited header could make inconsistent, beyond what [Restore] finds.
func (f *Fit) check() error {
	p, h := f.progress, f.progress.History
	if f.Graph == nil || p.StageStart < 0 || p.StageStart > len(f.Trace) {
		return errors.New("its header is incomplete")
	}
	if slices.ContainsFunc(f.Data.Columns, func(c table.Column) bool { return c.Len() != f.Data.Rows() }) {
		return errors.New("its columns differ in length")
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

func readArray[T byte | float32 | float64](r *entryReader, name string) []T {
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
	values := make([]T, info.Size()/int64(binary.Size(T(0))))
	for chunk := range slices.Chunk(values, arrayChunk) {
		if r.err = binary.Read(entry, binary.LittleEndian, chunk); r.err != nil {
			return nil
		}
	}
	_, r.err = io.Copy(io.Discard, entry) // the checksum is tested at the end
	return values
}
