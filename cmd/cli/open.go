package cli

import (
	"errors"
	"fmt"

	"example.com/ensemble/models/separate"
	"example.com/ensemble/vb"
)

// openEither opens what fit has saved. Without an error, exactly one result is not nil.
func openEither(path string) (*vb.Fit, *separate.Separator, error) {
	separator, err := separate.Open(path)
	if !errors.Is(err, separate.ErrOtherFile) {
		return nil, separator, err
	}
	fit, err := vb.Open(path)
	return fit, nil, err
}

// openFit opens a fit for a command that needs a posterior or a cost.
func openFit(path string) (*vb.Fit, error) {
	fit, separator, err := openEither(path)
	if separator != nil {
		return nil, fmt.Errorf("%s is a fit of %s, which has no variational cost or posterior; it serves summary, export, apply and report", path, separator.Method())
	}
	return fit, err
}
