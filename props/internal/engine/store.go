package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stormproof/stormproof/internal/files"
)

const caseExtension = ".jsonl"

// A Store is the folder of one test's saved cases.
type Store string

// Dots go too, so that no subtest's name leads out of the folder.
var unsafeInPath = regexp.MustCompile(`[^\pL\pN/_=+#,-]`)

// StoreOf returns the store of a test.
func StoreOf(testName string) Store {
	return Store(filepath.Join("testdata", "stormproof", unsafeInPath.ReplaceAllString(testName, "_")))
}

// Save puts a case into a folder, with its timeline if it has one. It returns the path of the case, if that was saved.
func Save(dir, name, text, timeline string) (path string, err error) {
	if path, err = Store(dir).save(name, text); err != nil {
		return "", err
	}
	return path, SaveTimeline(path, timeline)
}

// SaveTimeline puts a page beside its case, unless it is empty. It replaces only a page that it wrote
// itself, and that nobody has changed since.
func SaveTimeline(casePath, timeline string) error {
	if timeline == "" {
		return nil
	}
	path, write := TimelinePath(casePath), files.Create
	if old, _ := os.ReadFile(path); isSealed(string(old)) {
		write = files.Replace
	}
	return write(path, []byte(seal(timeline)))
}

const sealStart = "\n<!-- stormproof sha256 "

// seal ends a page with a comment that holds its checksum.
func seal(page string) string {
	return fmt.Sprintf("%s%s%x -->\n", page, sealStart, sha256.Sum256([]byte(page)))
}

func isSealed(page string) bool {
	content, _, found := strings.CutLast(page, sealStart)
	return found && seal(content) == page
}

// TimelinePath is where the page that draws a case's calls is kept.
func TimelinePath(casePath string) string {
	return strings.TrimSuffix(casePath, filepath.Ext(casePath)) + ".html"
}

// Paths lists the saved cases.
func (s Store) Paths() ([]string, error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), caseExtension) {
			paths = append(paths, filepath.Join(string(s), entry.Name()))
		}
	}
	return paths, err
}

// save returns the path of a file that holds the case, which is a new one unless the case is known.
func (s Store) save(name, text string) (path string, err error) {
	paths, _ := s.Paths() // create reports a folder that cannot be used
	for _, path := range paths {
		if existing, _ := os.ReadFile(path); string(existing) == text {
			return path, nil
		}
	}
	return s.create(name, text, files.Create)
}

// Create writes a case that is about to run to a new file. That happens to every case, so it does not wait for the disk.
func (s Store) Create(name, text string) (path string, err error) {
	return s.create(name, text, func(path string, content []byte) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		if err = errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		return nil
	})
}

// create finds a free name for a case. It replaces none, since each guards against an earlier bug.
func (s Store) create(name, text string, writeNew func(path string, content []byte) error) (path string, err error) {
	if err := os.MkdirAll(string(s), 0o777); err != nil {
		return "", err
	}
	path = filepath.Join(string(s), name+caseExtension)
	for n := 2; ; n++ {
		if _, err := os.Lstat(TimelinePath(path)); err != nil { // The name must be free for a timeline too.
			switch err := writeNew(path, []byte(text)); {
			case err == nil:
				return path, nil
			case !errors.Is(err, fs.ErrExist):
				return "", err
			}
		}
		path = filepath.Join(string(s), fmt.Sprintf("%s-%d%s", name, n, caseExtension))
	}
}

// Prune removes the folder, and those above it, as far as they are empty.
func (s Store) Prune() {
	for dir := string(s); dir != "." && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
}
