// Primitives rewrites the routines of package simd and the primitive loops of package tile. Its argument is the
// module's folder.
package main

import (
	"log"
	"os"
	"strings"

	"example.com/ensemble/codegen/internal/emit"
	"example.com/ensemble/internal/simd/loop"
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
	var loops []emit.Loop
	for _, body := range loop.Primitives() {
		name, operands := "copy", ""
		for _, in := range body {
			switch in.Kind {
			case loop.Compute:
				name = strings.ToLower(in.Op.String())
			case loop.Vector:
				operands += "Vector"
			case loop.Scalar:
				operands += "Scalar"
			}
		}
		loops = append(loops, emit.Loop{Name: name + operands, Comment: "runs " + body.String() + ".", Body: body})
	}
	files := emit.Files{}
	if err := files.AddRoutines("internal/simd"); err != nil {
		return nil, err
	}
	return files, files.AddLoops("internal/tile/internal/primitive", "primitive", loops)
}
