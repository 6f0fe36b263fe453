package txtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/stormproof/stormproof/props/internal/child"
	"github.com/stormproof/stormproof/props/internal/engine"
)

func checkProgram(program *child.Program, o engine.Options) (engine.Check, error) {
	system, err := newSystem(o)
	if err != nil {
		return nil, err
	}
	// The protocol promises a program at most a few hundred transactions in a case.
	system.Long, system.Last, system.Generate = nil, nil, generate
	system.Budget = 0 // A program needs the usual time to get past the core.
	system.Reset = program.Close
	program.LetTidyUp()
	p := newPatience()
	return engine.NewChecker(child.Adapt(system), func(ctx context.Context, c txCase) (h history, err error) {
		err = program.Multiplex(ctx, func(s *child.Multiplexer) error {
			if err := open(s); err != nil {
				return err
			}
			return execute(&programStore{lines: s}, c, &h, new(engine.Clock), p)
		})
		return h, err
	}, o)
}

// open starts a case. A program that cannot, as when its database refuses the password, is not blamed.
func open(lines *child.Multiplexer) (err error) {
	_ = child.Request(lines, 0, engine.SetupLine(setup{}), false, func(r struct{ Error string }) error { // it is not optional
		if r.Error != "" {
			err = fmt.Errorf("%w: it says %q", engine.ErrSetup, r.Error)
		}
		return nil
	})
	return err
}

// A programStore numbers its transactions as they begin. The one that loads it is 0.
type programStore struct {
	lines *child.Multiplexer
	begun atomic.Int64
}

type programTx struct {
	lines    *child.Multiplexer
	number   int
	beginErr error
}

type reply struct {
	Error string
	Value json.RawMessage
	Items map[string]int
}

// ask returns the error that the program answers with, and otherwise hands its answer to use, if set.
func (t *programTx) ask(s step, use func(reply) error) (err error) {
	if t.beginErr != nil && s.Op != rollback {
		return t.beginErr
	}
	s.Tx = t.number
	unsupported := child.Request(t.lines, s.Tx, engine.AppendLine(nil, s), s.optional(), func(r reply) error {
		if r.Error != "" {
			err = errors.New(r.Error)
		} else if use != nil {
			return use(r)
		}
		return nil
	})
	return errors.Join(unsupported, err)
}

func (s *programStore) Begin() Tx {
	t := &programTx{lines: s.lines, number: int(s.begun.Add(1) - 1)}
	t.beginErr = t.ask(step{Op: begin}, nil)
	return t
}

func (t *programTx) Get(key string) (value int, found bool, err error) {
	err = t.ask(step{Op: get, Key: key}, func(r reply) error {
		found = string(r.Value) != "null"
		if json.Unmarshal(r.Value, &value) != nil {
			return child.Want(`{"value": 1}, {"value": null} or {"error": "text"}`)
		}
		return nil
	})
	return value, found, err
}

func (t *programTx) Scan(from, to string) (items map[string]int, err error) {
	err = t.ask(step{Op: scan, Key: from, To: to}, func(r reply) error {
		items = r.Items
		if items == nil {
			return child.Want(`{"items": {"a": 1}}, {"error": "text"} or {"unsupported": true}`)
		}
		return nil
	})
	return items, err
}

func (t *programTx) Put(key string, value int) error {
	return t.ask(step{Op: put, Key: key, Value: value}, nil)
}
func (t *programTx) Delete(key string) error { return t.ask(step{Op: del, Key: key}, nil) }
func (t *programTx) Commit() error           { return t.ask(step{Op: commit}, nil) }
func (t *programTx) Rollback()               { _ = t.ask(step{Op: rollback}, nil) } // it cannot fail
