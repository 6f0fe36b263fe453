package chart

import (
	"bytes"
	"context"
	"encoding/csv"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/stormproof/stormproof/internal/progress"
)

// An Exhibit is a table, and optionally the figure that is drawn from it.
type Exhibit struct {
	Name   string
	Table  func() [][]string // the first row names the columns
	Figure func() Figure     // called once for each format, as drawing changes a figure
}

// Write saves each exhibit in dir as CSV and in every format. It renders them all, on every core,
// before it writes any, so that an interruption leaves the last complete set.
func Write(ctx context.Context, dir string, exhibits ...Exhibit) error {
	type file struct {
		name    string
		render  func() ([]byte, error)
		content []byte
	}
	var files []*file
	for _, e := range exhibits {
		files = append(files, &file{name: e.Name + ".csv", render: func() ([]byte, error) {
			var text bytes.Buffer
			err := csv.NewWriter(&text).WriteAll(e.Table())
			return text.Bytes(), err
		}})
		for _, format := range Formats {
			if e.Figure != nil {
				files = append(files, &file{name: e.Name + "." + format, render: func() ([]byte, error) { return e.Figure().Render(format) }})
			}
		}
	}

	bar := progress.Start("drawing", int64(len(files)))
	defer bar.Stop()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				f.content, err = f.render()
			}
			bar.Add(1)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.WriteFile(filepath.Join(dir, f.name), f.content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
