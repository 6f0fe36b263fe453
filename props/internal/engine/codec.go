package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/stormproof/stormproof/internal/lines"
)

const (
	formatVersion = 1
	maxSteps      = 100_000
)

// Header is the first line of a case's text form. The setup follows, then a line for each step.
type Header struct {
	Version  int               `json:"stormproof"`
	System   string            `json:"system"`
	Settings map[string]string `json:"settings,omitempty"`
}

// Encode returns a case's text form.
func Encode[Setup, Step any](h Header, c Case[Setup, Step]) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	h.Version = formatVersion
	err := errors.Join(encoder.Encode(h), encoder.Encode(c.Setup))
	for _, step := range c.Steps {
		err = errors.Join(err, encoder.Encode(step))
	}
	if err != nil {
		panic(err) // a system whose cases are not plain data
	}
	return text.String()
}

// ErrOtherSystem is a case that belongs to a system other than the one asked for.
var ErrOtherSystem = errors.New("a case of another system")

// Decode reads a case of the named system. It does not validate it.
func Decode[Setup, Step any](r io.Reader, system string) (h Header, c Case[Setup, Step], err error) {
	read := 0
	err = lines.Each(r, func(line string) error {
		switch read++; {
		case read == 1:
			return decodeHeader(line, system, &h)
		case read == 2:
			return decodeLine(line, &c.Setup)
		case len(c.Steps) == maxSteps:
			return fmt.Errorf("more than %d steps", maxSteps)
		}
		c.Steps = append(c.Steps, *new(Step))
		return decodeLine(line, &c.Steps[len(c.Steps)-1])
	})
	if err == nil && read < 2 {
		err = errors.New("incomplete: want a header line and a setup line")
	}
	return h, c, err
}

var systemName = regexp.MustCompile(`^[A-Za-z]+$`)

func decodeHeader(line, system string, h *Header) error {
	err := decodeLine(line, h)
	switch {
	case h.Version > formatVersion:
		return fmt.Errorf("saved in format %d, and this release reads up to %d: upgrade stormproof", h.Version, formatVersion)
	case err != nil:
		return err
	case h.Version < 1 || !systemName.MatchString(h.System):
		return fmt.Errorf(`want a header such as {"stormproof":%d,"system":%q}`, formatVersion, system)
	case !strings.EqualFold(h.System, system):
		return fmt.Errorf("%w (%s)", ErrOtherSystem, h.System)
	}
	return nil
}

func decodeLine[T any](line string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("want one JSON object on each line: %w", err)
	}
	if decoder.InputOffset() < int64(len(line)) {
		return errors.New("want one JSON object on each line: found more after it")
	}
	return nil
}
