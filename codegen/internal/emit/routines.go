package emit

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/dave/jennifer/jen"

	"example.com/ensemble/codegen/internal/asm"
)

// signatures holds what follows the name in the declaration of each routine of package simd.
var signatures = map[string]string{
	"dots":       "(history []float32, x, out []float64)",
	"combine":    "(history []float32, coef, x []float64)",
	"difference": "(dst []float32, a, b []float64)",
	"axpy":       "(dst, a []float64, t float64, b []float64)",
	"dot":        "(a, b []float64) float64",
	"drain":      "(sums, vectors []float64)",
	"transpose":  "(vectors []float64, table []uint32, stride int)",
}

// AddRoutines adds the assembly of package simd, which is in dir.
func (files Files) AddRoutines(dir string) error {
	declarations := newAssemblyDeclarations("simd")
	var assignments []jen.Code
	for _, isa := range asm.ISAs {
		declare := func(name, signature string) jen.Code {
			declarations.Line().Func().Id(name + isa.Name).Op(signature)
			return jen.Id(name + isa.Name)
		}
		file, fields := &asm.File{ISA: isa}, jen.Dict{}
		file.Routines()
		for _, name := range slices.Sorted(maps.Keys(signatures)) {
			fields[jen.Id(name)] = declare(name, signatures[name])
		}
		fields[jen.Id("product")] = jen.Index().Index(jen.Id("productRows")).Id("productKernel").ValuesFunc(func(widths *jen.Group) {
			for _, names := range file.Products() {
				widths.Line().ValuesFunc(func(heights *jen.Group) {
					for _, name := range names {
						heights.Add(declare(name, "(vectors, scalars []float64, terms, results []uint32)"))
					}
				})
			}
		})
		fields[jen.Id("pairs")] = jen.Index(jen.Id("LargestBlock")).Id("pairKernel").ValuesFunc(func(orders *jen.Group) {
			for _, name := range file.Pairs() {
				orders.Add(declare(name, "(vectors []float64, left, right, results []uint32)"))
			}
		})
		assignments = append(assignments, jen.Id("routines").Index(jen.Id(isa.Name)).Op("=").Id("routineSet").Values(fields))
		files.addAssembly(filepath.Join(dir, "routines"), file)
	}
	declarations.Line().Func().Id("init").Params().Block(assignments...)
	return files.Add(filepath.Join(dir, "routines_amd64.go"), declarations)
}
