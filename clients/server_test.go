package clients_test

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/wspipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/pkrpc"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// This file is the server that each client's live test talks to. It echoes notes and
// pulses, and sends a board and a world in which all follows from the tick.

type (
	Note struct {
		N    uint32
		Text string
	}
	Board struct {
		Tick   uint32
		Scores []uint16         // the first tick%5 multiples of tick%100
		Names  map[string]uint8 // "a" is tick%7
	}
	Mover struct {
		ID uint8      `pk:"key"`                  // visible unless (ID + tick/10) % 4 is 0
		At pk.Vector2 `pk:"min=0,max=256,step=1"` // ID, and tick%256
	}
	Order   struct{ Count uint8 }
	Receipt struct{ Gold uint32 }
	Tree    struct{ Children []Tree }
)

var (
	notes  = pipe.Define[Note]("note", 1)
	pulses = pipe.Define[Note]("pulse", 2).Unreliable()
	boards = snapshot.Define[Board]("board", 3, 4)
	movers = replica.Define[uint8, Mover]("movers", 5, 6)
	wishes = pipe.Define[string]("wish", 7).FromClient().MaxBytes(8)
	grants = pipe.Define[string]("grant", 8).FromServer()
	live   = pipe.MustProtocol(pipe.List(notes, pulses, boards, movers, wishes, grants))

	liveAPI = pkgen.API{Protocol: live, Types: []any{Tree{}}, Calls: []pkgen.Call{pkgen.Unary[Order, Receipt]("/shop.v1.Shop/Buy"), pkgen.Unary[Order, Receipt]("/shop.v1.Shop/Stale")}}
)

type liveServer struct {
	tcp, secure, other string // addresses; other has a protocol that differs
	web, webTransport  string // URLs
	hash               [32]byte

	mu      sync.Mutex
	endings []string
}

func (s *liveServer) play(ctx context.Context, conn *pipe.Conn) {
	isLeaving := false
	mux := pipe.NewMux[int](live)
	pipe.On(mux, wishes, func(_ int, wish string) error { return grants.SendNow(conn, wish) })
	pipe.On(mux, pulses, func(_ int, n Note) error { return pulses.SendNow(conn, n) })
	pipe.On(mux, notes, func(_ int, n Note) error {
		switch n.Text {
		case "kick":
			return errors.Join(notes.Send(conn, n), &pipe.CloseError{Reason: "kicked ✓"})
		case "feed":
			go feed(conn)
		case "leaving":
			isLeaving = true
		case "cut": // by a message that overflows the queue
			for notes.Send(conn, Note{Text: strings.Repeat("x", 900_000)}) == nil {
				continue
			}
		}
		if strings.HasPrefix(n.Text, "sink") {
			return nil
		}
		return notes.SendNow(conn, n)
	})
	err := mux.Serve(ctx, conn, 0)
	s.mu.Lock()
	defer s.mu.Unlock()
	var closed *pipe.CloseError
	switch {
	case errors.As(err, &closed):
		s.endings = append(s.endings, closed.Reason)
	case isLeaving:
		s.endings = append(s.endings, fmt.Sprint("left: ", err))
	case errors.Is(err, pipe.ErrLost):
		s.endings = append(s.endings, "lost")
	}
}

func feed(conn *pipe.Conn) {
	world := must(replica.NewWorld[uint8, Mover]())
	toBoard, toMovers := must(boards.Sender(conn)), must(movers.Sender(conn, world))
	for tick := uint32(1); conn.Err() == nil; tick++ {
		board := Board{Tick: tick, Names: map[string]uint8{"a": uint8(tick % 7), "b": 1}}
		for i := range tick % 5 {
			board.Scores = append(board.Scores, uint16(i*(tick%100)))
		}
		var all []Mover
		var visible []replica.Interest[uint8]
		for id := range uint8(20) {
			if all = append(all, Mover{id, pk.Vector2{X: float32(id), Y: float32(tick % 256)}}); (uint32(id)+tick/10)%4 > 0 {
				visible = append(visible, replica.Interest[uint8]{Key: id, Priority: 1})
			}
		}
		check(world.Commit(all))
		_ = errors.Join(toBoard.Send(&board), toMovers.Send(visible, 1000), conn.Flush()) // the loop ends with the connection
		time.Sleep(5 * time.Millisecond)
	}
}

// startLive serves the files of dir too.
func startLive(t *testing.T, dir string) *liveServer {
	_, secure := testutil.TLS(t)
	server := must(pipe.NewServer(live, pipe.Config{PingInterval: 20 * time.Millisecond}))
	other := must(pipe.NewServer(pipe.MustProtocol(pipe.List(notes, pipe.Define[Order]("pulse", 2), boards, movers, wishes, grants)), pipe.Config{}))
	plainTLS := &tls.Config{Certificates: secure.Certificates}
	s := &liveServer{
		tcp: must(server.ListenTCP(anyPort, nil)).String(), secure: must(server.ListenTCP(anyPort, plainTLS)).String(),
		other: must(other.ListenTCP(anyPort, nil)).String(), hash: sha256.Sum256(secure.Certificates[0].Certificate[0]),
	}
	var accepted atomic.Int32
	go func() {
		for conn, err := server.Accept(t.Context()); err == nil; conn, err = server.Accept(t.Context()) {
			accepted.Add(1)
			go s.play(t.Context(), conn)
		}
	}()

	mux, socket, codec := http.NewServeMux(), must(net.ListenPacket("udp", anyPort)), connect.WithCodec(pkrpc.NewCodec())
	quic := &webtransport.Server{H3: &http3.Server{Handler: mux, TLSConfig: http3.ConfigureTLSConfig(secure)}, CheckOrigin: func(*http.Request) bool { return true }}
	webtransport.ConfigureHTTP3Server(quic.H3)
	mux.Handle("/", http.FileServer(http.Dir(dir)))
	mux.HandleFunc("/accepted", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, accepted.Load()) })
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := wspipe.Admit(w, r, server); err == nil {
			s.play(t.Context(), conn)
		}
	})
	mux.HandleFunc("/transport", func(w http.ResponseWriter, r *http.Request) {
		s.play(t.Context(), must(pipe.AdmitQUIC(r.Context(), server, must(quic.Upgrade(w, r)))))
	})
	mux.Handle("/shop.v1.Shop/Buy", connect.NewUnaryHandlerSimple("/shop.v1.Shop/Buy", buy, codec))
	mux.Handle("/shop.v1.Shop/Stale", connect.NewUnaryHandlerSimple("/shop.v1.Shop/Stale", func(_ context.Context, n *Note) (*Note, error) { return n, nil }, codec))
	web := httptest.NewServer(mux)
	go func() { _ = quic.Serve(socket) }()
	s.web, s.webTransport = web.URL, fmt.Sprintf("https://%s/transport", socket.LocalAddr())
	t.Cleanup(func() {
		_ = errors.Join(server.Close(), other.Close(), quic.Close(), socket.Close())
		web.Close()
	})
	return s
}

const anyPort = "127.0.0.1:0"

func buy(_ context.Context, order *Order) (*Receipt, error) {
	if order.Count == 0 {
		return nil, connect.NewError(connect.CodeNotFound, errors.New("no \"such\" item\\\n<é>"))
	}
	return &Receipt{Gold: 20 * uint32(order.Count)}, nil
}
