package forecast

import (
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

// Query returns a function that computes an expression of the latest row and its posterior, whichever row that is.
func (f *Filter) Query(ask func(*vb.View) *expr.Expr) func() ([]float64, error) {
	programs := map[*update]*program{}
	return func() ([]float64, error) {
		u := f.latest
		if u == nil {
			return nil, errNoRow
		}
		if programs[u] == nil {
			p, err := u.lowerQuery(ask)
			if err != nil {
				return nil, err
			}
			programs[u] = p
		}
		p := programs[u]
		p.Run(0, 0)
		values := make([]float64, p.Outputs[0].Size())
		vectors(p.Out[0](0, 0)).read(values, u.best)
		return values, nil
	}
}

func (u *update) lowerQuery(ask func(*vb.View) *expr.Expr) (*program, error) {
	p := &program{}
	source := u.source(p)
	if u.size > 0 {
		source.joint = model.Joint(p.input("mean", u.mean), p.input("covariance", u.covariance))
	}
	if err := engine.Lower(u.fit.Graph, source, p.input("age", u.age),
		func(view *vb.View) { p.output(ask(view)) }); err != nil {
		return nil, err
	}
	u.load()
	return p, u.sampling().Prepare(&p.Runner)
}
