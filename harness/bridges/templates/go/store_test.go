package main

import (
	"os/exec"
	"testing"
)

func TestTheStoreKeepsTheContract(t *testing.T) {
	if report, err := exec.Command("make", "check").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
}
