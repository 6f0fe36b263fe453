package engine

import "slices"

// A vocabulary is what a [Climber] has of its dictionary. It goes through the words once, with up to half of its
// inputs, and after that picks one now and then.
type vocabulary struct {
	seeds []records
	words [][]byte // in the order of the source
	done  int      // how many of them have had their turn

	moreWords       func() ([][]byte, bool)
	closeDictionary func()
	readAll         bool
	spentOnWords    int
}

// A word has to come into the right argument of the right call, and so needs several inputs.
const triesPerWord = 16

// Few steps have a use for more literals than this.
const usualLiterals = 3

func (c *Climber) tryNextWord() {
	if c.done == len(c.words) {
		words, more := c.moreWords()
		c.words, c.readAll = append(c.words, words...), !more
		c.offer([]byte{}) // Reading took time, so the caller of Step must get to look at its clock.
		return
	}
	c.done++
	for range triesPerWord {
		c.scatter(c.words[c.done-1], c.seeds[c.random.IntN(len(c.seeds))])
	}
	c.spentOnWords += triesPerWord
}

// tryAnyWord favours the first words, which are the nearest to the test.
func (c *Climber) tryAnyWord() {
	inputs := c.seeds
	if len(c.guarded) > 0 && c.random.IntN(2) == 0 {
		inputs = c.guarded
	}
	word := c.words[c.random.IntN(1+c.random.IntN(len(c.words)))]
	c.scatter(word, inputs[c.random.IntN(len(inputs))])
}

// formsOf returns a word as the start, the end and the middle of a text. As often again it is the whole, since most
// comparisons are of that, and those of numbers always.
func formsOf(word []byte) [][]byte {
	letter := []byte("a")
	return [][]byte{word, word, word, slices.Concat(word, letter), slices.Concat(letter, word), slices.Concat(letter, word, letter)}
}

// scatter tries an input with a word in a few of its literals.
func (c *Climber) scatter(word []byte, r records) {
	const mostDoublings, setupOneIn = 3, 8
	forms := formsOf(word)
	for range 1 << c.random.IntN(mostDoublings+1) {
		i := 0
		if len(r) > 1 && c.random.IntN(setupOneIn) > 0 {
			i = 1 + c.random.IntN(len(r)-1)
		}
		r = r.withLiteral(i, 1+c.random.IntN(max(usualLiterals, len(r[i]))), forms[c.random.IntN(len(forms))]).echoed(i, c.random.IntN(2), c.random)
	}
	c.explore(r)
}

// tryNearbyWords is for an input that has got past a comparison, perhaps by the latest word. The next is probably
// of another argument of that call, with a word that stands close by in the source, as in key == "role" && value == "admin".
func (c *Climber) tryNearbyWords(r records, compared place) {
	const reach, furtherSteps = 4, 4
	i, known := compared.record, r[compared.record][compared.part]
	for _, word := range c.words[max(0, c.done-1-reach):min(c.done+reach, len(c.words))] {
		for _, form := range formsOf(word) {
			// A case ends by using each text in every way, so the known one may not be in the argument that is compared.
			for pair := range usualLiterals * usualLiterals {
				if first, second := 1+pair/usualLiterals, 1+pair%usualLiterals; first != second {
					c.explore(r.withLiteral(i, first, known).withLiteral(i, second, form).echoed(i, furtherSteps, c.random))
				}
			}
		}
	}
}
