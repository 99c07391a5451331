package table

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"

	"example.com/ensemble/model/frame"
)

// An EDF header has a block of 256 ASCII bytes, then one for each signal, stored field by field.
const edfBlock = 256

// bdfMagic starts BioSemi's variant, whose samples have three bytes and not two.
const bdfMagic = "\xffBIOSEMI"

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
	return len(head) >= edfBlock && (string(head[:8]) == "0       " || string(head[:8]) == bdfMagic) &&
		!bytes.ContainsAny(head[:edfBlock], "\r\n") &&
		edfNumber(head[252:256]) >= 1 && edfNumber(head[184:192]) == edfBlock*(edfNumber(head[252:256])+1)
}

// edfLayout says where things lie, in bytes.
type edfLayout struct {
	signals     []edfSignal // other than annotations
	start       int64       // of the first record
	recordBytes int64
	stamp       int64 // the place in a record of the time that EDF+ gives it, or -1
}

func readEDFLayout(file *io.SectionReader, count, sampleBytes int) (edfLayout, error) {
	l := edfLayout{start: int64(count+1) * edfBlock, stamp: -1}
	fields, err := readAt(file, edfBlock, int64(count)*edfBlock)
	if err != nil {
		return l, err
	}
	for j := range count {
		field := func(offset int) float64 { return edfNumber(fields[offset*count+8*j:][:8]) }
		low, high := field(104), field(112)
		digitalLow, digitalHigh := field(120), field(128)
		samples := field(216)
		s := edfSignal{name: string(asUTF8(trim(fields[16*j:][:16]))), start: int(l.recordBytes)}
		s.gain = (high - low) / (digitalHigh - digitalLow)
		if !(samples >= 1 && samples < 1e8) {
			return l, fmt.Errorf("%w: signal %q has no count of samples", errCutShort, s.name)
		}
		s.samples = int(samples)
		s.offset = low - s.gain*digitalLow
		l.recordBytes += int64(sampleBytes * s.samples)
		if s.name == "EDF Annotations" || s.name == "BDF Annotations" {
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

// countRecords checks the file against its header. A declared count of -1 stands for a recording that was never closed.
func (l edfLayout) countRecords(file *io.SectionReader, declared float64) (int, error) {
	records := int((file.Size() - l.start) / l.recordBytes)
	surplus := float64(file.Size()-l.start) - declared*float64(l.recordBytes)
	switch {
	case declared > float64(records):
		return 0, fmt.Errorf("%w: it holds %d of %g records", errCutShort, records, declared)
	case declared > 0 && surplus > 0:
		return 0, fmt.Errorf("%w: it is %.0f bytes longer than its header says", errCutShort, surplus)
	case !l.aligned(file, records):
		return 0, fmt.Errorf("%w: its records do not start where its header says, as after a transfer in text mode; "+
			"fetch it again as a binary file", errCutShort)
	}
	return records, nil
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

// readEDF gives the signals in physical units, at the rate of the fastest that is chosen.
func readEDF(file *io.SectionReader, o Options) (*Table, error) {
	head, err := readAt(file, 0, edfBlock)
	if err != nil {
		return nil, err
	}
	sample := sampleType{kind: 'i', size: 2}
	if string(head[:8]) == bdfMagic {
		sample.size = 3
	}
	l, err := readEDFLayout(file, int(min(edfNumber(head[252:256]), 9999)), sample.size)
	if err != nil {
		return nil, err
	}
	records, err := l.countRecords(file, edfNumber(head[236:244]))
	if err != nil {
		return nil, err
	}
	signals := l.signals
	t := &Table{Columns: make([]Column, len(signals))}
	for j, s := range signals {
		t.Columns[j].Name = s.name
	}
	choice, err := selectForReading(distinctNames(t.Names(), Options{}), o)
	if err != nil {
		return nil, err
	}
	used := choice.chosenOrder(t.Columns)
	fastest := 0
	for _, j := range used {
		fastest = max(fastest, signals[j].samples)
	}
	if err := checkSize(records*fastest, len(used)); err != nil {
		return nil, err
	}
	var slower []string
	for _, j := range used {
		t.Columns[j].Values = slices.Repeat([]float64{math.NaN()}, records*fastest)
		if signals[j].samples < fastest {
			slower = append(slower, signals[j].name)
		}
	}
	for r := range records {
		data, err := readAt(file, l.start+int64(r)*l.recordBytes, l.recordBytes)
		if err != nil {
			return nil, err
		}
		for _, j := range used {
			s, values := signals[j], t.Columns[j].Values[r*fastest:]
			for i := range s.samples {
				values[i*fastest/s.samples] = s.gain*sample.decode(data[s.start+sample.size*i:]) + s.offset
			}
		}
	}
	if slower != nil {
		o.notify("slower signals have holes between their samples: %s", frame.ListNames(slower))
	}
	if string(head[193:197]) == "DF+D" {
		o.notify("the recording may have interruptions; its records are joined end to end")
	}
	if seconds := edfNumber(head[244:252]); seconds > 0 {
		t.Rate = float64(fastest) / seconds
	}
	t.FileRows = records * fastest
	return finish(t, true, o)
}
