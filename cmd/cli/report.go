package cli

import (
	"path/filepath"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/report"
	"example.com/ensemble/vb"
)

func init() {
	register[reportCommand]("report", groupRead, "Write a fit's figures as one self-contained HTML page.",
		"ensemble report plant.fit --out plant.html\nensemble report plant.fit --figures figures --format png")
}

type reportCommand struct {
	Fit     string `arg:"" help:"A saved fit."`
	Out     string `writes:"" placeholder:"FILE.html" help:"The page to write."`
	Figures string `placeholder:"DIR" help:"A folder in which to write each figure as a file."`
	figureFlags
	engineFlags
}

type figureFlags struct {
	Format string `enum:"svg,png" default:"svg" help:"The format of the figures' files: svg or png."`
}

func (x *reportCommand) run(c *console) error {
	if x.Figures == "" {
		if x.Out == "" {
			return usagef("give --out FILE.html for the page, or --figures DIR for its figures")
		}
		if err := c.refuse("needs --figures", "format"); err != nil {
			return err
		}
	}
	r, err := parallel.Await(c.ctx, func() (*report.Report, error) {
		fit, err := vb.Open(x.Fit)
		if err != nil {
			return nil, err
		}
		return report.New(c.ctx, fit, x.options(c))
	})
	if err != nil {
		return err
	}
	if r.Title += ": " + filepath.Base(x.Fit); x.Out != "" {
		err = r.Save(x.Out)
	}
	if err == nil && x.Figures != "" {
		err = r.SaveFigures(x.Figures, x.Format)
	}
	return err
}
