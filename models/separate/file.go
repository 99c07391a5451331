package separate

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"example.com/ensemble/internal/atomicfile"
)

// A saved separator is its JSON in a gzip stream, whose checksum reveals damage and whose header names the format.
const (
	fileName = "separator.json"
	// mostExpansion is the limit of Huffman coding, which takes at least a bit for each byte.
	mostExpansion = 8
)

// fileVersions are the formats so far, the present one last. Version 1 differs only in having no reading.
var fileVersions = []string{"version 1", "version 2"}

// ErrOtherFile is what [Open] reports of a file that does not start as a saved separator does.
var ErrOtherFile = errors.New("not a saved separator")

// Save writes the separator to a file. An earlier file of that name is replaced only by a complete new one.
func (s *Separator) Save(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		packer, err := gzip.NewWriterLevel(w, gzip.HuffmanOnly)
		if err != nil {
			return err
		}
		packer.Name, packer.Comment = fileName, fileVersions[len(fileVersions)-1]
		return errors.Join(json.NewEncoder(packer).Encode(s), packer.Close())
	})
}

// Open reads a saved separator.
func Open(path string) (*Separator, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	packed, err := gzip.NewReader(file)
	if err != nil || packed.Name != fileName {
		return nil, fmt.Errorf("%s: %w", path, ErrOtherFile)
	}
	if !slices.Contains(fileVersions, packed.Comment) {
		return nil, fmt.Errorf("%s: the fit has format %s, which this program cannot read: use a newer release", path,
			packed.Comment)
	}
	s := new(Separator)
	text, err := io.ReadAll(io.LimitReader(packed, mostExpansion*info.Size()))
	if err == nil {
		err = json.Unmarshal(text, s)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: a damaged or cut-off fit: %w", path, err)
	}
	return s, nil
}
