package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
)

// The exit statuses, other than success.
const (
	statusFailed = 1
	statusUsage  = 2
)

// version is set by a release build, with -ldflags -X.
var version string

// command is a struct of arguments and flags, tagged for kong, that can run.
type command interface{ run(c *console) error }

// entry is a command as the help lists it.
type entry struct {
	name, group, help, example string
	make                       func() command
}

// The groups of commands, in the order of the help.
const (
	groupLearn = "1"
	groupRead  = "2"
	groupUse   = "3"
	groupTools = "4"
)

var groups = []kong.Group{
	{Key: groupLearn, Title: "Learn a model:"}, {Key: groupRead, Title: "Look at a fit:"},
	{Key: groupUse, Title: "Use a fit:"}, {Key: groupTools, Title: "Tools:"},
}

var commands []entry

// register adds the command T. The example may have several lines.
func register[T any, P interface {
	*T
	command
}](name, group, help, example string) {
	commands = append(commands, entry{name, group, help, example, func() command { return P(new(T)) }})
}

// console is what a command has of its surroundings. Results go to stdout, and everything else to stderr.
type console struct {
	ctx            context.Context // ends at Ctrl-C or SIGTERM
	stdout, stderr io.Writer
	given          []string    // the flags on the command line, without dashes
	peers          table.Peers // the ranks of an MPI job, if there are several
	apart          int         // the processes that mpirun has started, in a build that cannot join them
}

// notef writes a line to standard error.
func (c *console) notef(format string, args ...any) {
	fmt.Fprintln(c.stderr, printable(fmt.Sprintf(format, args...)))
}

// remark writes one of the library's remarks to standard error.
func (c *console) remark(text string) { c.notef("%s", text) }

// refuse is an error if any of the flags was given. The reason follows the flag's name.
func (c *console) refuse(reason string, flags ...string) error {
	for _, flag := range flags {
		if slices.Contains(c.given, flag) {
			return usagef("--%s %s", flag, reason)
		}
	}
	return nil
}

// usageError is a fault in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsage(err error) bool { return errors.As(err, new(usageError)) }

// Main runs the process's command line, and exits.
func Main() { runProcess(commands) }

func runProcess(offered []entry) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	c := &console{ctx: ctx, stdout: os.Stdout, stderr: os.Stderr}
	launch(c, func() error { return execute(c, offered, os.Args[1:]) })
}

// Run runs one command line, without the program's name, and returns the exit status: 0, 1 for a failure, or 2 for
// a fault in the arguments. If the context ends, a fit saves its best state.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return run(&console{ctx: ctx, stdout: stdout, stderr: stderr}, commands, args)
}

func run(c *console, offered []entry, args []string) int {
	return c.conclude(execute(c, offered, args))
}

func execute(c *console, offered []entry, args []string) error {
	chosen, err := parse(c, offered, args)
	if chosen == nil {
		return err
	}
	if err := c.checkShared(chosen); err != nil {
		return err
	}
	return chosen.run(c)
}

// conclude reports how a command ended, and returns the exit status.
func (c *console) conclude(err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	c.notef("ensemble: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	if isUsage(err) {
		return statusUsage
	}
	return statusFailed
}

// parse returns the command to run, or nil if there is a fault or the help or version was asked for.
func parse(c *console, offered []entry, args []string) (command, error) {
	var root struct {
		Version kong.VersionFlag `help:"Show the version."`
	}
	answered := false
	options := []kong.Option{
		kong.Name("ensemble"), kong.Description("Variational Bayesian modelling of tables and recordings."),
		kong.Writers(c.stdout, c.stderr), kong.Exit(func(int) { answered = true }), helpVariables(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}), kong.ExplicitGroups(groups),
		kong.WithHyphenPrefixedParameters(true), // as in --missing -200
	}
	made, examples := map[string]command{}, map[string]string{}
	for _, e := range slices.SortedStableFunc(slices.Values(offered), func(a, b entry) int { return cmp.Compare(a.group, b.group) }) {
		made[e.name], examples[e.name] = e.make(), e.example
		options = append(options, kong.DynamicCommand(e.name, e.help, e.group, made[e.name]))
	}
	parser, err := kong.New(&root, options...)
	if err != nil {
		return nil, err
	}
	for _, node := range parser.Model.Children {
		node.Detail = "Example:\n\n  " + strings.ReplaceAll(examples[node.Name], "\n", "\n  ")
	}
	if len(args) == 0 {
		return nil, usagef("name a command, such as fit; ensemble --help lists them")
	}
	if args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	parsed, err := parser.Parse(args)
	if answered {
		return nil, nil
	}
	if err != nil {
		return nil, usageError{err}
	}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			c.given = append(c.given, step.Flag.Name)
		}
	}
	if err := guardOutputs(parsed.Selected()); err != nil {
		return nil, err
	}
	return made[parsed.Selected().Name], nil
}

// helpVariables are what the help texts refer to as ${name}.
func helpVariables() kong.Vars {
	return kong.Vars{
		"version": versionLine(), "models": strings.Join(modelNames(), ", "), "problems": strings.Join(problemNames(), ", "),
		"densities": strings.Join(separate.Densities(), ", "),
	}
}

func versionLine() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	return fmt.Sprintf("ensemble %s %s %s/%s", cmp.Or(version, built), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// printable replaces the control characters of text from a file, which a terminal would obey.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
}
