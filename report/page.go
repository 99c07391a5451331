package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/ensemble/internal/atomicfile"
	"example.com/ensemble/report/internal/chart"
)

// Report is a page of figures. It holds what they show, not the data.
type Report struct {
	Title string
	// Facts are the headline numbers.
	Facts []Fact
	// Notes are warnings, and say what was left out.
	Notes   []string
	Figures []Figure
}

// Fact is a named value, ready to print.
type Fact struct{ Name, Value string }

// Figure is one picture with its explanation.
type Figure struct {
	// Name is the figure's anchor on the page and the stem of its file.
	Name           string
	Title, Caption string

	drawing chart.Drawing
}

// Write writes the picture as "svg" or "png".
func (f Figure) Write(w io.Writer, format string) error { return f.drawing.Write(w, format) }

func (r *Report) add(name, title string, drawing chart.Drawing, caption string) {
	r.Figures = append(r.Figures, Figure{name, title, caption, drawing})
}

func (r *Report) fact(name, value string) { r.Facts = append(r.Facts, Fact{name, value}) }

func (r *Report) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

//go:embed page.html
var pageText string

// WriteHTML writes the page, which has no scripts and fetches nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"svg": inline}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// inline is a figure's <svg> element. The SVG writer has escaped its text.
func inline(f Figure) (template.HTML, error) {
	var b strings.Builder
	err := f.Write(&b, "svg")
	_, element, _ := strings.Cut(b.String(), "<svg")
	return template.HTML("<svg" + element), err
}

// Save writes the page to a file atomically.
func (r *Report) Save(path string) error { return atomicfile.Write(path, r.WriteHTML) }

// SaveFigures writes each figure to NAME.svg or NAME.png in a folder, which is made if need be.
func (r *Report) SaveFigures(folder, format string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, f := range r.Figures {
		if err := atomicfile.Write(filepath.Join(folder, f.Name+"."+format), func(w io.Writer) error { return f.Write(w, format) }); err != nil {
			return err
		}
	}
	return nil
}
