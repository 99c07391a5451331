package table

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/model/frame"
)

// readArchive reads the two formats that are zip files: .xlsx and .npz.
func readArchive(file *io.SectionReader, o Options) (*Table, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, damaged(err)
	}
	var total uint64
	var arrays []*zip.File
	for _, member := range archive.File {
		// The zip reader holds a member to its declared size, and deflate cannot pack more than 1032 to 1.
		total += min(member.UncompressedSize64, MaxPackedBytes+1)
		if total > MaxPackedBytes {
			return nil, fmt.Errorf("it unpacks to more than the limit of %d GiB", MaxPackedBytes>>30)
		} else if total > 1032*uint64(file.Size()) {
			return nil, errCutShort
		}
		if strings.HasSuffix(member.Name, ".npy") {
			arrays = append(arrays, member)
		}
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == workbookPath }) {
		// The library holds the unpacked text, and its cells take several times as much.
		if err := memory.Check(4 * float64(total)); err != nil {
			return nil, fmt.Errorf("the workbook %w; save the table as CSV or Parquet", err)
		}
		return readWorkbook(file, o)
	}
	if len(arrays) == 0 {
		return nil, errors.New("this zip file is neither .xlsx nor .npz; unpack it, or save the table as .xlsx or CSV")
	}
	return readNPZ(arrays, o)
}

// readNPZ reads the chosen or only array, or else all of them side by side.
func readNPZ(members []*zip.File, o Options) (*Table, error) {
	var names []string
	for _, member := range members {
		names = append(names, strings.TrimSuffix(member.Name, ".npy"))
	}
	if o.Sheet != "" {
		i := slices.Index(names, o.Sheet)
		if i < 0 {
			return nil, fmt.Errorf("there is no array %q (there are %s)", o.Sheet, frame.ListNames(names))
		}
		members = members[i : i+1]
	}
	t := &Table{Extra: map[string][]float64{}}
	for i, member := range members {
		r, err := member.Open()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		if len(members) == 1 {
			return readNPYTable(r, int64(member.UncompressedSize64), o)
		}
		columns, shape, err := readNPY(r, int64(member.UncompressedSize64))
		switch {
		case err != nil:
			return nil, fmt.Errorf("array %q: %w (or choose one of %s with --sheet)", names[i], err,
				frame.ListNames(names))
		case len(shape) == 0:
			t.Extra[names[i]] = columns[0].Values
			continue
		case len(t.Columns) > 0 && shape[0] != t.Rows():
			return nil, fmt.Errorf("the arrays differ in length; choose one of %s with --sheet", frame.ListNames(names))
		}
		for j := range columns {
			columns[j].Name = elementName(names[i], shape[1:], j)
		}
		t.Columns = append(t.Columns, columns...)
		if err := checkSize(t.Rows(), len(t.Columns)); err != nil {
			return nil, err
		}
	}
	o.notify("the arrays %s are read side by side; --sheet chooses one", frame.ListNames(names))
	return finish(t, true, o)
}

// elementName is name[i,j,...], counted from 1, for the element at a row-major offset in an array of the given shape.
func elementName(name string, shape []int, offset int) string {
	if len(shape) == 0 {
		return name
	}
	indices := make([]string, len(shape))
	for d, length := range slices.Backward(shape) {
		indices[d], offset = fmt.Sprint(offset%length+1), offset/length
	}
	return name + "[" + strings.Join(indices, ",") + "]"
}
