package dictionary

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stormproof/stormproof/impl/cache"
	"github.com/stormproof/stormproof/props"
)

func wordsIn(t *testing.T, files map[string]string) (words []string) {
	folder := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for some := range Words(folder, filepath.Join(folder, "missing")) {
		for _, word := range some {
			words = append(words, string(word))
		}
	}
	return words
}

func TestWordsAreTheStringsAndNumbersThatCodeMightCompareWith(t *testing.T) {
	got := wordsIn(t, map[string]string{
		"a.go": "\uFEFFpackage a\r\nimport \"strings\"\r\ntype T struct{ F int `json:\"f\"` }\r\nconst magic, small, low, half = 0xCA_FE, 7, -256, 0.5\r\n" +
			"func f(s string) bool { return strings.HasPrefix(s, \"tmp\\x00\") || s == `a\\b` || s[0] == '%' || s == \"\" }\r\n",
		"b_test.go": `package a; var again, message, other = "%", "this is a message", "other"`,
		"broken.go": `package a; var = "lost"`,
		"notes.txt": `package a; var s = "no Go"`,
	})
	if want := []string{"\xFE\xCA", "\x00\xFF\xFF\xFF\xFF\xFF\xFF\xFF", "tmp\x00", `a\b`, "%", "other"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRegularExpressionGivesATextThatItMatches(t *testing.T) {
	for _, pattern := range []string{`^session:\d{3,}$`, `^(?i)(get|put) [^/]+/.x*y?\.json$`, `^[0-9a-f]{8}-[A-Z]+$`} {
		words := wordsIn(t, map[string]string{"a.go": "package a; var _, _ = regexp.MustCompile(`" + pattern + "`), regexp.MustCompile(`(`)"})
		if !slices.ContainsFunc(words, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("%s matches none of %q", pattern, words)
		}
	}
}

func TestWordsComeFromImportedPackagesButNotFromTheSuites(t *testing.T) {
	t.Log(props.Report{}, cache.SIEVE) // so that both packages are linked
	const module = "github.com/stormproof/stormproof"
	if got := wordsIn(t, map[string]string{"a.go": `package a; import ("` + module + `/props"; "fmt")`}); got != nil {
		t.Errorf("got %q", got)
	}
	if got := wordsIn(t, map[string]string{"a.go": `package a; import "` + module + `/impl/cache"`}); !slices.Contains(got, "sieve") {
		t.Errorf("want sieve among %q", got)
	}
}

func TestPackageOfAFunction(t *testing.T) {
	for function, want := range map[string]string{
		"lru.New": "lru", "example.com/a.b/lru.(*Cache[...]).Get.func1": "example.com/a.b/lru", "gopkg.in/lru%2ev2.New": "gopkg.in/lru.v2",
	} {
		if got := packageOf(function); got != want {
			t.Errorf("%s is in %s, want %s", function, got, want)
		}
	}
}
