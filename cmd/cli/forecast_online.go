package cli

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// mostAtOnce bounds the waiting rows that are taken together, which share the work of setting up.
const mostAtOnce = 1024

// online reads delimited text as it arrives, from standard input if the path is "-", and writes each row's result
// before it waits for the next: as a line of CSV, or as a JSON object.
func online(c *console, flags dataFlags, out estimateFlags, path string,
	result func(rows *table.Table) (vb.Estimate, error)) error {
	if err := c.refuse("has no use with --online, which writes each row to standard output", "out"); err != nil {
		return err
	}
	source, name := os.Stdin, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		source, name = file, path
	}
	stream, err := parallel.Await(c.ctx, func() (*table.Stream, error) { return table.NewStream(source, name, flags.options(c)) })
	if err != nil {
		return err
	}
	var text bytes.Buffer
	buffered := *c
	buffered.stdout = &text
	most := mostAtOnce
	if out.JSON {
		most = 1
	}
	for first := true; ; first = false {
		rows, err := parallel.Await(c.ctx, func() (*table.Table, error) { return stream.Next(most) })
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		e, err := result(rows)
		if err == nil {
			err = out.write(&buffered, e)
		}
		if err == nil && !first && !out.JSON {
			err = dropHeader(&text)
		}
		if err == nil {
			_, err = text.WriteTo(c.stdout)
		}
		if err != nil {
			return err
		}
	}
}

func dropHeader(text *bytes.Buffer) error {
	header := csv.NewReader(bytes.NewReader(text.Bytes()))
	_, err := header.Read()
	text.Next(int(header.InputOffset()))
	return err
}
