package dictionary

import (
	"bytes"
	"encoding/binary"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp/syntax"
	"strconv"
	"strings"
)

const (
	// A string that is longer, or has more spaces, is taken for a message.
	longestWord, mostSpaces = 64, 2
	// The fuzzer soon comes upon any smaller number by itself.
	smallestNumber = 32
)

func read(file string) (imports, words []string) {
	tree, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil
	}
	ast.Inspect(tree, func(node ast.Node) (descend bool) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			path, _ := strconv.Unquote(node.Path.Value) // The parser has checked it.
			imports = append(imports, path)
			return false
		case *ast.Field: // Its only string is its tag.
			return false
		case *ast.CallExpr:
			if pattern := patternIn(node); pattern != nil {
				words = appendText(words, strconv.Quote(shortMatch(pattern.Simplify())))
			}
		case *ast.UnaryExpr:
			if number, ok := node.X.(*ast.BasicLit); ok && node.Op == token.SUB {
				words = appendNumber(words, number.Value, true)
				return false
			}
		case *ast.BasicLit:
			words = appendNumber(appendText(words, node.Value), node.Value, false)
		}
		return true
	})
	return imports, words
}

// appendText adds nothing if the literal is no string or character.
func appendText(words []string, literal string) []string {
	text, err := strconv.Unquote(literal)
	if err != nil || text == "" || len(text) > longestWord || strings.Count(text, " ") > mostSpaces {
		return words
	}
	return append(words, text)
}

// appendNumber adds nothing if the literal is no integer.
func appendNumber(words []string, literal string, negated bool) []string {
	n, err := strconv.ParseUint(literal, 0, 64)
	if err != nil || n < smallestNumber {
		return words
	}
	if negated {
		n = -n
	}
	return append(words, string(bytes.TrimRight(binary.LittleEndian.AppendUint64(nil, n), "\x00")))
}

// patternIn returns the regular expression in a call such as regexp.MustCompile("a+"), or nil.
func patternIn(call *ast.CallExpr) *syntax.Regexp {
	function, _ := call.Fun.(*ast.SelectorExpr)
	if function == nil || len(call.Args) == 0 {
		return nil
	}
	pkg, _ := function.X.(*ast.Ident)
	literal, _ := call.Args[0].(*ast.BasicLit)
	if pkg == nil || pkg.Name != "regexp" || literal == nil {
		return nil
	}
	text, _ := strconv.Unquote(literal.Value)
	pattern, _ := syntax.Parse(text, syntax.Perl)
	return pattern
}

// shortMatch returns a text that a pattern matches, if that has no counted repeats and its anchors allow it.
func shortMatch(pattern *syntax.Regexp) string {
	switch op := pattern.Op; {
	case op == syntax.OpLiteral:
		return string(pattern.Rune)
	case op == syntax.OpCharClass && len(pattern.Rune) > 0:
		last := pattern.Rune[len(pattern.Rune)-2:] // The class is pairs of a lowest and a highest character.
		return string(min(max(last[0], 'a'), last[1]))
	case op == syntax.OpAnyChar || op == syntax.OpAnyCharNotNL:
		return "a"
	case op == syntax.OpStar || op == syntax.OpQuest:
		return ""
	case op == syntax.OpAlternate:
		return shortMatch(pattern.Sub[0])
	}
	var match strings.Builder
	for _, part := range pattern.Sub {
		match.WriteString(shortMatch(part))
	}
	return match.String()
}
