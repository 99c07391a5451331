package nodes

import "example.com/ensemble/model"

// This file holds what the built-in functions tell of their signs and logarithms; see [model.Positive].

func (exp) Positive()         {}
func (softplus) Positive()    {}
func (softmaxNode) Positive() {}

func (sum) KeepsSign()        {}
func (total) KeepsSign()      {}
func (product) KeepsSign()    {}
func (dot) KeepsSign()        {}
func (squareRoot) KeepsSign() {}
func (reciprocal) KeepsSign() {}
func (gather) KeepsSign()     {}
func (slice) KeepsSign()      {}
func (reshape) KeepsSign()    {}
func (concat) KeepsSign()     {}
func (delay) KeepsSign()      {}

func (exp) Log(in []*model.Var, _ func(*model.Var) *model.Var) *model.Var { return in[0] }

func (gather) Log(in []*model.Var, log func(*model.Var) *model.Var) *model.Var {
	return Gather(log(in[0]), in[1])
}

func (product) Log(in []*model.Var, log func(*model.Var) *model.Var) *model.Var {
	return Sum(log(in[0]), log(in[1]))
}
