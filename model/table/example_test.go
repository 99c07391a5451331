package table_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"example.com/ensemble/model/table"
)

func ExampleRead() {
	export := "Boiler 2\n\nshift;flow;pressure\n;m3/h;bar\n=day;12,5;-200\nnight;11;3,25\n"
	t, err := table.Read(strings.NewReader(export), "export.csv", table.Options{Missing: []string{"-200"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := table.WriteCSV(os.Stdout, t); err != nil {
		log.Fatal(err)
	}
	// Output:
	// shift,flow,pressure
	// '=day,12.5,
	// night,11,3.25
}

func ExampleStream() {
	s, err := table.NewStream(strings.NewReader("a,b\n1,2\n3,4\n"), "sensor", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for err == nil {
		var row *table.Table
		if row, err = s.Next(1); err == nil {
			fmt.Println(row.Columns[0].Values[0] + row.Columns[1].Values[0])
		}
	}
	fmt.Println(err)
	// Output:
	// 3
	// 7
	// EOF
}
