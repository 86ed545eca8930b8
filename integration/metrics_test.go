package integration_test

import (
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

var (
	pipeBytes    = prometheus.NewDesc("game_pipe_bytes_total", "Bytes of messages.", []string{"pipe", "direction"}, nil)
	pipeMessages = prometheus.NewDesc("game_pipe_messages_total", "Messages.", []string{"pipe", "direction"}, nil)
)

func collector(server *pipe.Server) prometheus.CollectorFunc {
	return func(metrics chan<- prometheus.Metric) {
		for name, traffic := range server.Totals().Pipes {
			for direction, counts := range map[string]pipe.Counts{"sent": traffic.Sent, "received": traffic.Received} {
				metrics <- prometheus.MustNewConstMetric(pipeBytes, prometheus.CounterValue, float64(counts.Bytes), name, direction)
				metrics <- prometheus.MustNewConstMetric(pipeMessages, prometheus.CounterValue, float64(counts.Messages), name, direction)
			}
		}
	}
}

// A metered server publishes its totals on a page of each kind.
type metered struct {
	server *pipe.Server
	pages  *http.ServeMux
}

var (
	meteredChats = pipe.Define[string]("chat", 1)
	meteredGame  = pipe.MustProtocol(pipe.List(meteredChats, pipe.Define[uint8]("idle", 2)))

	// A name can be published with expvar only once in a process, however often the test runs.
	meter = sync.OnceValue(func() metered {
		server := must(pipe.NewServer(meteredGame, pipe.Config{}))
		private := http.NewServeMux()

		expvar.Publish("game", expvar.Func(func() any { return server.Totals() }))
		private.Handle("/debug/vars", expvar.Handler())

		registry := prometheus.NewRegistry()
		registry.MustRegister(collector(server))
		private.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

		return metered{server, private}
	})
)

func TestTotalsArePublished(t *testing.T) {
	m, ctx := meter(), context.Background()
	web := httptest.NewServer(m.pages)
	defer web.Close()
	get := func(path string) []byte {
		response, err := web.Client().Get(web.URL + path)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
		return must(io.ReadAll(response.Body))
	}
	runs := m.server.Totals().Received.Messages / 2

	// Two clients come and go, and each says "hello" and is told "hi".
	mux := pipe.NewMux[*pipe.Conn](meteredGame)
	pipe.On(mux, meteredChats, func(from *pipe.Conn, _ string) error { return meteredChats.SendNow(from, "hi") })
	answered := pipe.NewMux[*pipe.Conn](meteredGame)
	pipe.On(answered, meteredChats, func(own *pipe.Conn, _ string) error { return own.Close() })
	for range 2 {
		link := pipetest.NewLink(1, pipetest.Conditions{})
		clientEnd, serverEnd := link.Pair()
		ended := make(chan error)
		go func() {
			client := must(pipe.Connect(ctx, clientEnd, meteredGame, pipe.Config{}))
			check(meteredChats.SendNow(client, "hello"))
			ended <- answered.Serve(ctx, client, client)
		}()
		conn := must(m.server.Admit(ctx, serverEnd))
		require.NoError(t, mux.Serve(ctx, conn, conn))
		require.NoError(t, <-ended)
		link.Close()
	}

	// A message is its code, a length and its text.
	messages := 2 * (runs + 1)
	var vars struct{ Game pipe.Totals }
	require.NoError(t, json.Unmarshal(get("/debug/vars"), &vars))
	require.Equal(t, map[string]pipe.Traffic{"idle": {}, "chat": {
		Sent:     pipe.Counts{Messages: messages, Packets: messages, Bytes: 4 * messages},
		Received: pipe.Counts{Messages: messages, Packets: messages, Bytes: 7 * messages},
	}}, vars.Game.Pipes)

	page := string(get("/metrics"))
	for series, want := range map[string]uint64{
		`game_pipe_bytes_total{direction="received",pipe="chat"}`: 7 * messages,
		`game_pipe_bytes_total{direction="sent",pipe="chat"}`:     4 * messages,
		`game_pipe_messages_total{direction="sent",pipe="chat"}`:  messages,
		`game_pipe_messages_total{direction="sent",pipe="idle"}`:  0,
	} {
		require.Contains(t, page, fmt.Sprintf("\n%s %d\n", series, want))
	}
	require.Contains(t, page, "# TYPE game_pipe_bytes_total counter")
}
