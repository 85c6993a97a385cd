package guardcmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/cli/cliio"
	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/undo"
	"github.com/interlock/interlock/internal/redact"
)

type undoFlags struct {
	undo.Choice
	session                  string
	all, yes, dryRun, asJSON bool
}

func undoCommand() *cobra.Command {
	var flags undoFlags
	cmd := &cobra.Command{
		Use:   "undo [--session SESSION | ID | last] [PATH...]",
		Short: "Take back what an agent did, or bring back the files of one call",
		Long: "With --session, take back a session's changes to files and to git, and leave your own. It shows its " +
			"plan and asks.\nWith a call's ID, bring back the files that the call removed or overwrote. A saved file " +
			"is put beside newer work.\nPaths narrow either. With no arguments, list the latest calls that have " +
			"files to bring back.",
		Example: "  interlock undo --session last\n  interlock undo --session 7f3a --before 12\n" +
			"  interlock undo --session 7f3a data/\n  interlock undo 3fa9c1",
		RunE: func(cmd *cobra.Command, args []string) error {
			state, err := userState()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("session") {
				return undoSession(cmd, state, args, flags)
			}
			if flags.Before+flags.Call != "" || flags.dryRun {
				return errors.New("--before, --call and --dry-run need --session")
			}
			snapshots, damage := undo.Snapshots(state)
			warn(cmd, damage)
			if len(args) == 0 || args[0] == "list" {
				return listSnapshots(cmd.OutOrStdout(), snapshots, flags)
			}
			snapshot, err := findSnapshot(snapshots, args[0])
			if err != nil {
				return err
			}
			return restore(cmd.OutOrStdout(), state, snapshot, args[1:], flags)
		},
	}
	options := cmd.Flags()
	options.StringVar(&flags.session, "session", "", "take back a `SESSION`: its ID, the start of that, or last")
	options.StringVar(&flags.Before, "before", "", "go back only to just before a `CALL`, by its number or ID")
	options.StringVar(&flags.Call, "call", "", "take back only one `CALL`")
	options.BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	options.BoolVar(&flags.dryRun, "dry-run", false, "only show the plan")
	options.BoolVar(&flags.all, "all", false, "list every call and every file")
	options.BoolVar(&flags.Replace, "replace", false, "restore in place of newer work, after saving that")
	options.BoolVar(&flags.asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("before", "call")
	return cmd
}

func warn(cmd *cobra.Command, damage error) {
	if damage != nil {
		cmd.PrintErrln("interlock: not all that was saved can be read:", redact.PrintableLines(damage.Error()))
	}
}

// findSnapshot takes "last" for the newest in the innermost workspace around the current directory.
func findSnapshot(snapshots []undo.Snapshot, id string) (*undo.Snapshot, error) {
	here, workspace := filepath.ToSlash(realDir()), ""
	for _, snapshot := range snapshots {
		if model.Within(here, snapshot.Workspace) && len(snapshot.Workspace) > len(workspace) {
			workspace = snapshot.Workspace
		}
	}
	for i, snapshot := range snapshots {
		if snapshot.ID == id || id == "last" && snapshot.Workspace == workspace && len(snapshot.Files) > 0 {
			return &snapshots[i], nil
		}
	}
	if id == "last" {
		return nil, errors.New("there is no snapshot of this project; `interlock undo` lists those of all")
	}
	return nil, fmt.Errorf("there is no snapshot %q; `interlock undo` lists them", id)
}

func listSnapshots(out io.Writer, snapshots []undo.Snapshot, flags undoFlags) error {
	const mostSnapshots, mostFiles = 20, 5
	snapshots = slices.DeleteFunc(snapshots, func(snapshot undo.Snapshot) bool { return len(snapshot.Files) == 0 })
	if flags.asJSON {
		return cliio.JSON(out, append([]undo.Snapshot{}, snapshots...))
	}
	for i, snapshot := range snapshots {
		if i == mostSnapshots && !flags.all {
			fmt.Fprintf(out, "and %d older; --all lists them\n", len(snapshots)-i)
			break
		}
		when := snapshot.Time.Local().Format(time.DateTime)
		fmt.Fprintln(out, redact.Printable(snapshot.ID+"  "+when+"  "+model.Shorten(snapshot.Text)))
		for n, file := range snapshot.Files {
			if n == mostFiles && !flags.all {
				fmt.Fprintf(out, "    and %d more\n", len(snapshot.Files)-n)
				break
			}
			fmt.Fprintln(out, "   ", shortestPath(file.Path))
		}
	}
	if len(snapshots) == 0 {
		fmt.Fprintln(out, "Nothing has been saved.")
	} else {
		fmt.Fprintln(out, "\n`interlock undo ID` restores one.")
	}
	return nil
}

// shortestPath shows a path relative to the current directory, if it lies there.
func shortestPath(file string) string { return relativeTo(realDir(), file) }

func relativeTo(dir, file string) string {
	if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return redact.Printable(file)
}

func realDir() string {
	dir, _ := os.Getwd() // without one, paths are shown and taken in full
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}

// pathsIn makes the person's paths absolute. From outside the workspace, a relative one may also start at its top.
func pathsIn(workspace string, paths []string) (absolute []string) {
	for _, file := range paths {
		full := filepath.Clean(file)
		if !filepath.IsAbs(file) {
			full = filepath.Join(realDir(), file)
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(full))
		if err == nil && !model.Within(filepath.ToSlash(full), workspace) {
			full = filepath.Join(dir, filepath.Base(full))
		}
		absolute = append(absolute, filepath.ToSlash(full))
		if filepath.IsLocal(file) && !model.Within(filepath.ToSlash(full), workspace) {
			absolute = append(absolute, filepath.ToSlash(filepath.Join(workspace, file)))
		}
	}
	return absolute
}

func restore(out io.Writer, state action.State, snapshot *undo.Snapshot, paths []string, flags undoFlags) error {
	restored, failures := snapshot.Restore(state.Checkpoints(), pathsIn(snapshot.Workspace, paths), flags.Replace)
	here := realDir()
	for _, result := range restored {
		file := relativeTo(here, result.Path)
		switch {
		case flags.asJSON:
			failures = errors.Join(failures, cliio.JSON(out, result))
		case result.Git != "":
			fmt.Fprintf(out, "%s: %s\n", file, redact.Printable(result.Git))
		case result.Unchanged:
			fmt.Fprintln(out, file, "is already as it was saved")
		case result.To != result.Path:
			fmt.Fprintf(out, "%s has newer work, so the saved file is at %s; --replace swaps them\n",
				file, relativeTo(here, result.To))
		case result.Replaced != "" && flags.Replace:
			fmt.Fprintf(out, "restored %s; what stood there is snapshot %s\n", file, result.Replaced)
		default:
			fmt.Fprintln(out, "restored", file)
		}
	}
	return failures
}
