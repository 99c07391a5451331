package table

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Workbooks are read with encoding/xml because importing excelize adds over 3 ms to the start of every process.

const workbookPath = "xl/workbook.xml"

// workbook holds what the sheets share.
type workbook struct {
	archive  *zip.Reader
	texts    []string
	isDate   []bool // by cell style
	from1904 bool
}

// richText is plain text or runs of styled text.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (t richText) String() string { return t.Plain + strings.Join(t.Runs, "") }

// readWorkbook reads the chosen sheet, or else the first visible one that holds numbers.
func readWorkbook(archive *zip.Reader, o Options) (*Table, error) {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		Items []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	w := &workbook{archive: archive}
	if err := errors.Join(w.decode(workbookPath, &index), w.decode("xl/_rels/workbook.xml.rels", &links), w.readShared()); err != nil {
		return nil, fmt.Errorf("%w: %s", errCutShort, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	w.from1904 = index.Properties.From1904
	parts := map[string]string{}
	for _, link := range links.Items {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		parts[link.ID] = part
	}
	var names []string
	for _, sheet := range index.Sheets {
		names = append(names, sheet.Name)
	}
	for _, sheet := range index.Sheets {
		if o.Sheet != "" && !strings.EqualFold(sheet.Name, o.Sheet) || o.Sheet == "" && strings.Contains(strings.ToLower(sheet.State), "hidden") {
			continue
		}
		t, err := w.readSheet(parts[sheet.ID], o, o.Sheet == "" && len(names) > 1)
		if errors.Is(err, errNoRows) && o.Sheet == "" {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", sheet.Name, err)
		}
		if o.Sheet == "" && len(names) > 1 {
			o.notify("sheet %q is read; --sheet chooses among %s", sheet.Name, listNames(names))
		}
		return t, nil
	}
	if o.Sheet != "" {
		return nil, fmt.Errorf("there is no sheet %q (there are %s)", o.Sheet, listNames(names))
	}
	return nil, errNoRows
}

// decode reads a part of the workbook into a struct; a part that is absent is empty.
func (w *workbook) decode(part string, into any) error {
	r, err := w.archive.Open(part)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	return xml.NewDecoder(r).Decode(into)
}

func (w *workbook) readShared() error {
	var shared struct {
		Items []richText `xml:"si"`
	}
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []numberFormat `xml:"numFmts>numFmt"`
		Cells   []numberFormat `xml:"cellXfs>xf"`
	}
	err := errors.Join(w.decode("xl/sharedStrings.xml", &shared), w.decode("xl/styles.xml", &styles))
	for _, item := range shared.Items {
		w.texts = append(w.texts, item.String())
	}
	custom := map[int]bool{}
	for _, format := range styles.Formats {
		custom[format.ID] = showsDate(format.Code)
	}
	builtIn := [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}} // ECMA-376 part 1, 18.8.30
	for _, style := range styles.Cells {
		isDate, ok := custom[style.ID]
		if !ok {
			isDate = slices.ContainsFunc(builtIn, func(r [2]int) bool { return r[0] <= style.ID && style.ID <= r[1] })
		}
		w.isDate = append(w.isDate, isDate)
	}
	return err
}

// showsDate looks for date and time codes in a number format, outside its "text", [colours] and escaped characters.
func showsDate(code string) bool {
	for i := 0; i < len(code); i++ {
		switch code[i] {
		case '"':
			i += 1 + strings.IndexByte(code[i+1:], '"')
		case '[':
			i += 1 + strings.IndexByte(code[i+1:], ']')
		case '\\', '_', '*':
			i++
		case 'y', 'm', 'd', 'h', 's', 'Y', 'M', 'D', 'H', 'S':
			return true
		}
	}
	return false
}
