package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads the table in a file, or on standard input if path is "-". The format is found from the content.
func Load(path string, o Options) (*Table, error) {
	if path == "-" {
		return Read(os.Stdin, "standard input", o)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, path, o)
}

// Read reads a table in any of the formats that Load knows; name is for messages.
func Read(r io.Reader, name string, o Options) (*Table, error) {
	t, err := read(r, o.forFile(name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	nameFaults(t.Columns, name)
	return t, nil
}

// nameFaults starts the deferred errors with the file's name, as the others do.
func nameFaults(columns []Column, name string) {
	for j, c := range columns {
		if c.Fault != nil {
			columns[j].Fault = fmt.Errorf("%s: %w", name, c.Fault)
		}
	}
}

func read(r io.Reader, o Options) (t *Table, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	whole := section(r)
	source, packed, err := unzip(bufio.NewReader(r))
	if err != nil {
		return nil, err
	}
	var size int64
	if packed {
		whole = nil
	} else if whole != nil {
		size = whole.Size()
	}
	head, _ := source.Peek(edfBlock)
	readWhole := binaryFormat(head)
	if readWhole == nil {
		text := decodeText(source)
		head, _ = text.Peek(edfBlock)
		if isJSON(head) {
			return readJSON(text, o)
		}
		return readText(text, size, o)
	}
	if whole == nil {
		content, err := slurp(source)
		if err != nil {
			return nil, err
		}
		whole = sectionOf(content)
	}
	defer func() { // the libraries for workbooks, Parquet and NumPy panic on some damaged files
		if cause := recover(); cause != nil {
			t, err = nil, fmt.Errorf("%w: %v", errCutShort, cause)
		}
	}()
	return readWhole(whole, o)
}

// binaryFormat returns the reader for a file with this start, or nil for text.
func binaryFormat(head []byte) func(*io.SectionReader, Options) (*Table, error) {
	switch text := string(head); {
	case strings.HasPrefix(text, npyMagic):
		return func(file *io.SectionReader, o Options) (*Table, error) { return readNPYTable(file, file.Size(), o) }
	case strings.HasPrefix(text, "PK\x03\x04"):
		return readArchive
	case strings.HasPrefix(text, "PAR1\x15"): // the first byte of any Thrift header tells it from a column named PAR1
		return readParquet
	case len(text) > 12 && text[:4] == "RIFF" && text[8:12] == "WAVE":
		return readWAV
	case isEDF(head):
		return readEDF
	case strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return func(*io.SectionReader, Options) (*Table, error) {
			return nil, errors.New("this is an .xls workbook or one with a password; save it as plain .xlsx or CSV")
		}
	}
	return nil
}

// section returns what is left of r for random access, if r allows that.
func section(r io.Reader) *io.SectionReader {
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, at, info.Size()-at)
}

func sectionOf(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// startsWith looks ahead no further than the input matches, so that a short line on a live pipe is not held up.
func startsWith(r *bufio.Reader, magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := r.Peek(n); string(head) != magic[:n] {
			return false
		}
	}
	return true
}

func unzip(r *bufio.Reader) (source *bufio.Reader, packed bool, err error) {
	if !startsWith(r, "\x1f\x8b") {
		return r, false, nil
	}
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, true, fmt.Errorf("the gzip data are damaged: %w", err)
	}
	return bufio.NewReader(unpacked), true, nil
}

// decodeText honours a byte-order mark. Text without one is passed on as it is, which saves a copy.
func decodeText(r *bufio.Reader) *bufio.Reader {
	if startsWith(r, "\xef") || startsWith(r, "\xff") || startsWith(r, "\xfe") {
		return bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	}
	return r
}
