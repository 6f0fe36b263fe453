package engine

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
	"time"

	"github.com/stormproof/stormproof/props"
)

// extremeOneIn is the share of the generated cases, and of the time, that goes to extreme ones.
const extremeOneIn = 5

// An exploration is one pass through a system's cases.
type exploration[Setup, Step, History any] struct {
	*Checker[Setup, Step, History]
	ctx context.Context
	// began moves on by any time that is not charged to the budget, such as that of a reduction.
	began     time.Time
	generated int
}

// Explore runs the system's cases in this order:
//
//	always                  if there is time
//	1. the everyday core
//	                        2. the long cases, after System.BeforeLong generated ones
//	                        3. everyday generated cases
//	4. the last cases
//	5. the extreme core
//	                        6. extreme generated cases
//	                        7. more of both, under a Budget
//
// The left column makes the verdict independent of the machine's speed. Extremes come late so that an
// overflow after a century does not hide a fault that users will meet tomorrow.
func (c *Checker[Setup, Step, History]) Explore(ctx context.Context) props.Report {
	defer runtime.KeepAlive(Ballast())

	e := exploration[Setup, Step, History]{Checker: c, ctx: ctx, began: time.Now()}
	core, extremeCore := c.split(c.system.Core)
	budget := cmp.Or(c.options.Budget, c.system.Budget, defaultBudget)
	everydayBudget, everyday, extreme := budget, c.system.Cases, 0
	if c.allowsExtremes() {
		extreme = c.system.Cases / extremeOneIn
		everydayBudget, everyday = budget-budget/extremeOneIn, everyday-extreme
	}
	c.report.Planned = len(core) + len(extremeCore) + c.system.Cases

	e.runCore(slices.Values(core))
	early := min(c.system.BeforeLong, everyday)
	e.runUntil(everydayBudget, early, func(int) Case[Setup, Step] { return e.generate(false) })
	var long, extremeLong []Case[Setup, Step]
	if !c.finished() && !e.outOfTime(everydayBudget) { // even making them takes a while
		long, extremeLong = c.split(c.system.Long)
		c.report.Planned += len(long) + len(extremeLong)
	}
	e.runUntil(everydayBudget, len(long), func(i int) Case[Setup, Step] { return long[i] })
	e.runUntil(everydayBudget, everyday-early, func(int) Case[Setup, Step] { return e.generate(false) })
	e.runLast()
	e.runCore(slices.Values(extremeCore))
	e.runUntil(budget, len(extremeLong), func(i int) Case[Setup, Step] { return extremeLong[i] })
	e.runUntil(budget, extreme, func(int) Case[Setup, Step] { return e.generate(true) })
	for c.options.Budget > 0 && !c.finished() && !e.outOfTime(budget) {
		e.run(e.generate(c.allowsExtremes() && e.generated%extremeOneIn == 0))
	}
	c.report.CutShort = !c.finished() && c.report.Cases < c.report.Planned
	return c.Conclusion()
}

// Ballast slows the collector for as long as it is kept alive. Cases make much garbage and keep next to nothing, so
// that would run a hundred times a second. It paces itself by the live heap, and this block, which is never touched,
// makes that look larger.
func Ballast() []byte { return make([]byte, 16<<20) }

// Screen runs core cases only until a pass would not be empty. It is for engines that bring their own
// cases one at a time, and so never see the sum of what was checked.
func (c *Checker[Setup, Step, History]) Screen(ctx context.Context) props.Report {
	core, _ := c.split(c.system.Core)
	for i := 0; i < len(core)+c.system.Cases && !c.finished() && c.whyEmpty() != ""; i++ {
		if i < len(core) {
			c.Examine(ctx, core[i])
		} else if len(core) == 0 {
			c.Examine(ctx, c.nth(i))
		}
	}
	return c.Conclusion()
}

// FromChoices makes a case of another engine's choices, which also decide whether it may be extreme.
func (c *Checker[Setup, Step, History]) FromChoices(choices *Choices) Case[Setup, Step] {
	choices.extreme = c.allowsExtremes() && choices.OneIn(extremeOneIn)
	return c.system.Generate(choices)
}

func (c *Checker[Setup, Step, History]) allowsExtremes() bool {
	return c.system.Extreme != nil && !c.options.NoExtremes
}

// split sorts fixed cases into the everyday and the extreme, and drops the latter if the options say so.
func (c *Checker[Setup, Step, History]) split(fixed func() []Case[Setup, Step]) (everyday, extreme []Case[Setup, Step]) {
	if fixed == nil {
		return nil, nil
	}
	for _, kase := range fixed() {
		if !c.system.IsExtreme(kase) {
			everyday = append(everyday, kase)
		} else if c.allowsExtremes() {
			extreme = append(extreme, kase)
		}
	}
	return everyday, extreme
}

// nth returns one of the seed's everyday generated cases.
func (c *Checker[Setup, Step, History]) nth(index int) Case[Setup, Step] {
	return c.system.Generate(Seeded(c.options.Seed, index))
}

func (e *exploration[Setup, Step, History]) generate(extreme bool) Case[Setup, Step] {
	choices := Seeded(e.options.Seed, e.generated)
	choices.extreme = extreme
	e.generated++
	return e.system.Generate(choices)
}

func (e *exploration[Setup, Step, History]) outOfTime(budget time.Duration) bool {
	unlimited := e.options.AllCases && e.options.Budget == 0
	return !unlimited && time.Since(e.began) > budget
}

func (e *exploration[Setup, Step, History]) runUntil(budget time.Duration, count int, nth func(int) Case[Setup, Step]) {
	for i := 0; i < count && !e.finished() && !e.outOfTime(budget); i++ {
		e.run(nth(i))
	}
}

func (e *exploration[Setup, Step, History]) runCore(cases iter.Seq[Case[Setup, Step]]) {
	if e.finished() {
		return
	}
	for kase := range cases {
		e.report.Core++
		if e.run(kase); e.finished() {
			return
		}
	}
}

// runLast is not charged to the budget: its cases mostly sleep.
func (e *exploration[Setup, Step, History]) runLast() {
	if e.system.Last == nil {
		return
	}
	spent, before := time.Since(e.began), e.report.Cases
	e.runCore(e.system.Last(e.waives))
	e.began = time.Now().Add(-spent)
	e.report.Planned += e.report.Cases - before
}

// run examines a case again after each failure, since it may break a further clause.
func (e *exploration[Setup, Step, History]) run(kase Case[Setup, Step]) {
	spent := time.Since(e.began)
	for failed := e.Examine(e.ctx, kase); failed; failed = !e.finished() && e.examine(e.ctx, kase) {
		e.began = time.Now().Add(-spent)
	}
}
