package codegen

import (
	"encoding/json"

	"example.com/ensemble/codegen/internal/emit"
	"example.com/ensemble/codegen/internal/survey"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// Files holds the text of a generated package's files, by name.
type Files map[string][]byte

// Write puts the files in a folder, which it makes if need be. It changes nothing if one of them would replace a
// file that was not generated.
func (f Files) Write(dir string) error {
	if err := emit.Files(f).CheckReplaceable(dir); err != nil {
		return err
	}
	return emit.Files(f).Write(dir)
}

// Generate returns the package of kernels for a graph. The same graph always gives the same text.
//
// The kernels serve any table for the graph that has no holes, or has holes in every observed node. Data may be
// nil; if it is given, they also serve tables that have holes in just the nodes where it has.
func Generate(g *model.Graph, data *table.Table, o Options) (Files, error) {
	var s source
	var err error
	if s.programs, err = survey.Programs(g, data, o.Family); err != nil {
		return nil, err
	}
	if s.fingerprint, err = g.Fingerprint(); err != nil {
		return nil, err
	}
	if s.graphJSON = o.Model; o.Model == nil {
		if s.graphJSON, err = json.Marshal(g); err != nil {
			return nil, err
		}
	}
	files, err := s.files(o)
	return Files(files), err
}
