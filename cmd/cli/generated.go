package cli

import (
	"encoding/json"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/vb/tile"
)

// MainFor is [Main] for a generated program, whose fit takes no MODEL. The model is JSON: a graph, or what the
// command gen records of a stock model or a model file.
func MainFor(modelJSON []byte, kernels tile.Kernels) { runProcess(commandsFor(modelJSON, kernels)) }

func commandsFor(modelJSON []byte, kernels tile.Kernels) []entry {
	others := slices.DeleteFunc(slices.Clone(commands), func(e entry) bool { return e.name == "fit" })
	return append(others, entry{"fit", groupLearn, "Learn this program's model from data.", "PROGRAM fit plant.csv --out plant.fit",
		func() command { return &builtFit{modelJSON: modelJSON, kernels: kernels} }})
}

// builtFit is the command fit for a model that is built in.
type builtFit struct {
	fitArguments
	modelJSON []byte
	kernels   tile.Kernels
}

func (x *builtFit) run(c *console) error {
	var from origin
	if err := json.Unmarshal(x.modelJSON, &from); err != nil {
		return err
	}
	if from.Name == "" && from.Graph == nil {
		from.Graph = new(model.Graph)
		if err := json.Unmarshal(x.modelJSON, from.Graph); err != nil {
			return err
		}
		from.Settings.Sequence = from.Graph.Sequence
	}
	if from.Graph != nil && x.Sequence != "" {
		from.Graph.Sequence = x.Sequence
	}
	return x.fit(c, from, x.kernels)
}

// matching returns the kernels if they are for the model's graph on these data, and otherwise nil.
func matching(c *console, kernels tile.Kernels, j job) (tile.Kernels, error) {
	if kernels == nil {
		return nil, nil
	}
	g, err := j.model.FinalGraph(j.data)
	if err != nil {
		return nil, err
	}
	if fingerprint, err := g.Fingerprint(); err != nil || fingerprint == kernels.Graph() {
		return kernels, err
	}
	c.notef("these data or flags give another graph than the kernels were generated for, so the built-in loops run")
	return nil, nil
}
