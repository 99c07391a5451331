package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Format tags of a WAV file.
const (
	wavInteger    = 1
	wavFloat      = 3
	wavExtensible = 0xFFFE
)

// wavFormat is the start of the "fmt " chunk.
type wavFormat struct {
	Tag, Channels        uint16
	Rate, BytesPerSecond uint32
	FrameBytes, Bits     uint16
}

// readWAV gives one column a channel, with integers scaled to [-1, 1).
func readWAV(file *io.SectionReader, o Options) (*Table, error) {
	var f wavFormat
	for at := int64(12); ; {
		head, err := readAt(file, at, 8)
		if err != nil {
			return nil, fmt.Errorf("%w: it has no sound data", err)
		}
		at += 8
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		switch string(head[:4]) {
		case "fmt ":
			body, err := readAt(file, at, min(size, 40))
			if err == nil {
				_, err = binary.Decode(body, binary.LittleEndian, &f)
			}
			if err != nil {
				return nil, errCutShort
			}
			if f.Tag == wavExtensible && len(body) == 40 {
				f.Tag = binary.LittleEndian.Uint16(body[24:]) // the start of the sub-format's GUID
			}
		case "data":
			left := file.Size() - at
			if size == 0 || size > left && size >= 0x7FFF0000 { // written to a pipe, before the length was known
				size = left
			}
			return f.read(io.NewSectionReader(file, at, left), size, o)
		}
		at += size + size%2
	}
}

func (f wavFormat) read(data *io.SectionReader, size int64, o Options) (*Table, error) {
	if f.Channels == 0 || f.FrameBytes == 0 || f.FrameBytes%f.Channels != 0 {
		return nil, fmt.Errorf("%w: it has %d channels in frames of %d bytes", errCutShort, f.Channels, f.FrameBytes)
	}
	s := sampleType{kind: 'i', size: int(f.FrameBytes / f.Channels)}
	zero, scale := 0.0, math.Ldexp(1, 1-8*s.size)
	if f.Tag == wavFloat {
		s.kind, scale = 'f', 1
	} else if s.size == 1 {
		s.kind, zero = 'u', 128
	}
	if f.Tag != wavInteger && f.Tag != wavFloat || !s.valid() {
		return nil, fmt.Errorf("WAV format %d with %d bits is not read; save it as integer or float PCM", f.Tag, f.Bits)
	}
	columns, err := readColumns(data, data.Size(), int(size/int64(f.FrameBytes)), int(f.Channels), s, false)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		for i, v := range c.Values {
			c.Values[i] = (v - zero) * scale
		}
	}
	return finish(&Table{Columns: columns, Rate: float64(f.Rate)}, false, o)
}

// writeWAV writes the numeric columns as channels of 32-bit floats at t.Rate, with holes silent.
// If a value lies outside [-1, 1], where players clip, all are divided by the largest magnitude.
func writeWAV(w io.Writer, t *Table) error {
	columns := numericColumns(t.Columns)
	size := 4 * len(columns) * t.Rows()
	switch {
	case !(t.Rate >= 0.5 && t.Rate*4*float64(len(columns)) < math.MaxUint32):
		return errors.New("a WAV file needs a sampling rate, and the data have no usable one")
	case len(columns) == 0 || len(columns) > math.MaxUint16/4 || size > math.MaxUint32-50:
		return fmt.Errorf("%d channels of %d samples do not fit a WAV file", len(columns), t.Rows())
	}
	peak := 1.0
	for _, c := range columns {
		for _, v := range c.Values {
			if math.Abs(v) > peak {
				peak = math.Abs(v)
			}
		}
	}
	rate, frame, le := uint32(math.Round(t.Rate)), uint16(4*len(columns)), binary.LittleEndian
	head := le.AppendUint32([]byte("RIFF"), uint32(50+size))
	head, _ = binary.Append(append(head, "WAVEfmt \x12\x00\x00\x00"...), le, wavFormat{wavFloat, frame / 4, rate, rate * uint32(frame), frame, 32})
	head = le.AppendUint32(append(head, "\x00\x00fact\x04\x00\x00\x00"...), uint32(t.Rows()))
	out := bufio.NewWriter(w)
	_, _ = out.Write(le.AppendUint32(append(head, "data"...), uint32(size)))
	for i := range t.Rows() {
		row := out.AvailableBuffer()
		for _, c := range columns {
			var sample float32
			if v := c.Values[i] / peak; !math.IsNaN(v) {
				sample = float32(v)
			}
			row = le.AppendUint32(row, math.Float32bits(sample))
		}
		_, _ = out.Write(row) // Flush reports the first error
	}
	return out.Flush()
}
