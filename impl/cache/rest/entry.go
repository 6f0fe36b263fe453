package rest

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	maxBody = 1 << 20 // bytes in a POST
	forever = time.Duration(math.MaxInt64)
)

// An entry is what a POST asks for.
type entry struct {
	key   string
	reply []byte
	ttl   time.Duration
}

// A parser is reused from request to request. It keeps each field's text exactly as it was sent.
type parser struct {
	body, unread    bytes.Buffer
	decoder         jsontext.Decoder
	key, value, ttl []byte
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// What is inside a value is the client's business. The names and the key are checked below.
var anyValue = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func readEntry(w http.ResponseWriter, r *http.Request) (entry, error) {
	if r.ContentLength > maxBody {
		return entry{}, &http.MaxBytesError{Limit: maxBody}
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.body.Reset()
	if _, err := p.body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return entry{}, fmt.Errorf("reading the body: %w", err)
	}
	if err := p.split(bytes.TrimPrefix(p.body.Bytes(), []byte("\uFEFF"))); err != nil {
		return entry{}, err
	}
	return p.entry()
}

// split finds the three fields.
func (p *parser) split(body []byte) error {
	if !utf8.Valid(body) {
		return errors.New("the body is not UTF-8")
	}
	p.key, p.value, p.ttl, p.unread = nil, nil, nil, *bytes.NewBuffer(body)
	p.decoder.Reset(&p.unread, anyValue...)
	if open, err := p.decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New(`the body must be a JSON object such as {"key": "a", "value": 1}`)
	}
	for {
		name, err := p.decoder.ReadToken()
		if err != nil {
			return malformed(err)
		}
		if name.Kind() == '}' {
			break
		}
		field, err := p.field(name.String())
		if err != nil {
			return err
		}
		value, err := p.decoder.ReadValue()
		if err != nil {
			return malformed(err)
		}
		*field = body[:p.decoder.InputOffset()][int(p.decoder.InputOffset())-len(value):]
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("the body has more after its JSON object")
	}
	return nil
}

func malformed(err error) error { return fmt.Errorf("the body is not valid JSON: %.200s", err.Error()) }

func (p *parser) field(name string) (*[]byte, error) {
	var field *[]byte
	switch name {
	case "key":
		field = &p.key
	case "value":
		field = &p.value
	case "ttl_seconds":
		field = &p.ttl
	default:
		return nil, fmt.Errorf("unknown field %.40q: want key, value and ttl_seconds", name)
	}
	if *field != nil {
		return nil, fmt.Errorf("the field %s is there twice", name)
	}
	return field, nil
}

func (p *parser) entry() (entry, error) {
	key, err := jsontext.AppendUnquote(nil, p.key)
	if err != nil || len(key) == 0 {
		return entry{}, errors.New("key must be a string of Unicode text, and not empty")
	}
	if p.value == nil {
		return entry{}, errors.New("value is missing")
	}
	e := entry{key: string(key), ttl: forever}
	if p.ttl != nil && string(p.ttl) != "null" {
		seconds, _ := strconv.ParseFloat(string(p.ttl), 64) // 0 for what is no number, and infinite for a huge one
		if seconds <= 0 {
			return entry{}, errors.New("ttl_seconds must be a positive number, or null")
		}
		if nanoseconds := math.Round(seconds * float64(time.Second)); nanoseconds < float64(forever) {
			e.ttl = max(1, time.Duration(nanoseconds))
		}
	}
	e.reply = slices.Concat([]byte(`{"key":`), p.key, []byte(`,"value":`), p.value, []byte("}\n"))
	return e, nil
}
