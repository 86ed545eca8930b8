package frame

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// This file is what this module's own transports tell a connection, beyond the
// four methods of a pipe.Transport.

// ErrLeft is the end of a stream whose peer is a page that has been closed. A
// page cannot wait for a close to be confirmed, so the browser's word is taken.
var ErrLeft = fmt.Errorf("the peer has left: %w", io.EOF)

// A Cutter is a transport whose Close looks like a page that leaves. A
// connection that has failed calls Cut before Close, so that the peer sees a failure.
type Cutter interface{ Cut() }

// A Watched transport knows when a byte last arrived, even in the middle of a frame.
type Watched interface{ LastRead() time.Time }

// A Moment is a time that one goroutine sets and others read.
type Moment struct {
	mu sync.Mutex
	at time.Time
}

// Set replaces the time.
func (m *Moment) Set(at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.at = at
}

// Get returns the time, which is zero before the first Set.
func (m *Moment) Get() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.at
}
