package cli_test

import (
	"context"
	"fmt"
	"io"

	"example.com/ensemble/cmd/cli"
)

func ExampleRun() {
	fmt.Println("status", cli.Run(context.Background(), []string{"summary", "absent.fit"}, io.Discard, io.Discard))
	// Output: status 1
}
