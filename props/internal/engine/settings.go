package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// ReadSettings hands each setting to the reader of its name, and refuses one that has none.
func ReadSettings(settings map[string]string, readers map[string]func(value string) error) error {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		read, known := readers[name]
		if !known {
			return fmt.Errorf("unknown setting %q: this suite has %v", name, slices.Sorted(maps.Keys(readers)))
		}
		if err := read(settings[name]); err != nil {
			return fmt.Errorf("setting %s=%s: %w", name, settings[name], err)
		}
	}
	return nil
}

// Flag reads a setting that is true or false.
func Flag(into *bool) func(string) error {
	return func(text string) (err error) {
		*into, err = strconv.ParseBool(text)
		return err
	}
}

// Duration reads a setting that is a positive duration.
func Duration(into *time.Duration, most time.Duration) func(string) error {
	return func(text string) (err error) {
		if *into, err = time.ParseDuration(text); err == nil && (*into <= 0 || *into > most) {
			err = fmt.Errorf("want more than 0, and at most %v", most)
		}
		return err
	}
}
