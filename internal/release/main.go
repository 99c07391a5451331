// Command release builds the archives of a release, from the root of the checkout:
//
//	go run ./internal/release -version v1.0.0 -out dist
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const program = "./cmd/ensemble"

// shipped is what an archive holds of the checkout.
var shipped = []string{"README.md", "LICENSE", "CHANGELOG.md", "docs/*.*", "docs/images/*", "models/examples/*.star", "testdata/*.csv"}

func main() {
	log.SetFlags(0)
	version := flag.String("version", "dev", "the version that the program reports")
	out := flag.String("out", "dist", "the folder for the archives")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "systems and processors")
	flag.Parse()
	var sums bytes.Buffer
	err := os.MkdirAll(*out, 0o755)
	for target := range strings.SplitSeq(*targets, ",") {
		if err != nil {
			break
		}
		var name string
		var archive []byte
		if name, archive, err = release(*version, target); err == nil {
			err = os.WriteFile(filepath.Join(*out, name), archive, 0o644)
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		}
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(*out, "SHA256SUMS"), sums.Bytes(), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(sums.String())
}

// release returns the name and bytes of one target's archive, which unpacks to a folder of that name.
func release(version, target string) (name string, archive []byte, err error) {
	system, processor, _ := strings.Cut(target, "/")
	scratch, err := os.MkdirTemp("", "ensemble-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	name = fmt.Sprintf("ensemble-%s-%s-%s", version, system, processor)
	folder := filepath.Join(scratch, name)
	goCommand := func(arguments ...string) ([]byte, error) {
		command := exec.Command("go", arguments...)
		command.Env, command.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"), os.Stderr
		return command.Output()
	}
	stamp := "-s -w -X example.com/ensemble/cmd/cli.version=" + version
	if _, err := goCommand("build", "-trimpath", "-ldflags", stamp, "-o", folder+string(filepath.Separator), program); err != nil {
		return "", nil, err
	}
	for _, pattern := range shipped {
		if err := copyMatches(".", pattern, folder); err != nil {
			return "", nil, err
		}
	}
	modules, err := goCommand("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}={{.Dir}}{{end}}{{end}}", program)
	if err != nil {
		return "", nil, err
	}
	for _, module := range slices.Compact(slices.Sorted(strings.Lines(string(modules)))) {
		path, source, _ := strings.Cut(strings.TrimSpace(module), "=")
		for _, pattern := range []string{"LICEN[CS]E*", "NOTICE*", "COPYING*"} {
			if err := copyMatches(source, pattern, filepath.Join(folder, "licences", path)); err != nil {
				return "", nil, err
			}
		}
	}
	return pack(name, os.DirFS(scratch), system == "windows")
}

// copyMatches copies the files under from that match a pattern to the same places under to.
func copyMatches(from, pattern, to string) error {
	matches, err := fs.Glob(os.DirFS(from), pattern)
	for _, match := range matches {
		content, unread := os.ReadFile(filepath.Join(from, match))
		path := filepath.Join(to, match)
		err = errors.Join(err, unread, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
	}
	return err
}

func pack(name string, files fs.FS, zipped bool) (string, []byte, error) {
	var archive bytes.Buffer
	if zipped {
		w := zip.NewWriter(&archive)
		err := errors.Join(w.AddFS(files), w.Close())
		return name + ".zip", archive.Bytes(), err
	}
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	err := errors.Join(w.AddFS(files), w.Close(), compressed.Close())
	return name + ".tar.gz", archive.Bytes(), err
}
