package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stormproof/stormproof/internal/planner/study"
	"github.com/stormproof/stormproof/internal/planner/sweep"
)

// A reader puts the rows of a sweep's tables back at their points. The rows may be in any order.
type reader struct {
	*sweep.Results
	manifest manifest
	keys     keys
	policies []study.Point // the present one too
	points   map[string]study.Point
	runs     [sweep.Stages]map[study.Point][]sweep.Run
	steps    map[study.Point][]step
}

// read loads and verifies the results in dir.
func read(dir string) (*sweep.Results, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	if err := m.Verify(); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, manifestFile), err)
	}
	s, err := m.ParseStudy()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, manifestFile), err)
	}
	r := reader{
		Results: &sweep.Results{Study: s, Version: m.Version}, manifest: m, keys: keysOf(s), policies: s.Policies,
		points: map[string]study.Point{}, steps: map[study.Point][]step{},
	}
	if s.Present != nil && !slices.Contains(s.Policies, *s.Present) {
		r.policies = append(slices.Clone(s.Policies), *s.Present)
	}
	for _, policy := range r.policies {
		for _, situation := range s.Situations {
			at := study.Combine(policy, situation)
			r.points[keyText(r.keys.of(at))] = at
		}
	}
	for stage := range r.runs {
		r.runs[stage] = map[study.Point][]sweep.Run{}
	}
	if err := cmp.Or(
		r.readTable(filepath.Join(dir, runsFile), runColumns(s), r.addRun),
		r.readTable(filepath.Join(dir, checksFile), runColumns(s), r.addRun),
		r.readTable(filepath.Join(dir, loadFile), timelineColumns, r.addStep),
	); err != nil {
		return nil, err
	}
	if !m.IsFirstFormat() {
		r.Probes = map[study.Point][]sweep.Probe{}
		if err := r.readTable(filepath.Join(dir, outagesFile), probeColumns(s), r.addProbe); err != nil {
			return nil, err
		}
	}
	for stage := range sweep.Stages {
		if err := r.gather(stage); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
	}
	if err := r.gatherTimelines(); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return r.Results, nil
}

// keyText joins a row's keys into a text that is the same however they are spelled, as 1.0 or 1, FULL or full.
func keyText(values []string) string {
	var text strings.Builder
	for _, value := range values {
		if x, err := strconv.ParseFloat(value, 64); err == nil {
			value = rounded(x, keyDigits)
		}
		text.WriteString(strings.ToLower(value) + ",")
	}
	return text.String()
}

// readTable passes use each row's point, and its fields in the order of the given columns.
func (r *reader) readTable(path string, columns []string, use func(study.Point, []string) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var sum tableChecksum
	err = eachRow(file, slices.Concat(r.keys.columns(), columns), func(fields []string) error {
		sum.add(fields)
		key := fields[:len(r.keys)]
		at, known := r.points[keyText(key)]
		if !known {
			return fmt.Errorf("%.80q is not a point of the study", strings.Join(key, ","))
		}
		return use(at, fields[len(key):])
	})
	if err == nil {
		err = r.manifest.verifyTable(filepath.Base(path), sum)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *reader) addRun(at study.Point, fields []string) error {
	stage, known := sweep.StageNamed(fields[0])
	if !known {
		return fmt.Errorf("%.40q is not a stage", fields[0])
	}
	values, err := numbers(fields[1:])
	if err != nil {
		return err
	}
	run := sweep.Run{Seed: uint64(values[0]), Values: r.Derive(values[1:])}
	counted := run.Values[study.Requests] >= 0 && run.Values[study.Peak] >= 0
	mayBeMissing := stage == sweep.Weaker // The weaker server may have been too weak to simulate.
	if !counted && !mayBeMissing || run.Values[study.Time] < 0 {
		return errors.New("the time, requests or peak is missing or below 0")
	}
	r.runs[stage][at] = append(r.runs[stage][at], run)
	return nil
}

func (r *reader) addProbe(at study.Point, fields []string) error {
	kind := slices.Index(sweep.ProbeKinds, strings.ToLower(fields[1]))
	if kind < 0 {
		return fmt.Errorf("%.40q is not a stage", fields[1])
	}
	values, err := numbers(slices.Concat(fields[:1], fields[2:]))
	if err != nil {
		return err
	}
	policy, _ := r.Split(at)
	r.Probes[policy] = append(r.Probes[policy], sweep.Probe{
		Point: at, Kind: sweep.ProbeKind(kind), Length: values[0], Seed: uint64(values[1]), Values: r.Derive(values[2:]),
	})
	return nil
}

// A step is a row of [timelineColumns].
type step struct{ seed, length, start, arrived, answered, queued, waiting float64 }

func (r *reader) addStep(at study.Point, fields []string) error {
	v, err := numbers(fields)
	if err != nil {
		return err
	}
	s := step{v[0], v[1], v[2], v[3], v[4], v[5], v[6]}
	if usable := s.length > 0 && min(s.seed, s.start, s.arrived, s.answered) >= 0; !usable {
		return errors.New("a number is missing or below 0")
	}
	r.steps[at] = append(r.steps[at], s)
	return nil
}

// gather puts a stage's cells in the study's order, and checks that no run is missing or there twice.
func (r *reader) gather(stage sweep.Stage) error {
	policies := r.Policies
	switch {
	case stage != sweep.Search && stage != sweep.Confirm && r.Probes != nil: // The present policy ran on the other servers too.
		policies = r.policies
	case stage == sweep.Confirm: // Only some policies were confirmed, but the present one always was.
		policies = slices.DeleteFunc(slices.Clone(r.policies), func(policy study.Point) bool {
			return r.runs[stage][study.Combine(policy, r.Situations[0])] == nil && (r.Present == nil || policy != *r.Present)
		})
	}
	for _, policy := range policies {
		for _, situation := range r.Situations {
			at := study.Combine(policy, situation)
			runs := r.runs[stage][at]
			slices.SortFunc(runs, func(a, b sweep.Run) int { return cmp.Compare(a.Seed, b.Seed) })
			cell := sweep.Cell{Point: at, Runs: runs}
			if !r.Complete(stage, cell) {
				return fmt.Errorf("the %d %v runs of %s are not those of the study's seeds", len(runs), stage, r.Describe(at))
			}
			r.Cells[stage] = append(r.Cells[stage], cell)
		}
	}
	if len(policies) == 0 {
		return fmt.Errorf("%s has no %v runs", checksFile, stage)
	}
	return nil
}

// gatherTimelines puts the steps in order. It skips a policy that has none, as runs in format 1 may have been edited to give another winner.
func (r *reader) gatherTimelines() error {
	points, _ := r.Traced(r.Recommend())
	if len(points) > 0 && len(r.steps) == 0 {
		return fmt.Errorf("%s has no rows", loadFile)
	}
	for _, at := range points {
		steps := r.steps[at]
		if steps == nil {
			continue
		}
		slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.start, b.start) })
		t := study.Timeline{Point: at, Seed: uint64(steps[0].seed), Step: steps[0].length}
		for _, s := range steps {
			t.Requests, t.Answered = append(t.Requests, s.arrived), append(t.Answered, s.answered)
			if !math.IsNaN(s.queued + s.waiting) {
				t.Queue, t.Waiting = append(t.Queue, s.queued), append(t.Waiting, s.waiting)
			}
		}
		r.Timelines = append(r.Timelines, t)
	}
	return nil
}
