package schedule

import (
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/hooks"
)

// A row is an event of the interleaving, before its goroutine has a name.
type row struct {
	props.Event
	goroutine hooks.Goroutine // nobody, if it needs no column
	operation bool
}

// A teller weaves a suite's account, which knows the calls, into a run's trace, which knows the turns.
type teller struct {
	*Run
	account []props.Line
	culprit int
	why     string
	rows    []row
	told    []bool                       // by line of the account
	open    map[hooks.Goroutine]openCall // the calls under way
	notes   map[hooks.Goroutine]string   // for a goroutine's next operation
	names   map[hooks.Goroutine]string   // of the columns
	sources map[string][]string          // lines, by file
}

type openCall struct{ line, row int }

// Tell returns the interleaving of a run that failed, at a line of its account.
// The result is empty if it would add nothing to the account.
func (r *Run) Tell(account []props.Line, culprit int, why string) []props.Event {
	t := teller{
		Run: r, account: account, culprit: culprit, why: why, told: make([]bool, len(account)),
		open: map[hooks.Goroutine]openCall{}, notes: map[hooks.Goroutine]string{}, names: map[hooks.Goroutine]string{}, sources: map[string][]string{},
	}
	t.tellLoose(0)
	shown := r.relevant()
	for i, e := range r.trace {
		switch {
		case e.kind == called:
			t.tellCall(e)
		case e.kind == returned:
			t.tellReturn(e.goroutine)
		case e.kind == preempted:
			t.tellPreemption(e, slices.ContainsFunc(r.trace[i+1:], func(later event) bool { return later.goroutine == e.goroutine }))
		case e.kind == crashed && t.isInCall(e.goroutine):
			t.culprit = t.open[e.goroutine].line
		case e.kind == crashed:
			t.blameOwnGoroutine(e.goroutine)
		case e.kind == operation && shown[i]:
			t.tellOperation(e)
		}
	}
	if !slices.ContainsFunc(t.rows, func(r row) bool { return r.operation }) {
		return nil
	}
	for _, g := range slices.Sorted(maps.Keys(t.open)) {
		t.tellUnfinished(g)
	}
	for line := range account {
		t.tellLoose(line)
	}
	for end := len(t.rows) - 1; end > 0 && t.rows[end].operation && t.rows[end].Mark == "" && r.Schedule.Preemptions() == 0; end-- {
		t.rows = t.rows[:end] // what follows the last call, such as the subject's closing down
	}
	return t.events()
}

func (t *teller) isInCall(g hooks.Goroutine) bool {
	_, is := t.open[g]
	return is
}

func (t *teller) markOf(line int) string {
	if line == t.culprit {
		return t.why
	}
	return ""
}

// tellLoose tells the lines from this one on that are not calls, such as the subject's construction.
func (t *teller) tellLoose(line int) {
	for ; line < len(t.account) && t.account[line].Order <= 0 && !t.told[line]; line++ {
		if t.told[line] = true; t.account[line].Order < 0 {
			continue
		}
		t.rows = append(t.rows, row{Text: t.account[line].Call, Result: t.account[line].Result, Mark: t.markOf(line)})
	}
}

func (t *teller) tellCall(e event) {
	line := slices.IndexFunc(t.account, func(l props.Line) bool { return l.Order == e.call })
	if line < 0 {
		return
	}
	call, thread := row{Text: strings.TrimSpace(t.account[line].Call)}, t.account[line].Thread
	if thread != "" {
		t.names[e.goroutine] = thread
		if strings.HasPrefix(call.Text, thread) { // here the column says so
			_, call.Text, _ = strings.Cut(call.Text, ": ")
		}
	}
	if thread != "" || len(t.open) > 0 || t.isSubjects(e.goroutine) {
		call.goroutine = e.goroutine
	}
	t.told[line], t.open[e.goroutine] = true, openCall{line, len(t.rows)}
	t.rows = append(t.rows, call)
}

// tellReturn puts a result beside its call, unless that would hide that others ran in between.
func (t *teller) tellReturn(g hooks.Goroutine) {
	call, isOpen := t.open[g]
	if !isOpen {
		return
	}
	delete(t.open, g)
	result, mark := t.account[call.line].Result, t.markOf(call.line)
	switch interrupted := slices.ContainsFunc(t.rows[call.row+1:], func(r row) bool { return r.goroutine != g }); {
	case !interrupted:
		t.rows[call.row].Result, t.rows[call.row].Mark = result, mark
	case result != "" || mark != "":
		t.rows = append(t.rows, row{Text: "  returns", Result: result, Mark: mark, goroutine: t.rows[call.row].goroutine})
	}
	t.tellLoose(call.line + 1)
}

func (t *teller) tellUnfinished(g hooks.Goroutine) {
	if mark := t.markOf(t.open[g].line); mark != "" {
		t.add(g, props.Event{Text: "  does not return", Mark: mark})
	} else if t.Ending == Deadlocked || t.Ending == Livelocked {
		t.add(g, props.Event{Text: "  does not return"})
	}
}

func (t *teller) blameOwnGoroutine(g hooks.Goroutine) {
	for i := range t.rows {
		if t.rows[i].Mark == t.why {
			t.rows[i].Mark = ""
		}
	}
	t.culprit = -1
	t.add(g, props.Event{Text: "  crashes", Mark: t.why})
}

func (t *teller) tellPreemption(e event, resumes bool) {
	if e.stall > 0 {
		t.add(e.goroutine, props.Event{Text: fmt.Sprintf("  is held up for %v", e.stall)})
	}
	t.notes[e.goroutine] = "stopped before this"
	if t.Schedule.Preemptions() == 1 {
		t.notes[e.goroutine] = "stopped before this: 1 switch of threads is enough"
	}
	if !resumes {
		t.tellOperation(e)
	}
}

func (t *teller) tellOperation(e event) {
	t.add(e.goroutine, props.Event{Text: "  " + t.describe(e.site), Mark: t.notes[e.goroutine]})
	t.rows[len(t.rows)-1].operation = true
	delete(t.notes, e.goroutine)
}

func (t *teller) add(g hooks.Goroutine, e props.Event) {
	if call, isOpen := t.open[g]; isOpen {
		t.rows[call.row].goroutine = g
	}
	t.rows = append(t.rows, row{Event: e, goroutine: g})
}

// describe quotes a site's line of source, if that shows the operation. A deferred one runs at another line.
func (t *teller) describe(site *hooks.Site) string {
	const longest = 44
	if t.sources[site.File] == nil {
		source, _ := os.ReadFile(site.File) // without it, the operation's name will do
		t.sources[site.File] = strings.Split(string(source), "\n")
	}
	var code string
	if lines := t.sources[site.File]; site.Line >= 1 && site.Line <= len(lines) {
		code, _, _ = strings.Cut(lines[site.Line-1], " //")
		code = strings.TrimSuffix(strings.Join(strings.Fields(code), " "), " {")
	}
	method := site.Op[strings.LastIndex(site.Op, ".")+1:]
	if call := regexp.MustCompile(`\w[\w.\[\]]*\.` + regexp.QuoteMeta(method) + `\b`).FindString(code); call != "" {
		code = call
	} else if method != site.Op || len(code) <= len("}") {
		code = site.Op
	} else if site.Plain {
		code = site.Op + ": " + code
	}
	if runes := []rune(code); len(runes) > longest {
		code = string(runes[:longest]) + "..."
	}
	return fmt.Sprintf("%s:%d  %s", path.Base(site.File), site.Line, code)
}

// events names the goroutines, and leaves out the middle of each long run of operations.
func (t *teller) events() (events []props.Event) {
	const edge = 2 // the operations that are kept at either end
	t.nameColumns()
	for i := 0; i < len(t.rows); {
		length := 1
		for i+length < len(t.rows) && t.rows[i].foldsWith(t.rows[i+length]) {
			length++
		}
		run := t.rows[i : i+length]
		if i += length; length > 2*edge+1 {
			gap := row{Text: fmt.Sprintf("  ... %d more", length-2*edge), goroutine: run[0].goroutine}
			run = slices.Concat(run[:edge], []row{gap}, run[length-edge:])
		}
		for _, r := range run {
			r.Thread = t.names[r.goroutine]
			events = append(events, r.Event)
		}
	}
	return events
}

func (r row) foldsWith(later row) bool {
	return r.operation && later.operation && r.Mark+later.Mark == "" && r.goroutine == later.goroutine
}

// nameColumns numbers the goroutines that the account has no name for, in the order of their first rows.
func (t *teller) nameColumns() {
	const mostPlaces = 3 // more would make the page too wide
	threads, others := 0, 0
	for _, r := range t.rows {
		switch g := r.goroutine; {
		case g == nobody || t.names[g] != "":
		case !t.isSubjects(g):
			for threads++; slices.Contains(slices.Collect(maps.Values(t.names)), fmt.Sprint("thread ", threads)); {
				threads++
			}
			t.names[g] = fmt.Sprint("thread ", threads)
		default:
			others++
			t.names[g] = fmt.Sprint("goroutine ", others)
			if site := t.creators.Of(g); site != nil && others <= mostPlaces {
				t.names[g] += fmt.Sprintf(" (%s:%d)", path.Base(site.File), site.Line)
			}
		}
	}
}
