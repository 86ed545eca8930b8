package released_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/schemalock"
)

// This file is the formats that the second release added.

const second = "2"

type dependent struct {
	Mode    uint8 `try:"0|1|2|4"`
	On      bool
	Ifs     [2]int16   `pk:"if=On" try:"0|-300"`
	Unless  *uint8     `pk:"if=!On"`
	Listed  string     `pk:"if=Mode==1|2,default=a" try:"a|bc"`
	Other   float32    `pk:"if=Mode!=0"`
	Masked  bool       `pk:"if=Mode&4"`
	W, H    uint8      `try:"2"`
	Grid    string     `pk:"count=W*H" try:"abcd|abxd"`
	Name    string     `pk:"count=6" try:"|Ada|Adelie"`
	Ended   []uint16   `pk:"end=255" try:"1|512"`
	Line    string     `pk:"end=10" try:"|a b"`
	Magic   uint16     `pk:"const=513,be"`
	Checked int        `pk:"uint16,min=1,max=300,check" try:"1|300"`
	Long    string     `pk:"len=uint16be" try:"|xyz"`
	Literal string     `pk:"oneof=a | b,literal" try:"a "`
	Address netip.Addr `pk:"text"`
	Packed  netip.Addr `pk:"binary"`
	Header  struct {
		Plain plainHeader
	}
}

type plainHeader struct {
	_      struct{} `pk:"layout=be"`
	_      [2]byte  `pk:"const=PK"`
	ID     uint16   `try:"1|258"`
	Answer bool     `pk:"bits=1"`
	Code   uint8    `pk:"bits=7" try:"0|100"`
	_      [3]byte
	Whole  bool
}

func TestDependentFields(t *testing.T) {
	forReleases(t, second, func(r release) {
		values[dependent](r, "dependent", 1)

		sent := states[dependent](3)
		var stream bytes.Buffer
		for encoder, i := pk.NewEncoder(&stream), 0; i < len(sent); i++ {
			require.NoError(r, encoder.Encode(&sent[i]))
		}
		require.Equal(r, r.file("replay.bin", stream.Bytes), stream.Bytes())
	})
}

func TestWorldPackets(t *testing.T) {
	forReleases(t, second, func(r release) {
		const id = 7 // in place of the sender's, which is random
		world, acker := must(replica.NewWorld[uint16, Unit]()), must(replica.NewReceiver[uint16, Unit](100))
		sender, receiver := must(world.NewSender()), must(replica.NewReceiver[uint16, Unit](100))
		var packets [][]byte
		for tick := range uint16(12) {
			var units []Unit
			var visible []replica.Interest[uint16]
			for i := tick / 3; i < 6+tick/2; i++ {
				units, visible = append(units, Unit{i, pk.Vector2{X: float32(i % 2 * tick)}, 100}), append(visible, replica.Interest[uint16]{Key: i, Priority: 1})
			}
			require.NoError(r, world.Commit(units))
			packet := must(sender.Next(visible, 500))
			if must(acker.Receive(packet)); tick%3 == 0 {
				sender.Ack(acker.Ack())
			}
			packet.Sender = id
			packets = append(packets, must(pk.Marshal(packet)))
		}
		r.series("world-packets", packets, func(data []byte) (any, error) {
			var packet replica.Packet[Unit]
			require.NoError(r, pk.Unmarshal(data, &packet))
			events, err := receiver.Receive(packet)
			type event struct { // as the corpus spells it, with the change as a number
				Change uint8
				Key    uint16
				Tick   uint32
				Entity *Unit
			}
			var spelled []event
			for _, e := range events {
				spelled = append(spelled, event{uint8(e.Change), e.Key, e.Tick, e.Entity})
			}
			return []any{spelled, must(pk.Marshal(receiver.Ack()))}, err
		})
	})
}

var sessions = pipe.MustProtocol([]pipe.Declaration{pipe.Declare[Header]("header", 0), pipe.Declare[Unit]("unit", 1).Unreliable(), pipe.Declare[string]("chat", 255).Since(2)})

func TestProtocolLock(t *testing.T) {
	forReleases(t, second, func(r release) {
		lock := filepath.Join(r.folder, "protocol.lock")
		if r.writing {
			require.NoError(r, schemalock.Write(lock, []any{sessions}))
		}
		require.NoError(r, schemalock.Check(lock, []any{sessions}))
	})
}

func TestSessions(t *testing.T) {
	connect := func(link pipe.Link) *pipe.Conn {
		return must(pipe.Connect(context.Background(), link, sessions, pipe.Config{MaxDelay: -1, PingInterval: time.Hour, IdleTimeout: 4 * time.Hour}))
	}
	forReleases(t, second, func(r release) {
		recorded := r.file("session.bin", func() []byte {
			a, b := testutil.TCPPair(r)
			socket, peer := &tap{Conn: a}, make(chan *pipe.Conn)
			go func() { peer <- connect(pipe.Link{Stream: pipe.Stream(b)}) }()
			conn := connect(pipe.Link{Stream: pipe.Stream(socket)})
			sendEach(r, conn)
			ended := requireScript(r, sessions, <-peer)
			require.NoError(r, conn.CloseWithReason("goodbye"))
			require.Error(r, <-ended)
			return socket.written.Bytes()
		})
		ours, theirs := testutil.TCPPair(r)
		must(theirs.Write(recorded))
		require.NoError(r, theirs.(*net.TCPConn).CloseWrite())
		var closed *pipe.CloseError
		require.ErrorAs(r, <-requireScript(r, sessions, connect(pipe.Link{Stream: pipe.Stream(ours)})), &closed)
		require.Equal(r, "goodbye", closed.Reason)

		// With a known id and key, a client's first datagram is always the same.
		ours, theirs = testutil.TCPPair(r)
		server := must(net.ListenPacket("udp", "127.0.0.1:0"))
		handshake := recorded[:1+recorded[0]+1+recorded[1+recorded[0]]]
		must(theirs.Write(append(append(bytes.Clone(handshake), 36, 7), "id:the client's keythe server's key"...)))
		conn, probe := connect(pipe.Link{Stream: pipe.Stream(ours), UDP: must(net.Dial("udp", server.LocalAddr().String()))}), make([]byte, 100)
		size, _, err := server.ReadFrom(probe)
		require.NoError(r, errors.Join(err, server.Close(), theirs.(*net.TCPConn).CloseWrite()))
		require.Equal(r, r.file("sealed.bin", func() []byte { return probe[:size] }), probe[:size])
		_, _ = io.Copy(io.Discard, theirs) // until the client has seen the end
		<-conn.Done()
	})
}

// sendEach flushes after each message, so that the unreliable one keeps its place.
func sendEach(r release, conn *pipe.Conn) {
	require.NoError(r, errors.Join(
		pipe.Get[Header](conn, "header").SendNow(script[0].(Header)),
		pipe.Get[Unit](conn, "unit").SendNow(script[1].(Unit)),
		pipe.Get[string](conn, "chat").SendNow(script[2].(string))))
}
