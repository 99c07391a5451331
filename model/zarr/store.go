package zarr

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/ensemble/internal/atomicfile"
)

const (
	group      = "posterior"
	index      = ".zmetadata"
	groupJSON  = `{"zarr_format":2}`
	originJSON = `{"inference_library":"ensemble"}`
)

// consolidated is the index of a store's JSON files, which spares a reader from listing folders.
type consolidated struct {
	Metadata map[string]json.RawMessage `json:"metadata"`
	Format   int                        `json:"zarr_consolidated_format"`
}

// replaceStore builds the store beside dir and then swaps it in, so that a failure leaves an earlier store whole.
func replaceStore(dir string, arrays []array) error {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	dir = filepath.Clean(dir)
	_, err := os.Lstat(dir)
	exists := err == nil
	if exists && !isReplaceable(dir) {
		return errors.New("it exists and is not just a store of earlier draws; choose another name")
	}
	fresh, earlier := atomicfile.TempName(dir), atomicfile.TempName(dir)
	if err := os.Mkdir(fresh, 0o777); err != nil {
		return errors.Unwrap(err) // the wrapper names the temporary folder
	}
	defer os.RemoveAll(fresh)
	if err := writeStore(fresh, arrays); err != nil {
		return err
	}
	if !exists {
		return os.Rename(fresh, dir)
	}
	if err := os.Rename(dir, earlier); err != nil {
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		return errors.Join(err, os.Rename(earlier, dir))
	}
	return os.RemoveAll(earlier)
}

// isReplaceable reports whether dir is an empty folder, or a store from Write to which no file has been added.
func isReplaceable(dir string) bool {
	if entries, err := os.ReadDir(dir); err != nil || len(entries) == 0 {
		return err == nil
	}
	var c consolidated
	text, err := os.ReadFile(filepath.Join(dir, index))
	if err != nil || json.Unmarshal(text, &c) != nil || string(c.Metadata[".zattrs"]) != originJSON {
		return false
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == index || c.Metadata[name] != nil || entry.Name() == ".DS_Store" {
			return err
		}
		if strings.Trim(entry.Name(), "0.") == "" && c.Metadata[path.Dir(name)+"/.zarray"] != nil {
			return nil
		}
		return fs.ErrExist
	}) == nil
}

func writeStore(dir string, arrays []array) error {
	c := consolidated{Format: 1, Metadata: map[string]json.RawMessage{
		".zgroup": []byte(groupJSON), group + "/.zgroup": []byte(groupJSON),
		".zattrs": []byte(originJSON), group + "/.zattrs": []byte(originJSON),
	}}
	files := map[string]func(io.Writer) error{index: jsonFile(c)}
	for _, a := range arrays {
		folder := group + "/" + a.name + "/"
		shape, _ := json.Marshal(a.shape) // integers and strings always encode
		dims, _ := json.Marshal(a.dims)
		c.Metadata[folder+".zattrs"] = fmt.Appendf(nil, `{"_ARRAY_DIMENSIONS":%s}`, dims)
		c.Metadata[folder+".zarray"] = fmt.Appendf(nil,
			`{"zarr_format":2,"shape":%s,"chunks":%[1]s,"dtype":%q,"order":"C","compressor":null,"filters":null,"fill_value":null}`,
			shape, a.dtype)
		files[folder+"0"+strings.Repeat(".0", len(a.shape)-1)] = a.fill
	}
	for name, text := range c.Metadata {
		files[name] = jsonFile(text)
	}
	for name, fill := range files {
		name = filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := atomicfile.Write(name, fill); err != nil {
			return errors.Unwrap(err)
		}
	}
	return nil
}

func jsonFile[T consolidated | json.RawMessage](content T) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(content) }
}
