package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// An EDF header has a block of 256 ASCII bytes, then one for each signal, stored field by field.
const edfBlock = 256

type edfSignal struct {
	name         string
	gain, offset float64 // physical = gain digital + offset
	samples      int     // in each record
	start        int     // its first byte in a record
}

func edfNumber(field []byte) float64 {
	value, ok := parseDecimal(bytes.ReplaceAll(bytes.Trim(field, " \x00"), []byte(","), []byte(".")), '.')
	if !ok {
		return math.NaN()
	}
	return value
}

// isEDF checks the header's length too, since text may start with "0" and spaces.
func isEDF(head []byte) bool {
	return len(head) >= edfBlock && string(head[:8]) == "0       " && !bytes.ContainsAny(head[:edfBlock], "\r\n") &&
		edfNumber(head[252:256]) >= 1 && edfNumber(head[184:192]) == edfBlock*(edfNumber(head[252:256])+1)
}

// edfLayout says where things lie, in bytes.
type edfLayout struct {
	signals     []edfSignal // other than annotations
	start       int64       // of the first record
	recordBytes int64
	stamp       int64 // the place in a record of the time that EDF+ gives it, or -1
}

func readEDFLayout(file *io.SectionReader, count int) (edfLayout, error) {
	l := edfLayout{start: int64(count+1) * edfBlock, stamp: -1}
	fields, err := readAt(file, edfBlock, int64(count)*edfBlock)
	if err != nil {
		return l, err
	}
	for j := range count {
		field := func(offset int) float64 { return edfNumber(fields[offset*count+8*j:][:8]) }
		low, high, digitalLow, digitalHigh, samples := field(104), field(112), field(120), field(128), field(216)
		s := edfSignal{name: string(trim(fields[16*j:][:16])), gain: (high - low) / (digitalHigh - digitalLow), start: int(l.recordBytes)}
		if !(samples >= 1 && samples < 1e8) {
			return l, fmt.Errorf("%w: signal %q has no count of samples", errCutShort, s.name)
		}
		s.samples, s.offset = int(samples), low-s.gain*digitalLow
		if l.recordBytes += 2 * int64(s.samples); s.name == "EDF Annotations" {
			if l.stamp < 0 {
				l.stamp = int64(s.start)
			}
			continue
		}
		if math.IsNaN(s.offset) || math.IsInf(s.gain, 0) {
			return l, fmt.Errorf("%w: signal %q has no valid range", errCutShort, s.name)
		}
		l.signals = append(l.signals, s)
	}
	return l, nil
}

func (l edfLayout) records(file *io.SectionReader) int {
	return int((file.Size() - l.start) / l.recordBytes)
}

// aligned checks that each record's annotations are empty or start with a signed time.
func (l edfLayout) aligned(file *io.SectionReader, records int) bool {
	for r := 0; r < records && l.stamp >= 0; r++ {
		b, err := readAt(file, l.start+int64(r)*l.recordBytes+l.stamp, 2)
		if err != nil || string(b) != "\x00\x00" && (b[0] != '+' && b[0] != '-' || !hasDigit(b[1:])) {
			return false
		}
	}
	return true
}

// realign undoes a transfer in text mode, which puts a CR before each LF and so shifts every later sample.
// The result counts only if every record's time is back in its place.
func (l edfLayout) realign(file *io.SectionReader) (*io.SectionReader, error) {
	content, err := readAt(file, 0, file.Size())
	if err != nil {
		return nil, err
	}
	mended := sectionOf(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
	if records := l.records(mended); records < 1 || !l.aligned(mended, records) {
		return nil, fmt.Errorf("%w: its records do not start where its header says", errCutShort)
	}
	return mended, nil
}

// readEDF gives the signals in physical units, at the rate of the fastest that is chosen.
func readEDF(file *io.SectionReader, o Options) (*Table, error) {
	head, err := readAt(file, 0, edfBlock)
	if err != nil {
		return nil, err
	}
	l, err := readEDFLayout(file, int(min(edfNumber(head[252:256]), 9999)))
	if err != nil {
		return nil, err
	}
	signals, records := l.signals, l.records(file)
	if declared := edfNumber(head[236:244]); declared > float64(records) {
		return nil, fmt.Errorf("%w: it holds %d of %g records", errCutShort, records, declared)
	} else if declared > 0 { // -1 stands for a recording that was never closed
		records = int(declared)
	}
	if !l.aligned(file, records) {
		if file, err = l.realign(file); err != nil {
			return nil, err
		}
		o.notify("a transfer as text had turned LF bytes into CR LF, which is undone; %d of %d records are lost and read as holes",
			max(0, records-l.records(file)), records)
	}
	t := &Table{Columns: make([]Column, len(signals))}
	for j, s := range signals {
		t.Columns[j].Name = s.name
	}
	choice, err := selectForReading(distinctNames(namesOf(t.Columns), Options{}), o)
	if err != nil {
		return nil, err
	}
	used, fastest := choice.chosenOrder(t.Columns), 0
	for _, j := range used {
		fastest = max(fastest, signals[j].samples)
	}
	if err := checkSize(records*fastest, len(used)); err != nil {
		return nil, err
	}
	var slower []string
	for _, j := range used {
		if t.Columns[j].Values = slices.Repeat([]float64{math.NaN()}, records*fastest); signals[j].samples < fastest {
			slower = append(slower, signals[j].name)
		}
	}
	for r := range min(records, l.records(file)) {
		data, err := readAt(file, l.start+int64(r)*l.recordBytes, l.recordBytes)
		if err != nil {
			return nil, err
		}
		for _, j := range used {
			s, values := signals[j], t.Columns[j].Values[r*fastest:]
			for i := range s.samples {
				values[i*fastest/s.samples] = s.gain*float64(int16(binary.LittleEndian.Uint16(data[s.start+2*i:]))) + s.offset
			}
		}
	}
	if slower != nil {
		o.notify("slower signals have holes between their samples: %s", listNames(slower))
	}
	if strings.HasPrefix(string(head[192:]), "EDF+D") {
		o.notify("the recording may have interruptions; its records are joined end to end")
	}
	if seconds := edfNumber(head[244:252]); seconds > 0 {
		t.Rate = float64(fastest) / seconds
	}
	t.FileRows = records * fastest
	return finish(t, true, o)
}
