package pkrpc

import (
	"errors"
	"io"
	"net"
	"net/rpc"

	"github.com/pkwire/pk/internal/desc"
)

// Dial connects to a net/rpc server that uses pk.
func Dial(network, address string, opts ...Option) (*rpc.Client, error) {
	conn, err := net.Dial(network, address)
	if err != nil {
		return nil, err
	}
	return NewClient(conn, opts...), nil
}

// NewClient returns a client of the server at the other end of conn.
func NewClient(conn io.ReadWriteCloser, opts ...Option) *rpc.Client {
	return rpc.NewClientWithCodec(NewClientCodec(conn, opts...))
}

// NewClientCodec returns the client's codec for conn. If it is given a
// [pk.Version], a newer server replies in that version.
//
// A request that cannot be encoded fails its own call alone. A reply that
// cannot be decoded fails its call, and net/rpc then shuts the client down.
func NewClientCodec(conn io.ReadWriteCloser, opts ...Option) rpc.ClientCodec {
	return &clientCodec{link: newLink(conn, opts)}
}

type clientCodec struct {
	link
	request  requestHeader
	response responseHeader
}

func (c *clientCodec) WriteRequest(r *rpc.Request, args any) (err error) {
	c.request = requestHeader{Seq: r.Seq, Method: r.ServiceMethod}
	if c.settings.HasVersion() && !c.noCheck {
		c.request.Version = uint32(c.settings.Version) + 1
	}
	if c.buf, err = requests.Append(c.buf[:0], &c.request); err == nil {
		err = c.appendBody(args, desc.Newest)
	}
	if err != nil {
		return err
	}
	return c.send()
}

func (c *clientCodec) ReadResponseHeader(r *rpc.Response) error {
	err := readHeader(&c.link, responses, &c.response)
	r.Seq = c.response.Seq
	r.Error = c.response.Error
	var skipped *tooLongError
	if errors.As(err, &skipped) {
		// The frame was passed over, so only its own call fails.
		r.Error = skipped.Error()
		r.Seq = skipped.seq
		err = nil
	}
	return err
}

func (c *clientCodec) ReadResponseBody(reply any) error { return c.readBody(reply) }
