package main

import (
	"log"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/pipe"
)

const maxCapture = 100 << 20 // bytes

// record makes a server with the given config write a capture to path, unless path is empty.
// Call finish once the server is closed.
func record(config *pipe.Config, path string) (finish func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	recorder, err := capture.Create(path, maxCapture)
	if err != nil {
		return nil, err
	}
	config.Tap = recorder
	return func() {
		if err := recorder.Close(); err != nil {
			log.Print(err)
		}
	}, nil
}
