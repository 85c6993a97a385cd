package scan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/redact"
)

func (l Location) String() string { return fmt.Sprintf("%s:%d", redact.Printable(l.File), l.Line) }

// Text is the report for a person. The findings come first, and only their lines start with file:line.
func (r *Report) Text() string {
	var out strings.Builder
	for _, finding := range r.Findings {
		fmt.Fprintf(&out, "%s: %s: %s [%s]\n", finding.Location, finding.Decision, finding.Reason, finding.Code)
	}
	writeNotJudged(&out, r.NotJudged)
	if len(r.Notes) > 0 {
		out.WriteString("Notes:\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "  %s (%s, line %d)\n", note.Text, redact.Printable(note.File), note.Line)
	}
	if len(r.Routine) > 0 {
		fmt.Fprintf(&out, "Routine in CI, though strict would stop it: %s. --all lists them.\n", tally(r.Routine))
	}
	writeUnwrapped(&out, r.Unwrapped)
	s := r.Summary
	fmt.Fprintf(&out, "Files: %d. Steps: %d (allow %d, uncertain %d, conflict %d, block %d). Would stop: %d.",
		s.Files, s.Steps, s.Allow, s.Uncertain, s.Conflict, s.Block, s.Stopped)
	if s.Baselined > 0 {
		fmt.Fprintf(&out, " Findings in the baseline: %d.", s.Baselined)
	}
	return out.String() + "\n"
}

func writeUnwrapped(out *strings.Builder, all []Location) {
	const mostListed = 5
	if len(all) > 0 {
		out.WriteString("Steps that escape the wrapper, and are not judged when they run:\n")
	}
	for _, at := range all[:min(len(all), mostListed)] {
		fmt.Fprintf(out, "  %s (%s, line %d)\n", at.Step, redact.Printable(at.File), at.Line)
	}
	if len(all) > mostListed {
		fmt.Fprintf(out, "  and %d more, which --require-wrapper and --json list\n", len(all)-mostListed)
	}
}

// writeNotJudged gives one line to each cause in each file.
func writeNotJudged(out *strings.Builder, all []Finding) {
	type group struct{ file, cause string }
	var firsts []Finding
	lines := map[group][]string{}
	groupOf := func(finding Finding) group {
		if finding.ofCommand { // the first command stands for the others
			return group{finding.File, finding.Code}
		}
		return group{finding.File, finding.Reason}
	}
	for _, finding := range all {
		key := groupOf(finding)
		if lines[key] == nil {
			firsts = append(firsts, finding)
		}
		lines[key] = append(lines[key], fmt.Sprint(finding.Line))
	}
	if len(all) > 0 {
		out.WriteString("Not judged:\n")
	}
	for _, first := range firsts {
		numbers := slices.Compact(lines[groupOf(first)])
		fmt.Fprintf(out, "  %s (%s, line %s", first.Reason, redact.Printable(first.File), numbers[0])
		if len(numbers) > 1 {
			out.WriteString("; likewise " + strings.Join(numbers[1:], ", "))
		}
		out.WriteString(")\n")
	}
}

func tally(findings []Finding) string {
	counts := map[string]int{}
	for _, finding := range findings {
		counts[finding.Code]++
	}
	var parts []string
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[code], code))
	}
	return strings.Join(parts, ", ")
}
