package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

const (
	// letterUnits keep their case, since T or v is more often a name.
	letterUnits = " 1 % s h d m g t l L K C F V A W J N "
	longerUnits = " ms sec min hr mm cm km mg kg ml degc degf deg pa hpa kpa mpa bar mbar barg psi psig " +
		"mv kv ma kw mw kwh mwh kj nm hz khz rpm ppm ppb mol db ph usd eur "
)

// isUnits reports whether at least half the cells that are not empty look like units of measurement or underlining.
func isUnits(cells [][]byte) bool {
	var units, others int
	for _, cell := range cells {
		switch text := strings.ToLower(string(cell)); {
		case text == "":
		case !strings.ContainsFunc(text, unicode.IsLetter) && len(text) > 1 && hasDigit(cell): // (3.0) or 12%
			others++
		case strings.ContainsAny(text[:1], "[(") || len(text) <= 8 && strings.ContainsAny(text, "/%°^µ²³") ||
			strings.Contains(letterUnits, " "+string(cell)+" ") || strings.Contains(longerUnits, " "+text+" ") ||
			isDashes(cell):
			units++
		default:
			others++
		}
	}
	return units > 0 && units >= others
}

func isDashes(cell []byte) bool { return len(cell) > 0 && len(bytes.Trim(cell, "-=")) == 0 }

// isRule reports whether the cells only underline the names.
func isRule(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 0 && !isDashes(cell) })
}

// isLetters reports whether the cells are distinct single letters, which serve as names as often as units.
func isLetters(cells [][]byte) bool {
	return !repeats(cells) && !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 1 })
}

func repeats(cells [][]byte) bool {
	seen := map[string]bool{}
	for _, cell := range cells {
		if len(cell) > 0 && seen[string(cell)] {
			return true
		}
		seen[string(cell)] = true
	}
	return false
}
