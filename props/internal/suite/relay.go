package suite

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stormproof/stormproof/internal/files"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A relay takes a failure, or a case that hangs, from a worker of the fuzzer to the coordinator, past package testing.
//
// If the worker failed its input, Go would store those bytes in testdata/fuzz: a second copy of the failure, which
// is not reduced, and which means another case once a generator changes. And every worker that met the fault
// would save a case of its own. So they use a folder that the coordinator has made:
//
//	the first worker to fail            the coordinator
//	writes "claim"                      (has this to report, should -fuzztime end now)
//	reduces and saves the case
//	writes "complaint"          ->      stops the fuzzer, as Ctrl-C would, and fails the test
//
// There is no folder when there is no fuzzing. On Windows, where a process cannot interrupt itself, failures do not
// go through it.
type relay struct {
	dir                  string
	worker               bool
	claimed, toldRefusal bool // by this worker
	neighbour            *os.File
}

const (
	relayVariable                         = "STORMPROOF_FUZZ_RELAY"
	claimFile, complaintFile, refusalFile = "claim", "complaint", "refusal"
	neighbourFiles                        = "neighbour-*"
)

// news is what the workers have told.
type news struct {
	Claimed    *props.Report // the first report of the case that the complaint is to be about
	Complaint  string
	Refusal    string   // why props.Interleave was left out
	Neighbours []string // the climber's inputs on which workers ended, quoted
}

func newRelay(f *testing.F, worker bool) *relay {
	r := &relay{worker: worker}
	switch {
	case worker:
		r.dir = os.Getenv(relayVariable)
		var err error
		if r.neighbour, err = os.CreateTemp(r.dir, neighbourFiles); err != nil {
			f.Fatal(err)
		}
		f.Cleanup(func() { _ = r.neighbour.Close() })
	case flagValue("test.fuzz") != "":
		r.dir = f.TempDir()
		f.Setenv(relayVariable, r.dir)
	}
	return r
}

// isOpen reports whether this is a worker whose failures go through the relay.
func (r *relay) isOpen() bool { return r.worker && r.dir != "" && runtime.GOOS != "windows" }

// noteFailures is an option that claims a failure as soon as it is found.
func (r *relay) noteFailures(o *engine.Options) {
	if users := o.OnFailure; r.isOpen() {
		o.OnFailure = func(f props.Failure) {
			r.claim(props.Report{Failures: []props.Failure{f}, Notes: []string{"fuzzing ended before this case was reduced"}})
			if users != nil {
				users(f)
			}
		}
	}
}

// claim reports whether this worker is the one to save its case. It is, unless another was first.
func (r *relay) claim(report props.Report) bool {
	if !r.claimed {
		text, _ := json.Marshal(report) // It is plain data.
		err := files.Create(filepath.Join(r.dir, claimFile), text)
		r.claimed = !errors.Is(err, fs.ErrExist)
	}
	return r.claimed
}

func (r *relay) tellComplaint(complaint string) error {
	return files.Replace(filepath.Join(r.dir, complaintFile), []byte(complaint))
}

func (r *relay) tellRefusal(refusal string) {
	if refusal != "" && r.isOpen() && !r.toldRefusal {
		r.toldRefusal = files.Replace(filepath.Join(r.dir, refusalFile), []byte(refusal)) == nil
	}
}

// noteNeighbour keeps the input that is about to run, in case it ends the process. Only the file's first line counts.
func (r *relay) noteNeighbour(input []byte) {
	var line []byte
	if input != nil {
		line = strconv.AppendQuote(nil, string(input))
	}
	_, _ = r.neighbour.WriteAt(append(line, '\n'), 0) // Fuzzing can go on without it.
}

func (r *relay) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name)) // Most runs leave no file.
	return string(text)
}

// during calls fuzz. In the coordinator, it cuts that short at a complaint, and returns what the workers have told.
func (r *relay) during(fuzz func()) (told news) {
	if r.worker || r.dir == "" {
		fuzz()
		return told
	}
	ended := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() { r.interruptAtComplaint(ended) })
	func() {
		defer watcher.Wait()
		defer close(ended)
		fuzz()
	}()
	_ = json.Unmarshal([]byte(r.read(claimFile)), &told.Claimed) // which stays nil if there is none
	told.Complaint, told.Refusal = r.read(complaintFile), r.read(refusalFile)
	names, _ := fs.Glob(os.DirFS(r.dir), neighbourFiles) // The pattern is sound.
	for _, name := range names {
		if quoted, _, _ := strings.Cut(r.read(name), "\n"); quoted != "" {
			told.Neighbours = append(told.Neighbours, quoted)
		}
	}
	return told
}

func (r *relay) interruptAtComplaint(ended <-chan struct{}) {
	const lookEvery = 50 * time.Millisecond
	for r.read(complaintFile) == "" {
		select {
		case <-ended:
			return
		case <-time.After(lookEvery):
		}
	}
	// The fuzzer may stop listening at any moment, and a signal that nobody listens for ends the process.
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, os.Interrupt)
	defer signal.Stop(heard)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(os.Interrupt) == nil {
		<-heard
	}
}
