package models

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

// linearMixing is x = s A + a, with a learned scale for each source's row of A.
type linearMixing struct{}

func (linearMixing) structures(s Settings) []Settings { return []Settings{s} }

func (linearMixing) signal(sources *model.Var, c channels, _ Settings) *model.Var {
	return nodes.MLP(mixingNode, sources, nodes.Network{Outputs: len(c.names), Centre: c.centre, Scale: c.scale})
}

func (linearMixing) guesses(r *Run, x *mat.Dense) ([]*mat.Dense, error) {
	principal, err := r.limits().PCA(x, r.Settings.Sources)
	if err != nil {
		return nil, err
	}
	return []*mat.Dense{principal.Scores}, nil
}

func (linearMixing) start(st *starter, c channels, x, sources *mat.Dense, _ Settings, _ *rand.Rand) (*mat.Dense, error) {
	return st.lastLayer(firstWeights, firstBiases, c, sources, x)
}

func (r *Run) limits() decompose.Limits {
	return decompose.Limits{Context: r.ctx, Threads: r.options.Threads}
}
