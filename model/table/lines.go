package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// asUTF8 takes text that is not UTF-8 for Windows-1252. It is applied line by line, since the first accent may come
// anywhere in a file, and a live stream cannot be searched for it.
func asUTF8(text []byte) []byte {
	if !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a character
	}
	return text
}

// lineReader yields lines ended by LF, CRLF or CR, and never waits for input beyond the end of a line.
type lineReader struct {
	source  io.Reader
	buffer  []byte
	unread  []byte
	err     error
	afterCR bool
	noLF    int      // so many leading bytes of unread are known to hold no LF
	replay  [][]byte // lines handed back, which come first
	number  int      // of the line last returned
}

// next returns a line that is valid until the following call.
func (r *lineReader) next() ([]byte, error) {
	if len(r.replay) > 0 {
		line := r.replay[0]
		r.replay = r.replay[1:]
		r.number++
		return line, nil
	}
	if r.afterCR {
		r.afterCR = false
		if r.holds(0, '\n') {
			r.advance(1)
		} else if r.holds(0, '\r') && r.holds(1, '\n') { // CR CR LF is a CRLF translated twice
			r.advance(2)
		}
	}
	for searched := 0; ; {
		if lf := bytes.IndexByte(r.unread[r.noLF:], '\n'); lf >= 0 {
			r.noLF += lf
		} else {
			r.noLF = len(r.unread)
		}
		end := r.noLF
		if cr := bytes.IndexByte(r.unread[searched:end], '\r'); cr >= 0 {
			end = searched + cr
			r.afterCR = true
		}
		if end > MaxLineBytes {
			return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", r.number+1, MaxLineBytes>>20)
		}
		if end < len(r.unread) || end > 0 && errors.Is(r.err, io.EOF) {
			line := r.unread[:end]
			r.advance(min(end+1, len(r.unread)))
			r.number++
			return asUTF8(line), nil
		}
		if r.err != nil {
			return nil, r.err
		}
		searched = end
		r.fill()
	}
}

// ready reports whether another line has already arrived.
func (r *lineReader) ready() bool {
	return len(r.replay) > 0 || bytes.ContainsAny(bytes.TrimLeft(r.unread, "\r\n"), "\r\n")
}

func (r *lineReader) advance(n int) {
	r.unread = r.unread[n:]
	r.noLF = max(r.noLF-n, 0)
}

func (r *lineReader) holds(i int, b byte) bool {
	for len(r.unread) <= i && r.err == nil {
		r.fill()
	}
	return i < len(r.unread) && r.unread[i] == b
}

func (r *lineReader) fill() {
	held := len(r.unread)
	if held == cap(r.unread) {
		if 2*held >= len(r.buffer) {
			r.buffer = make([]byte, max(64<<10, 2*len(r.buffer)))
		}
		r.unread = r.buffer[:copy(r.buffer, r.unread)]
	}
	var n int
	n, r.err = r.source.Read(r.unread[held:cap(r.unread)])
	r.unread = r.unread[:held+n]
}
