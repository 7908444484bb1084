// The Go libraries, in one program so that they are built once. Its argument names one.
package main

import (
	"os"
	"time"

	"cachetest"
)

// lifetime is never 0 or less, which to these libraries is a default or forever.
func lifetime(expires time.Time) time.Duration {
	if left := time.Until(expires); left > 0 {
		return left
	}
	return time.Nanosecond
}

func main() {
	options := cachetest.Options{
		Name:   os.Args[1],
		Traits: cachetest.Traits{OwnClock: true, ClockGrainMs: 1, TextKeys: true},
	}
	switch options.Name {
	case "buntdb":
		options.Traits.Durable = true
		cachetest.Serve(openBuntDB, options)
	case "ccache":
		options.Traits.Evicts = true
		cachetest.Serve(openCCache, options)
	case "go-cache":
		cachetest.Serve(openGoCache, options)
	case "ttlcache":
		cachetest.Serve(openTTLCache, options)
	}
}
