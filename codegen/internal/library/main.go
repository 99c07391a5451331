// Library rewrites the built-in fused loops of package tile. Its argument is the module's folder.
package main

import (
	"log"
	"maps"
	"os"
	"slices"

	"example.com/ensemble/codegen/internal/emit"
)

func main() {
	files, err := generate()
	if err == nil {
		err = files.Write(os.Args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() (emit.Files, error) {
	known := map[string]emit.Loop{}
	for _, body := range chains() {
		known[body.Fingerprint()] = emit.Loop{Name: "chain" + body.Fingerprint(), Comment: "runs " + body.String() + ".", Body: body}
	}
	var loops []emit.Loop
	for _, fingerprint := range slices.Sorted(maps.Keys(known)) {
		loops = append(loops, known[fingerprint])
	}
	files := emit.Files{}
	return files, files.AddLoops("vb/tile/internal/fused", "fused", loops)
}
