package main

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
)

// hooks is added to each package. It reaches the bridge by name, so that none need import it.
const hooks = `
import _ "unsafe"

//go:linkname _cachetestAt cachetest.at
func _cachetestAt(point string)

//go:linkname _cachetestCounted cachetest.counted
func _cachetestCounted(function func()) func()

func _cachetestAfter[T any](value T) T {
	_cachetestAt("atomic")
	return value
}
`

var (
	locks   = regexp.MustCompile(`^((Try)?R?Lock|Acquire)$`)
	atomics = regexp.MustCompile(`^(Load|Store|Swap|CompareAnd|Add(Int|Uint))`)
)

type insertion struct {
	offset int
	text   string
}

// A source is a file with its points put in, and its lines where they were.
type source struct {
	packageName string
	text        []byte

	files      *token.FileSet
	isLibrary  bool // it gets points only where it synchronizes
	insertions []insertion
}

func rewrite(file string) (*source, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	s := &source{files: token.NewFileSet(),
		isLibrary: strings.Contains(path, "@v") || strings.Contains(path, "/vendor/")}
	tree, err := parser.ParseFile(s.files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	s.packageName = tree.Name.Name
	if strings.HasPrefix(filepath.Base(path), "_cgo_") {
		s.text = text
		return s, nil
	}
	ast.Inspect(tree, s.visit)

	sort.SliceStable(s.insertions, func(i, j int) bool {
		return s.insertions[i].offset < s.insertions[j].offset
	})
	s.text = []byte("//line " + path + ":1\n")
	done := 0
	for _, each := range s.insertions {
		s.text = append(append(s.text, text[done:each.offset]...), each.text...)
		done = each.offset
	}
	s.text = append(s.text, text[done:]...)
	return s, nil
}

func (s *source) insert(at token.Pos, text string) {
	s.insertions = append(s.insertions, insertion{s.files.PositionFor(at, false).Offset, text})
}

func (s *source) wrap(expression ast.Expr, hook string) {
	s.insert(expression.Pos(), hook+"(")
	s.insert(expression.End(), ")")
}

func (s *source) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.BlockStmt:
		s.precede(node.List)
	case *ast.CaseClause:
		s.precede(node.Body)
	case *ast.CommClause:
		s.precede(node.Body)
	case *ast.BinaryExpr: // such as the Load in n.Store(n.Load() + 1)
		for _, operand := range []ast.Expr{node.X, node.Y} {
			if call, ok := operand.(*ast.CallExpr); ok && isLoad(call) {
				s.wrap(operand, "_cachetestAfter")
			}
		}
	case *ast.CallExpr:
		if owner, name := calledBy(node); owner == "time" && name == "AfterFunc" && len(node.Args) == 2 {
			s.wrap(node.Args[1], "_cachetestCounted")
		}
	}
	return true
}

func (s *source) precede(statements []ast.Stmt) {
	for _, statement := range statements {
		switch statement.(type) {
		case *ast.CaseClause, *ast.CommClause, *ast.BranchStmt, *ast.EmptyStmt, *ast.DeferStmt:
			continue
		}
		if point := pointOf(statement); point != "line" || !s.isLibrary {
			s.insert(statement.Pos(), `_cachetestAt("`+point+`");`)
		}
	}
}

// pointOf names the point before a statement by the first thing in it that synchronizes.
func pointOf(statement ast.Stmt) string {
	point := "line"
	ast.Inspect(statement, func(node ast.Node) bool {
		if point == "line" {
			point = pointOfOne(node)
		}
		_, isBlock := node.(*ast.BlockStmt)
		return !isBlock
	})
	return point
}

func pointOfOne(node ast.Node) string {
	switch node := node.(type) {
	case *ast.SendStmt, *ast.SelectStmt:
		return "channel"
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			return "channel"
		}
	case *ast.CallExpr:
		if _, name := calledBy(node); locks.MatchString(name) {
			return "lock"
		} else if atomics.MatchString(name) {
			return "atomic"
		}
	}
	return "line"
}

func isLoad(call *ast.CallExpr) bool {
	owner, name := calledBy(call)
	return name == "Load" || owner == "atomic" && strings.HasPrefix(name, "Load")
}

// calledBy gives "time" and "Now" for time.Now(), and no owner where that is not a plain name.
func calledBy(call *ast.CallExpr) (owner, name string) {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		name = selector.Sel.Name
		if plain, ok := selector.X.(*ast.Ident); ok {
			owner = plain.Name
		}
	}
	return owner, name
}
