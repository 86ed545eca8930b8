package capture

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// olderSuffix is added to the path of a rolling capture, for the part before the newest.
const olderSuffix = ".old"

// Create returns a Writer to a new file, which only its owner can read. It replaces a regular
// file at path, and refuses anything else there. The capture stops before it would pass
// maxBytes, which must be at least 1,024, so it keeps the oldest packets.
func Create(path string, maxBytes int64) (*Writer, error) {
	return create(path, maxBytes, false)
}

// CreateRolling is [Create] for a capture that keeps the newest packets. When the file has
// half of maxBytes, it is renamed to path+".old", replacing any such file, and a new file
// starts. [Open] reads both. Any path+".old" of an earlier capture is removed at once.
func CreateRolling(path string, maxBytes int64) (*Writer, error) {
	return create(path, maxBytes, true)
}

func create(path string, maxBytes int64, rolls bool) (*Writer, error) {
	if err := checkLimit(maxBytes); err != nil {
		return nil, err
	}
	if err := removeRegular(path); err != nil {
		return nil, err
	}
	maxPart := maxBytes
	if rolls {
		maxPart /= 2
		if err := removeRegular(path + olderSuffix); err != nil {
			return nil, err
		}
	}
	to := &file{path: path}
	if err := to.create(); err != nil {
		return nil, err
	}
	return newWriter(to, maxPart, rolls, time.Now()), nil
}

// removeRegular makes way for a new file. A file that was only emptied would keep its
// permissions, its links, and anyone who has it open.
func removeRegular(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("capture: %s is not a regular file: %w", path, fs.ErrExist)
	}
	return os.Remove(path)
}

// A file is an output that has a path.
type file struct {
	path    string
	current *os.File // nil after a failure to start a part
}

func (f *file) create() (err error) {
	f.current, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return err
}

func (f *file) Write(data []byte) (int, error) { return f.current.Write(data) }

func (f *file) Close() error {
	current := f.current
	if current == nil {
		return nil
	}
	f.current = nil
	return current.Close()
}

func (f *file) nextPart() error {
	if err := f.Close(); err != nil {
		return err
	}
	if err := os.Rename(f.path, f.path+olderSuffix); err != nil {
		return err
	}
	return f.create()
}

// borrowed is an output that the caller owns.
type borrowed struct{ io.Writer }

func (borrowed) Close() error    { return nil }
func (borrowed) nextPart() error { return nil }

// Open opens the capture at path. If that is a rolling capture, the result starts with
// its older file. The capture may still be being written.
func Open(path string) (io.ReadCloser, error) {
	newer, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		// The writer may have died between renaming one file and creating the next.
		if older, olderErr := os.Open(path + olderSuffix); olderErr == nil {
			return older, nil
		}
	}
	if err != nil {
		return nil, err
	}
	newerStart, hasStart := startOf(newer)
	if hasStart && newerStart.Part == 0 {
		return newer, nil
	}
	older, err := os.Open(path + olderSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return newer, nil
	}
	if err != nil {
		return nil, errors.Join(err, newer.Close())
	}
	// A newer file with no start was torn as it began, so the older file has all that there is.
	olderStart, ok := startOf(older)
	if !ok || (hasStart && !newerStart.follows(olderStart)) {
		_ = older.Close() // It is of another capture, and has only been read.
		return newer, nil
	}
	return bothParts{io.MultiReader(older, newer), older, newer}, nil
}

// startOf reads the first block of a file, and leaves the file's offset alone.
func startOf(f *os.File) (s start, ok bool) {
	block := make([]byte, startSize)
	_, err := f.ReadAt(block, 0)
	if err == nil {
		_, err = starts.Consume(block[1:], &s)
	}
	return s, err == nil
}

func (s start) follows(earlier start) bool {
	return s.Time == earlier.Time && s.Part == earlier.Part+1
}

type bothParts struct {
	io.Reader
	older, newer *os.File
}

func (b bothParts) Close() error { return errors.Join(b.older.Close(), b.newer.Close()) }
