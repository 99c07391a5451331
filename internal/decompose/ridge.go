package decompose

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Ridge fits y = weights x + bias, with one row of weights a column of y, by minimising the sum of squared errors plus
// penalty times the sum of squared weights. y may have holes, and x may not. With no penalty and collinear inputs the
// weights are the smallest that fit.
func Ridge(x, y *mat.Dense, penalty float64) (weights *mat.Dense, bias []float64, err error) {
	rows, inputs := x.Dims()
	targets, outputs := y.Dims()
	if targets != rows {
		return nil, nil, fmt.Errorf("ridge regression has %d rows of inputs but %d of outputs", rows, targets)
	}
	if len(completeRows(x)) < rows {
		return nil, nil, errors.New("the inputs of a ridge regression may not have holes")
	}
	if len(completeRows(y)) == rows {
		return completeRidge(x, y, penalty)
	}
	weights, bias = mat.NewDense(outputs, inputs, nil), make([]float64, outputs)
	for j := range outputs {
		column := y.Slice(0, rows, j, j+1).(*mat.Dense)
		seen := completeRows(column)
		if len(seen) == 0 {
			continue
		}
		w, b, err := completeRidge(TakeRows(x, seen), TakeRows(column, seen), penalty)
		if err != nil {
			return nil, nil, err
		}
		weights.SetRow(j, w.RawRowView(0))
		bias[j] = b[0]
	}
	return weights, bias, nil
}

func completeRidge(x, y *mat.Dense, penalty float64) (*mat.Dense, []float64, error) {
	inputs, inputMeans := centred(x)
	outputs, bias := centred(y)
	values, vectors, err := leadingEigen(Limits{}.scatter(inputs, 1))
	if err != nil {
		return nil, nil, err
	}
	inverse := mat.NewSymDense(len(inputMeans), nil)
	for c, value := range values {
		inverse.SymRankOne(inverse, 1/(value+penalty), vectors.RowView(c))
	}
	var cross, weights mat.Dense
	cross.Mul(outputs.T(), inputs)
	weights.Mul(&cross, inverse)
	for j := range bias {
		if bias[j] -= floats.Dot(weights.RawRowView(j), inputMeans); math.IsNaN(bias[j]) {
			return nil, nil, errNotFinite
		}
	}
	return &weights, bias, nil
}
