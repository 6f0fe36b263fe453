package suite

import (
	"fmt"
	"strings"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// explain words a report that is not a pass, and saves its failure.
func (g *goTest[Subject, Setup, Step, History]) explain(report props.Report) string {
	if report.Verdict() == props.Inconclusive {
		if report.Unfinished == "" || !g.savesUnfinished {
			return explainDoubt(report)
		}
		saved, _ := g.save("unfinished", report.Unfinished, "") // The report shows the case either way.
		return explainDoubt(report) + "\n" + saved
	}
	failure := report.Failures[0]
	var origin string
	if failure.StepsBefore > failure.Steps {
		origin = fmt.Sprintf("reduced from %d steps; ", failure.StepsBefore)
	}
	saved, ok := g.save(failure.Clause.Name, failure.Case, failure.Timeline)
	if !ok {
		origin = failure.Case + origin
	}
	return describe(report, origin+saved)
}

// save stores a case, and says what became of it.
func (g *goTest[Subject, Setup, Step, History]) save(name, text, timeline string) (outcome string, ok bool) {
	path, err := engine.Save(string(g.store), name, text, timeline)
	if path == "" {
		return fmt.Sprint("could not save this case: ", err), false
	}
	return fmt.Sprintf("saved as %s and replayed from now on%s", path, drawnIn(timeline, path, err)), true
}

func explainReplayed(report props.Report, path string) string {
	if report.Verdict() == props.Inconclusive {
		return explainDoubt(report) + "\nreplayed from " + path
	}
	failure := report.Failures[0]
	return describe(report, "replayed from "+path+drawnIn(failure.Timeline, path, engine.SaveTimeline(path, failure.Timeline)))
}

// explainDoubt puts the cause on the first screen, before a case that may be long.
func explainDoubt(report props.Report) string {
	text := fmt.Sprintf("\n%s check is inconclusive, and blames no clause: %s\n", report.System, strings.TrimSpace(report.Doubt))
	report.Doubt = " " // it is still inconclusive, and has been told
	return text + strings.TrimSpace(report.String())
}

// drawnIn says what became of a failure's timeline, if it has one.
func drawnIn(timeline, casePath string, saving error) string {
	switch {
	case timeline == "":
		return ""
	case saving != nil:
		return fmt.Sprint("\ncould not save the timeline: ", saving)
	}
	return "\nthe calls are drawn in " + engine.TimelinePath(casePath)
}

// describe gives a report's first failure, where its case is, and what the user may do about it.
func describe(report props.Report, origin string) string {
	f := report.Failures[0]
	lines := []string{"", f.String(), origin}
	for _, note := range report.Notes {
		lines = append(lines, "note: "+note)
	}
	if f.Hint.Option != "" {
		lines = append(lines, fmt.Sprintf("is that as your %s is meant to be? pass %s", f.System, f.Hint.Option))
	}
	if f.Waivable {
		lines = append(lines, fmt.Sprintf("not promised by your %s? pass props.Waive(%q)", f.System, f.Clause.Name))
	}
	return strings.Join(lines, "\n")
}
