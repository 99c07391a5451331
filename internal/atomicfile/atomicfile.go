// Package atomicfile writes files so that a kill, a crash or a full disk never damages an earlier version.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write streams what fill writes into a temporary file beside path, syncs it and renames it over path.
// The writer is buffered. An existing file keeps its permissions, a symbolic link is followed,
// and a device or pipe such as /dev/null is written in place.
func Write(path string, fill func(io.Writer) error) error {
	if err := write(path, fill); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // its own text names the temporary file
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer device.Close()
		return buffered(device, fill)
	}
	if exists {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temp, err := os.OpenFile(TempName(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if exists {
		_ = temp.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := buffered(temp, fill); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// TempName is a hidden, random name in the folder of path, from which a rename to path is atomic.
func TempName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".ensemble-%016x.tmp", rand.Uint64()))
}

// SameFile reports whether two paths lead to one existing file, by whatever spelling or link.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
