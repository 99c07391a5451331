package main

import "testing"

func TestCommittedFilesAreCurrent(t *testing.T) {
	files, err := generate("../../..")
	if err != nil {
		t.Fatal(err)
	}
	if stale := files.Stale("../../.."); stale != nil {
		t.Errorf("%v are stale: run go generate ./...", stale)
	}
}
