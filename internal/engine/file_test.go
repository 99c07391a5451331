package engine

import (
	"archive/zip"
	"bytes"
	"reflect"
	"strings"
	"testing"
)

func smallFile(t testing.TB) (*Snapshot, []byte) {
	t.Helper()
	data := columnY(1, 2, 4)
	fit, err := Learn(t.Context(), meanGraph(data), data, Options{Sweeps: 2})
	var file bytes.Buffer
	if err == nil {
		err = fit.Write(&file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fit, file.Bytes()
}

func readBytes(file []byte) (*Snapshot, error) { return Read(bytes.NewReader(file), int64(len(file))) }

func TestADamagedFileIsRefusedOrUnharmed(t *testing.T) {
	fit, file := smallFile(t)
	for at := 0; at < len(file); at += 3 {
		if _, err := readBytes(file[:at]); err == nil {
			t.Fatalf("the first %d of %d bytes opened", at, len(file))
		}
		altered := bytes.Clone(file)
		altered[at] ^= 0x10
		got, err := readBytes(altered)
		if err == nil && !(reflect.DeepEqual(got.Posterior, fit.Posterior) && reflect.DeepEqual(got.Data.Columns, fit.Data.Columns) && got.Cost == fit.Cost) {
			t.Fatalf("a change of byte %d gave another fit", at)
		}
	}
}

// withHeader is a file whose header is replaced, with sound checksums.
func withHeader(t testing.TB, file, header []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	old, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(&out)
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: headerEntry})
	if err == nil {
		_, err = entry.Write(header)
	}
	for _, f := range old.File {
		if err == nil && f.Name != headerEntry {
			err = archive.Copy(f)
		}
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestANewerFileSaysSo(t *testing.T) {
	_, file := smallFile(t)
	if _, err := readBytes(withHeader(t, file, []byte(`{"version": 999}`))); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzHeader(f *testing.F) {
	_, file := smallFile(f)
	start := bytes.Index(file, []byte(`{"version"`))
	f.Add(file[start : start+bytes.IndexByte(file[start:], '\n')])
	f.Fuzz(func(t *testing.T, header []byte) {
		fit, err := readBytes(withHeader(t, file, header))
		if err != nil {
			return
		}
		if resumed, err := Resume(t.Context(), fit, Options{Sweeps: 2}); err == nil && !isFinite(resumed.Cost) {
			t.Errorf("the cost is %v", resumed.Cost)
		}
	})
}
