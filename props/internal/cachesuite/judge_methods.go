package cachesuite

import (
	"slices"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props"
)

// This file has the judge's part for the optional methods that have clauses of their own.

var clauseOfRule = [...]props.Clause{
	oracle.RuleLoad: Load, oracle.RuleLoadError: LoadError, oracle.RuleLoadOnce: LoadOnce,
	oracle.RuleWriteWins: WriteWins, oracle.RuleLoadCancel: LoadCancel, oracle.RuleOnRemove: OnRemove,
}

// events returns the calls in the terms of the rules that look at a whole history.
func (h *History) events() []oracle.CacheEvent {
	events := make([]oracle.CacheEvent, len(h.Calls))
	for i, call := range h.Calls {
		e := &events[i]
		e.CacheCall, e.Called, e.Returned = call.forOracle(), call.Called, call.Returned
		if c := call.caller; call.Op == GetOrLoad {
			e.Failed, e.Cancelled, e.Waiting = c.err != nil, c.cancelled, c.waiting
			// A load that its cache has started on its own account may outlast the case.
			e.Loads = slices.DeleteFunc(slices.Clone(c.loads), func(l oracle.CacheLoad) bool { return l.Ended == 0 })
		}
	}
	return events
}

// A part is what a call does at one instant, where that is not all that it does.
type part struct {
	oracle.CacheCall
	of *Call
}

// whole returns the call that c is, or is a part of.
func (c *Call) whole() *Call {
	if c.part != nil {
		return c.part.of
	}
	return c
}

// takeApart returns a call for each of the history's instants. A part has the op of the plain call that it is most like.
func (t *trial) takeApart(events []oracle.CacheEvent) (calls []*Call) {
	like := map[oracle.CacheOp]Op{oracle.CacheGet: Get, oracle.CacheLoadBegins: Get, oracle.CacheLoadEnds: Set}
	for i, instant := range t.contract.Instants(events) {
		whole := t.Calls[instant.Of]
		if instant.Op == events[instant.Of].Op {
			calls = append(calls, whole)
			continue
		}
		c := &Call{Op: release, Key: instant.Key, Value: instant.Value, part: &part{instant.CacheCall, whole}}
		if op, has := like[instant.Op]; has {
			c.Op = op
		}
		c.Hit, c.Got, c.From, c.To = instant.Hit, instant.Value, instant.Start, instant.End
		c.OnThread, c.Called, c.Returned = whole.OnThread, instant.From, instant.To
		c.settled = whole.settled && (i == 0 || calls[i-1].whole() != whole) && instant.From == whole.Called
		calls = append(calls, c)
	}
	return calls
}

// judgeCallers applies the rules on what each caller of GetOrLoad gets, and reports whether the entries can be judged too.
func (t *trial) judgeCallers(events []oracle.CacheEvent) (goOn bool) {
	findings := t.contract.JudgeLoads(events)
	slices.SortStableFunc(findings.Breaches, func(a, b oracle.CacheBreach) int { return int(a.Rule - b.Rule) })
	goOn = !t.cutShort
	for _, b := range findings.Breaches {
		if t.cutShort && !t.madeUpValue(events, b) {
			continue
		}
		t.Break(clauseOfRule[b.Rule], b.Call+1, b.Why)
		goOn = goOn && t.Waives(clauseOfRule[b.Rule]) && b.Rule >= oracle.RuleLoadOnce
	}
	// A cache that keeps errors gives them room, of which the contract knows nothing.
	goOn = goOn && (!t.Waives(LoadError) || !slices.ContainsFunc(events, func(e oracle.CacheEvent) bool { return e.Failed }))
	if goOn {
		t.tally(findings)
	}
	return goOn
}

// madeUpValue tells the one breach that counts after a loader's panic. Callers that it left blocked are missing
// from the history, along with their loads, so only an empty value is known to have come from nowhere.
func (t *trial) madeUpValue(events []oracle.CacheEvent, b oracle.CacheBreach) bool {
	return b.Rule == oracle.RuleLoad && !events[b.Call].Failed && events[b.Call].Value == ""
}

func (t *trial) tally(findings oracle.CacheFindings) {
	for rule, n := range findings.Tested {
		t.Tested(clauseOfRule[rule], n)
	}
}

func (t *trial) judgeRemovals(events []oracle.CacheEvent) {
	findings := t.contract.JudgeRemovals(events, t.removals.seen(), t.removals.swept)
	t.tally(findings)
	if len(findings.Breaches) == 0 {
		return
	}
	record := t.Break
	if t.RealTime { // The goroutine that calls back may have been held up.
		record = t.BreakIfRepeated
	}
	record(OnRemove, findings.Breaches[0].Call+1, findings.Breaches[0].Why)
}

// blameMethod finds the optional method to blame for a refusal of these calls, if they use any. It is the last one
// in the contract, since the reducer may move on to an earlier clause. Where a method is known to be wrong, nothing
// else can be told, so that one is blamed.
func (t *trial) blameMethod(calls []*Call) (clause props.Clause, used bool) {
	for _, m := range methods {
		if slices.ContainsFunc(calls, func(c *Call) bool { return c.whole().Op == m.op }) || m.op == Settle && t.background {
			if clause, used = m.clauses[0], true; t.Waives(clause) {
				break
			}
		}
	}
	return clause, used
}

// blameLoads looks for a promise about overlapping loads without which the calls would be allowed.
func (t *trial) blameLoads(allows func(oracle.CacheContract) bool) (clause props.Clause, why string, found bool) {
	loose := t.contract
	if loose.LoadsAgain = true; allows(loose) {
		return LoadOnce, "callers that missed together did not share one load", true
	}
	if loose.LoadMayWin = true; allows(loose) {
		return WriteWins, "a load has been stored over a write that came while it was under way", true
	}
	return clause, "", false
}

// Control returns a case without the calls that a clause is about, if it is that of an optional method.
func Control(c Case, clause props.Clause) (_ Case, ok bool) {
	i := slices.IndexFunc(methods, func(m method) bool { return m.clauses[0] == clause })
	if i < 0 || !uses(c, methods[i].op) {
		return c, false
	}
	c = c.Clone()
	without(methods[i].op)(&c)
	return c, true
}

// without is the edit that does to a case what the lack of a method would.
func without(op Op) edit {
	return func(c *Case) { c.Steps = lacking{op: "left out"}.adaptAll(c.Steps) }
}

func (l lacking) adaptAll(steps []Step) (adapted []Step) {
	for _, step := range steps {
		if step, usable := l.adapt(step); usable {
			adapted = append(adapted, step)
		}
	}
	return adapted
}
