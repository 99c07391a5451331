package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"example.com/ensemble/model/frame"
)

const workbookPath = "xl/workbook.xml"

// workbook holds what the sheets share.
type workbook struct {
	*excelize.File
	dateStyles map[int]bool
	from1904   bool
}

func openWorkbook(file io.Reader) (*workbook, error) {
	book, err := excelize.OpenReader(file, excelize.Options{
		RawCellValue: true, UnzipSizeLimit: MaxPackedBytes, UnzipXMLSizeLimit: MaxPackedBytes,
	})
	if err != nil {
		return nil, err
	}
	properties, err := book.GetWorkbookProps()
	w := &workbook{File: book, dateStyles: map[int]bool{}, from1904: properties.Date1904 != nil && *properties.Date1904}
	for id := 0; ; id++ {
		style, beyond := book.GetStyle(id)
		if beyond != nil {
			return w, err
		}
		if showsDate(style) {
			w.dateStyles[id] = true
		}
	}
}

// readWorkbook reads the chosen sheet, or else the first visible one that holds numbers.
func readWorkbook(file io.Reader, o Options) (*Table, error) {
	w, err := openWorkbook(file)
	if err != nil {
		return nil, damaged(err)
	}
	defer w.Close()
	names := w.GetSheetList()
	for _, name := range names {
		visible, _ := w.GetSheetVisible(name)
		if o.Sheet == "" && !visible || o.Sheet != "" && !strings.EqualFold(name, o.Sheet) {
			continue
		}
		t, err := w.readSheet(name, o, o.Sheet == "" && len(names) > 1)
		if errors.Is(err, errNoRows) && o.Sheet == "" {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		if o.Sheet == "" && len(names) > 1 {
			o.notify("sheet %q is read; --sheet chooses among %s", name, frame.ListNames(names))
		}
		return t, nil
	}
	if o.Sheet != "" {
		return nil, fmt.Errorf("there is no sheet %q (there are %s)", o.Sheet, frame.ListNames(names))
	}
	return nil, errNoRows
}

func showsDate(style *excelize.Style) bool {
	if style.CustomNumFmt == nil {
		builtIn := [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}} // ECMA-376 part 1, 18.8.30
		return slices.ContainsFunc(builtIn, func(r [2]int) bool { return r[0] <= style.NumFmt && style.NumFmt <= r[1] })
	}
	parser := nfp.NumberFormatParser()
	return slices.ContainsFunc(parser.Parse(*style.CustomNumFmt), func(section nfp.Section) bool {
		return slices.ContainsFunc(section.Items, func(token nfp.Token) bool {
			return token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes
		})
	})
}
