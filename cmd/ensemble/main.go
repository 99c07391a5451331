// Command ensemble learns Bayesian models of tables and answers questions with them. See ensemble --help.
package main

import "example.com/ensemble/cmd/cli"

func main() { cli.Main() }
