package engine

import (
	"fmt"
	"maps"
	"slices"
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
