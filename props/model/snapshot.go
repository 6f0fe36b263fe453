package model

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A snapshot is a Go value as it was when a call took or returned it. The judge looks at it much later,
// by when a slice or a pointer that the subject shares may hold something else.
type snapshot struct {
	value reflect.Value // for handing back to whoever returned it
	label string        // the field's name or the map's key, if it has one
	text  string        // of a value without parts
	parts []snapshot
	// A handle's text is only its type. Its name, if it has been given one, tells it from others in an account.
	isHandle bool
	name     string
	err      error // of a value that is an error
}

// unquoted marks a text or a label that is a string as it came. It is quoted only to be shown: snapshots are taken
// while a case runs, so the fuzzer would take the many branches of quoting for the subject's, and explore them.
const unquoted = "\x00"

func quoted(text string) string {
	if plain, isString := strings.CutPrefix(text, unquoted); isString {
		return strconv.Quote(plain)
	}
	return text
}

// A snapshotter takes snapshots. It tells times from the start of the case.
type snapshotter struct {
	start    time.Time
	underWay []uintptr // the pointers that lead to the present value, so that a cycle ends
}

func (c snapshotter) takeAll(values []reflect.Value) []snapshot {
	snapshots := make([]snapshot, len(values))
	for i, v := range values {
		snapshots[i] = c.take(v)
	}
	return snapshots
}

func (c snapshotter) take(v reflect.Value) snapshot {
	s := snapshot{value: v}
	switch t := v.Type(); {
	case t == durationType:
		s.text = time.Duration(v.Int()).String()
	case t == timeType:
		s.text = c.timeText(v)
	case v.CanInt():
		s.text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		s.text = strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		const digits = 9 // two right implementations may round the last ones differently
		s.text = strconv.FormatFloat(v.Float()+0, 'g', digits, t.Bits())
	case t.Kind() == reflect.Bool:
		s.text = strconv.FormatBool(v.Bool())
	case t.Kind() == reflect.String:
		s.text = unquoted + v.String()
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		for i := range v.Len() {
			s.parts = append(s.parts, c.take(copyOf(v.Index(i))))
		}
	case t.Kind() == reflect.Map:
		for key, element := range v.Seq2() {
			s.parts = append(s.parts, c.take(element).keyedBy(c.take(key)))
		}
		slices.SortFunc(s.parts, func(a, b snapshot) int { return cmp.Compare(a.label, b.label) })
	case t.Kind() == reflect.Struct:
		s.value = copyOf(v)
		for field, value := range s.value.Fields() {
			exposed := reflect.NewAt(field.Type, value.Addr().UnsafePointer()).Elem() // unexported fields count too
			s.parts = append(s.parts, c.take(exposed).labelled(field.Name))
		}
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface || t.Kind() == reflect.Func || t.Kind() == reflect.Chan:
		c.takeReference(&s)
	default:
		s.text = fmt.Sprint(v)
	}
	return s
}

// takeReference looks into a value only if it is data. One with methods, a function or a channel is a
// handle, whose insides differ between any two implementations, so only whether it is nil counts.
func (c snapshotter) takeReference(s *snapshot) {
	const mostYielded = 10_000 // of an iterator, which may be endless
	switch v, t := s.value, s.value.Type(); {
	case v.IsNil():
		s.text = "nil"
	case t.Implements(errorType):
		s.err, _ = reflect.TypeAssert[error](v)
		s.text = "error"
	case t.Kind() == reflect.Func && t.CanSeq():
		for element := range v.Seq() {
			if s.parts = append(s.parts, c.take(element)); len(s.parts) == mostYielded {
				break
			}
		}
	case t.Kind() == reflect.Func && t.CanSeq2():
		for key, element := range v.Seq2() {
			if s.parts = append(s.parts, c.take(element).keyedBy(c.take(key))); len(s.parts) == mostYielded {
				break
			}
		}
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		s.parts = []snapshot{c.take(v.Elem())}
	case t.Kind() == reflect.Pointer && !isHandle(t) && !slices.Contains(c.underWay, v.Pointer()):
		c.underWay = append(slices.Clip(c.underWay), v.Pointer())
		s.parts = []snapshot{c.take(copyOf(v.Elem()))}
	default:
		s.text, s.isHandle = "some "+cmp.Or(t.Name(), t.String()), true
	}
}

// isHandle reports whether a pointer leads to an object with methods and no exported field.
func isHandle(pointer reflect.Type) bool {
	if pointer.NumMethod() == 0 || pointer.Elem().Kind() != reflect.Struct || pointer.Elem() == timeType {
		return false
	}
	return !slices.ContainsFunc(slices.Collect(pointer.Elem().Fields()), reflect.StructField.IsExported)
}

func (c snapshotter) timeText(v reflect.Value) string {
	instant, _ := reflect.TypeAssert[time.Time](v)
	if instant.IsZero() {
		return "no time"
	}
	return "start+" + instant.Sub(c.start).String()
}

func copyOf(v reflect.Value) reflect.Value {
	duplicate := reflect.New(v.Type()).Elem()
	duplicate.Set(v)
	return duplicate
}

func (s snapshot) labelled(label string) snapshot {
	s.label = label
	return s
}

func (s snapshot) keyedBy(key snapshot) snapshot {
	if key.value.Kind() == reflect.String {
		return s.labelled(key.text)
	}
	return s.labelled(key.String())
}

// looksLike compares two snapshots of one side. All errors look alike.
func (s snapshot) looksLike(other snapshot) bool {
	return s.text == other.text && s.name == other.name && s.label == other.label && slices.EqualFunc(s.parts, other.parts, snapshot.looksLike)
}

func (s snapshot) String() string {
	if s.err != nil {
		return fmt.Sprintf("error %.60q", fmt.Sprint(s.err))
	}
	if s.text != "" {
		return cmp.Or(s.name, quoted(s.text))
	}
	var parts []string
	for _, part := range s.parts {
		if part.label != "" {
			parts = append(parts, quoted(part.label)+": "+part.String())
		} else {
			parts = append(parts, part.String())
		}
	}
	switch s.value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return parts[0]
	case reflect.Struct, reflect.Map:
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// join lists values, each cut to what a line has room for.
func join(values []snapshot) string {
	const widest = 100
	var texts []string
	for _, v := range values {
		text := v.String()
		if runes := []rune(text); len(runes) > widest {
			text = string(runes[:widest/2]) + " ... " + string(runes[len(runes)-widest/2:])
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

// answer words a call's results. It leaves out a nil error, and the zero values beside any other.
func answer(results []snapshot) string {
	shown := slices.DeleteFunc(slices.Clone(results), func(s snapshot) bool {
		return s.value.IsZero() && (s.value.Type() == errorType || failure(results) != nil)
	})
	if len(shown) == 0 && len(results) > 0 {
		return "ok"
	}
	return join(shown)
}

// failure returns the error among a call's results, if there is one.
func failure(results []snapshot) error {
	for _, s := range results {
		if s.err != nil {
			return s.err
		}
	}
	return nil
}
