package pkrpc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"sync"

	"github.com/pkwire/pk/internal/desc"
)

// ServeConn serves conn with [rpc.DefaultServer], until the client hangs up.
// For another server, pass [NewServerCodec] to its ServeCodec.
func ServeConn(conn io.ReadWriteCloser, opts ...Option) {
	rpc.ServeCodec(NewServerCodec(conn, opts...))
}

// NewServerCodec returns the server's codec for conn. A request that cannot be
// decoded, or a reply that cannot be encoded, reaches its caller as an error,
// and the connection goes on.
func NewServerCodec(conn io.ReadWriteCloser, opts ...Option) rpc.ServerCodec {
	return &serverCodec{link: newLink(conn, opts), calls: map[uint64]call{}}
}

type serverCodec struct {
	link
	request  requestHeader
	response responseHeader

	// Calls are numbered here, since a stranger's numbers may repeat.
	mu    sync.Mutex
	next  uint64
	calls map[uint64]call
}

// A call is what must be remembered of a request until it is answered.
type call struct {
	seq     uint64
	version int    // the newest that the reply may be in
	refusal string // replaces net/rpc's error
}

func (s *serverCodec) ReadRequestHeader(r *rpc.Request) error {
	c := call{version: desc.Newest}
	err := readHeader(&s.link, requests, &s.request)
	var skipped *tooLongError
	switch {
	case err == nil:
		c.seq = s.request.Seq
		r.ServiceMethod = s.request.Method
		if s.request.Version > 0 && !s.noCheck {
			c.version = int(min(s.request.Version-1, desc.Newest))
		}
	case errors.As(err, &skipped):
		// With no method, net/rpc answers with an error and reads on.
		c.refusal = skipped.Error()
		c.seq = skipped.seq
		r.ServiceMethod = ""
	default:
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next++
	r.Seq = s.next
	s.calls[s.next] = c
	return nil
}

func (s *serverCodec) ReadRequestBody(args any) error { return s.readBody(args) }

// WriteResponse turns a failure to encode into an error reply: net/rpc ignores
// what it returns, so the caller would otherwise wait for ever.
func (s *serverCodec) WriteResponse(r *rpc.Response, reply any) error {
	s.mu.Lock()
	c, ok := s.calls[r.Seq]
	delete(s.calls, r.Seq)
	s.mu.Unlock()
	if !ok {
		return fmt.Errorf("pkrpc: there is no request %d to answer", r.Seq)
	}

	failure := cmp.Or(c.refusal, r.Error)
	if err := s.start(c.seq, failure); err != nil {
		return err
	}
	if failure == "" {
		if err := s.appendBody(reply, c.version); err != nil {
			if err := s.start(c.seq, "pkrpc: the server cannot send its reply: "+err.Error()); err != nil {
				return err
			}
		}
	}
	return s.send()
}

// start puts a response's header in s.buf.
func (s *serverCodec) start(seq uint64, failure string) (err error) {
	const cut = "… (cut to fit MaxFrame)"
	const rest = 64 // bytes that are kept for that note, and for the numbers in the header
	if len(failure) > s.maxFrame-rest {
		failure = failure[:s.maxFrame-rest] + cut
	}
	s.response = responseHeader{seq, failure}
	s.buf, err = responses.Append(s.buf[:0], &s.response)
	return err
}
