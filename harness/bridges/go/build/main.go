// Build makes a store that the kit can pause, with the race detector on. It takes the arguments of
// go build, and changes none of the store's files:
//
//	go run ./cachetest/build -o store
//
// It runs go build with itself in the place of the compiler, and hands the real one copies of the
// sources that have a point before each statement.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	asTool = "-as-tool"
	marker = "-cachetest=" // among the flags of each package that is not in the standard library
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("cachetest: ")
	arguments, prepare := os.Args[1:], buildCommand
	if len(arguments) > 0 && arguments[0] == asTool {
		arguments, prepare = arguments[1:], toolCommand
	}
	words, err := prepare(arguments)
	if err != nil {
		log.Fatal(err)
	}
	command := exec.Command(words[0], words[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	var failure *exec.ExitError
	if err := command.Run(); errors.As(err, &failure) {
		os.Exit(failure.ExitCode())
	} else if err != nil {
		log.Fatal(err)
	}
}

func buildCommand(arguments []string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return nil, err
	}
	// The marker's value keeps what this program compiles apart from all else in Go's cache.
	words := []string{"go", "build", fmt.Sprintf("-toolexec='%s' %s", self, asTool),
		fmt.Sprintf("-gcflags=all=%s%x", marker, sha256.Sum256(program)), "-gcflags=std="}
	if hasRaceDetector() {
		// The bridge spends its time in these, and checking them would make it several times slower.
		words = append(words, "-race", "-gcflags=encoding/json=-race=false",
			"-gcflags=encoding/base64=-race=false")
	} else {
		log.Print("building without the race detector, which needs cgo and a C compiler")
	}
	return append(words, arguments...), nil
}

func hasRaceDetector() bool {
	settings, err := exec.Command("go", "env", "CGO_ENABLED", "CC").Output()
	words := strings.Fields(string(settings))
	if err != nil || len(words) < 2 || words[0] != "1" {
		return false
	}
	_, err = exec.LookPath(words[1])
	return err == nil
}

// toolCommand changes only a compilation that has the marker.
func toolCommand(words []string) ([]string, error) {
	var flags, files []string
	var folder string
	isMarked, isBridge := false, false
	for i, word := range words {
		switch {
		case strings.HasPrefix(word, marker):
			isMarked = true
		case strings.HasSuffix(word, ".go") && i > 0 && words[i-1] != "-p" && words[i-1] != "-trimpath":
			files = append(files, word)
		default:
			flags = append(flags, withGenerics(word))
		}
		if word == "-o" {
			folder = filepath.Dir(words[i+1])
		}
	}
	if !isMarked {
		return words, nil
	}
	var name string
	var copies []string
	for i, file := range files {
		copied, err := rewrite(file)
		if err != nil { // the compiler will say what is wrong with it
			return append(flags, files...), nil
		}
		name = copied.packageName
		isBridge = isBridge || name == "cachetest" && filepath.Base(file) == "pauses.go"
		copies = append(copies, filepath.Join(folder, "cachetest_"+strconv.Itoa(i)+".go"))
		if err := os.WriteFile(copies[i], copied.text, 0o600); err != nil {
			return nil, err
		}
	}
	addition := hooks
	if isBridge {
		flags, copies = append(flags, "-race=false"), files
		addition = "var _ = enablePauses()\n"
	}
	added := filepath.Join(folder, "cachetest_added.go")
	err := os.WriteFile(added, []byte("package "+name+"\n"+addition), 0o600)
	return append(append(flags, copies...), added), err
}

// withGenerics raises an old module's language version to the one that the hooks need.
func withGenerics(flag string) string {
	if minor, err := strconv.Atoi(strings.TrimPrefix(flag, "-lang=go1.")); err == nil &&
		strings.HasPrefix(flag, "-lang") && minor < 18 {
		return "-lang=go1.18"
	}
	return flag
}
