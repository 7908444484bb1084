package cachetest

// This file pauses a store at the points that the program in the folder build has put into it.
//
// The race detector must not take a pause for an ordering of the store's own. So it is told to
// ignore the locks and channels here, and nothing here uses a map or a pool, which it would see.

import (
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

const mostPoints = 1024

// A watch follows one call, or the trap, from point to point, and stops where the kit has asked.
type watch struct {
	_       [4]uintptr // to a profiler, it is an empty set of labels
	id      int64
	isTrap  bool
	wanted  string
	toGo    int
	points  []string
	isOver  bool
	paused  bool
	resumed chan struct{}
	next    *watch
}

var (
	watchLock  sync.Mutex
	watches    *watch // those that have points to list, or a pause to come or to end
	watchCount int32  // read without the lock
	timers     int64

	hideFromDetector, showToDetector = func() {}, func() {}
)

// A goroutine's profiling labels pass to those that it starts, so they mark all of a call's work.

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(labels unsafe.Pointer)

//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer

type pointPauser struct{}

// enablePauses is called by a line that the build adds.
func enablePauses() bool {
	pauses = pointPauser{}
	return true
}

func lockWatches() {
	hideFromDetector()
	watchLock.Lock()
}

func unlockWatches() {
	var count int32
	for w := watches; w != nil; w = w.next {
		count++
	}
	atomic.StoreInt32(&watchCount, count)
	watchLock.Unlock()
	showToDetector()
}

func startWatch(call *request) *watch {
	w := &watch{id: call.ID, isTrap: call.Op == "trap", wanted: call.Point,
		toGo: call.Pause, resumed: make(chan struct{})}
	if call.Trace {
		w.points = make([]string, 0, mostPoints)
	}
	lockWatches()
	defer unlockWatches()
	if w.isTrap {
		endWatches(func(former *watch) bool { return former.isTrap })
	}
	w.next, watches = watches, w
	return w
}

func endWatches(chosen func(*watch) bool) {
	for link := &watches; *link != nil; {
		if w := *link; chosen(w) {
			*link = w.next
			close(w.resumed)
		} else {
			link = &w.next
		}
	}
}

func (pointPauser) trap(call *request) {
	startWatch(call)
}

func (pointPauser) resume(id int64) {
	lockWatches()
	defer unlockWatches()
	endWatches(func(w *watch) bool { return w.id == id })
}

func (pointPauser) watch(call *request) (finish func() []string) {
	w := startWatch(call)
	setLabels(unsafe.Pointer(w))
	return func() []string {
		setLabels(nil)
		lockWatches()
		defer unlockWatches()
		w.isOver = true
		endWatches(func(each *watch) bool { return each == w && !w.paused })
		return w.points
	}
}

func currentWatch() *watch {
	var trap *watch
	for w := watches; w != nil; w = w.next {
		if unsafe.Pointer(w) == labels() && !w.isOver {
			return w
		}
		if w.isTrap {
			trap = w
		}
	}
	if trap == nil || isInACall() {
		return nil
	}
	return trap
}

//go:linkname at cachetest.at
func at(point string) {
	if atomic.LoadInt32(&watchCount) == 0 {
		return
	}
	lockWatches()
	defer unlockWatches()
	for w := currentWatch(); w != nil && w.stopsAt(point); w = currentWatch() {
		watchLock.Unlock()
		<-w.resumed
		watchLock.Lock()
	}
}

func (w *watch) stopsAt(point string) bool {
	if len(w.points) < cap(w.points) {
		w.points = append(w.points, point)
	}
	if w.toGo > 0 && (w.wanted == "" || w.wanted == point) {
		if w.toGo--; w.toGo == 0 {
			w.paused = true
			// If the kit has gone, the reader will find out.
			_, _ = replies.WriteString(`{"id":` + strconv.FormatInt(w.id, 10) +
				`,"result":"paused","point":"` + point + `","place":` + strconv.Quote(place()) + "}\n")
		}
	}
	return w.paused
}

var ownPrefix = reflect.TypeOf(watch{}).PkgPath() + "."

// callers visits the goroutine's frames from the innermost, until visit returns false.
func callers(visit func(runtime.Frame) bool) {
	var counters [128]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for frame, more := frames.Next(); visit(frame) && more; {
		frame, more = frames.Next()
	}
}

func isInACall() (found bool) {
	callers(func(frame runtime.Frame) bool {
		found = frame.Function == ownPrefix+"(*bridge).serve"
		return !found
	})
	return found
}

// place is the innermost line of the store's own, and the line of a library that it has come to.
func place() (text string) {
	var library string
	callers(func(frame runtime.Frame) bool {
		if !isWrittenByHand(frame.Function, frame.File) {
			return true
		}
		line := placeText(frame.Function, frame.File+":"+strconv.Itoa(frame.Line))
		if !strings.Contains(frame.File, "@v") && !strings.Contains(frame.File, "/vendor/") {
			text = line
		} else if library == "" {
			library = line
		}
		return text == ""
	})
	if text != "" && library != "" {
		return text + ", inside " + library
	}
	return text + library
}

var goRoot = runtime.GOROOT() + "/src/"

func isWrittenByHand(function, file string) bool {
	return !strings.HasPrefix(function, ownPrefix) && !strings.Contains(function, "._cachetest") &&
		!strings.HasPrefix(file, goRoot)
}

// placeText makes "store.go:31 in Get" of "main.(*Store).Get.func1" and "/src/store.go:31".
func placeText(function, line string) string {
	name, _, _ := strings.Cut(filepath.Base(function), ".func")
	name = strings.TrimSuffix(name, "[...]")
	return filepath.Base(line) + " in " + name[strings.LastIndex(name, ".")+1:]
}

// counted wraps the function of a time.AfterFunc, which can be collected once its timer is over.
//
//go:linkname counted cachetest.counted
func counted(function func()) func() {
	held := &struct{ function func() }{function}
	atomic.AddInt64(&timers, 1)
	runtime.SetFinalizer(held, func(any) { atomic.AddInt64(&timers, -1) })
	return func() { held.function() }
}

func (pointPauser) timers() int64 {
	return atomic.LoadInt64(&timers)
}
