package table

import (
	"fmt"
	"strings"

	"example.com/ensemble/model/frame"
)

// distinctNames calls unnamed columns x1, x2, ... by position, and repeats of a name name_2, name_3, ...
func distinctNames(names []string, o Options) []string {
	taken := make(map[string]bool, len(names))
	var repeated []string
	for j, name := range names {
		names[j] = strings.Join(strings.Fields(string(asUTF8([]byte(name)))), " ")
		taken[names[j]] = true
	}
	uses := make(map[string]int, len(names))
	for j, name := range names {
		if name == "" {
			name = fmt.Sprint("x", j+1)
			if taken[name] {
				name += "_"
			}
		}
		names[j] = name
		uses[name]++
		if uses[name] > 1 {
			for ; names[j] == name || taken[names[j]]; uses[name]++ {
				names[j] = fmt.Sprint(name, "_", uses[name])
			}
			uses[name]--
			repeated = append(repeated, names[j])
		}
		taken[names[j]] = true
	}
	if repeated != nil {
		o.notify("columns with repeated names are called %s", frame.ListNames(repeated))
	}
	return names
}
