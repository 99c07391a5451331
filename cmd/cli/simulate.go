package cli

import (
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
)

func init() {
	register[simulateCommand]("simulate", groupTools, "Make a separation problem whose true sources are known.",
		"ensemble simulate mild --seed 1 --out mixed.csv --truth truth.csv")
}

type simulateCommand struct {
	Kind  string `arg:"" help:"One of ${problems}."`
	Rows  int    `default:"1000" placeholder:"N" help:"Number of rows (1000 by default). More rows extend the same problem."`
	Seed  uint64 `placeholder:"N" help:"Seed of the mixing and the sources."`
	Truth string `writes:"" placeholder:"FILE" help:"Also write the true sources to this file."`
	outputFlags
}

func problemNames() (names []string) {
	for _, kind := range simulate.Kinds() {
		names = append(names, kind.Name)
	}
	return names
}

func (x *simulateCommand) run(c *console) error {
	problem, err := simulate.Make(x.Kind, x.Seed, x.Rows)
	if err == nil && x.Truth != "" {
		err = table.Save(x.Truth, problem.Sources)
	}
	if err != nil {
		return err
	}
	return x.write(c, problem.Data)
}
