package table

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"os"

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
	t, err := read(r, o.prefixed(name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func read(r io.Reader, o Options) (*Table, error) {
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
	//FORMATS
	return readText(decodeText(source), size, o)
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
