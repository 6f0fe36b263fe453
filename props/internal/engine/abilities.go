package engine

import (
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/stormproof/stormproof/props"
)

// ErrSetup is a subject that cannot be checked as it is, whatever the case.
var ErrSetup = errors.New("cannot check this subject")

// Optional returns subject as Ability, an interface of one method, or nil if it has no such method.
// One of that name with another signature is an error, since skipping it would pass unnoticed.
func Optional[Ability, Subject any](subject Subject) (Ability, error) {
	value := reflect.ValueOf(subject)
	ability, ok := reflect.TypeAssert[Ability](value)
	if ok {
		return ability, nil
	}
	want := reflect.TypeFor[Ability]().Method(0)
	if got := value.MethodByName(want.Name); got.IsValid() {
		return ability, fmt.Errorf("%w: %v has %s as %v, and the suite wants %v", ErrSetup, value.Type(), want.Name, got.Type(), want.Type)
	}
	if _, onPointer := reflect.PointerTo(value.Type()).MethodByName(want.Name); onPointer {
		return ability, fmt.Errorf("%w: %s is a method of *%v; return a pointer", ErrSetup, want.Name, value.Type())
	}
	return ability, nil
}

// Closer returns the subject's Close() or Close() error, or else a function that does nothing.
func Closer[Subject any](subject Subject) (func(), error) {
	if closer, _ := Optional[io.Closer](subject); closer != nil {
		return func() { _ = closer.Close() }, nil // no contract says when Close may fail
	}
	closer, err := Optional[interface{ Close() }](subject)
	if closer == nil {
		return func() {}, err
	}
	return closer.Close, nil
}

// Closing is the part of a history that remembers a Close which did not return.
type Closing struct{ underWay bool }

// Close calls what [Closer] returned.
func (c *Closing) Close(closeSubject func()) {
	c.underWay = true
	closeSubject()
	c.underWay = false
}

// WithClose ends an account with the Close, if the subject crashed in that.
func (c Closing) WithClose(account []props.Line) []props.Line {
	if c.underWay {
		return append(account, props.Line{Call: "close()"})
	}
	return account
}
