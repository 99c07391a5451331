package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"example.com/ensemble/internal/atomicfile"
)

// guardOutputs checks, before any work is done, that each flag tagged `writes:""` names a file that can be written
// and is not an input. The inputs are the arguments, the flags tagged `reads:""`, and standard input.
func guardOutputs(command *kong.Node) error {
	var inputs, outputs []string
	for _, argument := range command.Positional {
		inputs = append(inputs, texts(argument)...)
	}
	for _, flag := range command.Flags {
		switch {
		case flag.Tag.Has("reads"):
			inputs = append(inputs, texts(flag.Value)...)
		case flag.Tag.Has("writes") && flag.Set:
			outputs = append(outputs, texts(flag.Value)...)
		}
	}
	for i, output := range outputs {
		if slices.ContainsFunc(outputs[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(output) }) {
			return usagef("two results cannot both be written to %s", output)
		}
		for _, input := range inputs {
			if atomicfile.SameFile(input, output) || input == "-" && isStandardInput(output) {
				return usagef("%s is an input of this command; write to another file", output)
			}
		}
		if err := checkWritable(output); err != nil {
			return err
		}
	}
	return nil
}

func texts(v *kong.Value) []string {
	switch value := v.Target.Interface().(type) {
	case string:
		return []string{value}
	case []string:
		return value
	}
	return nil
}

func isStandardInput(path string) bool {
	file, errFile := os.Stat(path)
	input, errInput := os.Stdin.Stat()
	return errFile == nil && errInput == nil && file.Mode().IsRegular() && os.SameFile(file, input)
}

func checkWritable(path string) error {
	old, err := os.Stat(path)
	switch {
	case path == "":
		return usagef("the name of the file to write is empty")
	case err == nil && old.IsDir() && filepath.Ext(filepath.Clean(path)) != ".zarr": // a store is a folder
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case err == nil && !old.Mode().IsRegular():
		return nil
	case err == nil && old.Mode().Perm()&0o222 == 0:
		return fmt.Errorf("cannot write %s: it is read-only", path)
	}
	probe, err := os.Create(atomicfile.TempName(filepath.Clean(path)))
	if cause, failed := errors.AsType[*fs.PathError](err); failed {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
