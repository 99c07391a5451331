package cli

import (
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
)

func init() {
	register[snrCommand]("snr", groupTools, "Score estimated sources against the true ones, in dB.",
		"ensemble export mixed.fit sources | ensemble snr truth.csv -")
}

type snrCommand struct {
	Truth    string `arg:"" help:"The true sources."`
	Estimate string `arg:"" help:"The estimates, in any order, sign and scale; - is standard input."`
	Pairs    bool   `help:"Write each true source's estimate and their correlation instead."`
	outputFlags
}

func (x *snrCommand) run(c *console) error {
	truth, err := dataFlags{}.load(c, x.Truth)
	if err != nil {
		return err
	}
	estimate, err := dataFlags{}.load(c, x.Estimate)
	if err != nil {
		return err
	}
	if !x.Pairs {
		snr, err := simulate.SNR(truth, estimate)
		if err != nil {
			return err
		}
		return x.write(c, table.FromRows([]string{"snr_db"}, []float64{snr}))
	}
	pairs, err := simulate.Match(truth, estimate)
	if err != nil {
		return err
	}
	columns := []table.Column{{Name: "truth"}, {Name: "estimate"}, {Name: "correlation"}}
	for _, p := range pairs {
		columns[0].Text, columns[1].Text = append(columns[0].Text, p.Truth), append(columns[1].Text, p.Estimate)
		columns[2].Values = append(columns[2].Values, p.Correlation)
	}
	return x.write(c, &table.Table{Columns: columns})
}
