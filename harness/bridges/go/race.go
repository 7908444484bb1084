//go:build race

package cachetest

// This file reports to the kit what the race detector has found.

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
)

var raceLog = filepath.Join(os.TempDir(), "cachetest-race")

func init() {
	if pauses == nil {
		return
	}
	hideFromDetector, showToDetector = runtime.RaceDisable, runtime.RaceEnable
	fatalFault = dataRace

	// The detector read its options before this ran, so the program has to start again.
	options := ` atexit_sleep_ms=0 log_path="` + raceLog + `"`
	if strings.HasSuffix(os.Getenv("GORACE"), options) {
		return
	}
	os.Setenv("GORACE", os.Getenv("GORACE")+options)
	self, err := os.Executable()
	if err == nil {
		err = syscall.Dup3(int(replies.Fd()), 1, 0)
	}
	if err == nil {
		err = syscall.Exec(self, os.Args, os.Environ())
	}
	log.Fatal("cachetest: starting again for the race detector: ", err)
}

func dataRace() string {
	if runtime.RaceErrors() == 0 {
		return ""
	}
	path := fmt.Sprint(raceLog, ".", os.Getpid())
	report, _ := os.ReadFile(path)
	os.Remove(path)

	accesses := regexp.MustCompile(`(?i)(read|write) at 0x.*\n((?:  .*\n)+)`)
	frames := regexp.MustCompile(`  (.*)\(\)\n +(.*:\d+)`)
	var places []string
	for _, access := range accesses.FindAllStringSubmatch(string(report), 2) {
		place := "a " + strings.ToLower(access[1])
		for _, frame := range frames.FindAllStringSubmatch(access[2], -1) {
			if isWrittenByHand(frame[1], frame[2]) {
				place += " at " + placeText(frame[1], frame[2])
				break
			}
		}
		places = append(places, place)
	}
	return "Go's race detector found a data race: " + strings.Join(places, ", and ")
}
