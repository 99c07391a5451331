package cli

import (
	"fmt"

	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

// resume continues a saved fit with the job's data and model.
func resume(c *console, path string, j job) (*vb.Fit, error) {
	saved, err := vb.OpenShare(path, j.data)
	if err != nil {
		return nil, err
	}
	fit, err := models.Resume(c.ctx, saved, j.options,
		models.WithData(j.data), models.WithGraph(j.model.Graph), models.WithStock(j.model.Stock, j.model.Settings))
	if fit == nil {
		return nil, fmt.Errorf("cannot resume %s: %w", path, err)
	}
	return fit, err
}
