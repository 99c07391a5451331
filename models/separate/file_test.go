package separate_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/ensemble/models/separate"
	"example.com/ensemble/models/simulate"
)

func TestFilesOpenOrSayWhatIsWrong(t *testing.T) {
	problem, err := simulate.Make("mild", 1, 100)
	if err != nil {
		t.Fatal(err)
	}
	fitted, err := separate.Fit(t.Context(), "fastica", problem.Data, separate.Options{Sources: 2})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "ica.fit")
	if err := fitted.Save(path); err != nil {
		t.Fatal(err)
	}
	if opened, err := separate.Open(path); err != nil || !reflect.DeepEqual(opened.Sources(), fitted.Sources()) {
		t.Fatalf("the sources changed, or: %v", err)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	altered := bytes.Clone(saved)
	altered[len(altered)/2] ^= 1
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{saved[:len(saved)-3], "damaged"}, {altered, "damaged"},
		{bytes.Replace(saved, []byte("version 2"), []byte("version 9"), 1), "newer release"},
		{[]byte("x,y\n"), separate.ErrOtherFile.Error()},
	} {
		err := os.WriteFile(path, c.content, 0o666)
		if err == nil {
			_, err = separate.Open(path)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestSeparatorsOfEveryFormatOpen(t *testing.T) {
	for version, missing := range map[string][]string{"v1": nil, "v2": {"-200"}} {
		s, err := separate.Open(filepath.Join("..", "..", "testdata", "fits", "separator-"+version+".fit"))
		if err != nil {
			t.Fatal(err)
		}
		if s.Sources().Rows() != 37 || len(s.Channels()) != 2 || !reflect.DeepEqual(s.Reading().Missing, missing) {
			t.Errorf("%s has %d rows of %q, read as %+v", version, s.Sources().Rows(), s.Channels(), s.Reading())
		}
	}
}
