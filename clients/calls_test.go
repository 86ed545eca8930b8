package clients_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/pkrpc"
)

// An answer is what a proxy, a login page or a service may give in place of a reply.
type answer struct {
	status            int
	contentType, body string
}

func answers() []answer {
	all := []answer{
		{200, "text/html; charset=utf-8", "<h1>Sign in</h1>"},
		{200, "application/json", "{}"},
		{503, "text/html", strings.Repeat("<p>Down</p>", 1000)}, // which is longer than the clients allow a reply to be
		{503, "text/plain", `{"code": "not_found"}`},
		{503, "application/json", `{"code": "not_found", "message": "gone"}`},
		{401, "application/json; charset=utf-8", `{"message": "who?"}`},
		{403, "application/json", `{"code": "teapot"}`},
		{404, "application/json", `{"details": [{"type": "a", "value": "", "debug": {"code": "aborted"}}], "message": "{", "code": "data_loss"}`},
		{429, "application/json", `null`},
		{502, "application/json", `<html>`},
	}
	for _, status := range []int{202, 204, 400, 401, 403, 404, 408, 409, 413, 415, 429, 500, 502, 503, 504} {
		all = append(all, answer{status, "application/pk", ""})
	}
	return all
}

// Each client must give the code that Connect's own client gives, and must time out on a body that stalls.
func TestCallsThatSomethingElseAnswers(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/{index}/Shop/Buy", func(w http.ResponseWriter, r *http.Request) {
		a := answers()[must(strconv.Atoi(r.PathValue("index")))]
		w.Header().Set("Content-Type", a.contentType)
		w.WriteHeader(a.status)
		fmt.Fprint(w, a.body)
	})
	mux.HandleFunc("/stall/Shop/Buy", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/pk")
		fmt.Fprint(w, "\x00")
		check(http.NewResponseController(w).Flush())
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	var want strings.Builder
	for i := range answers() {
		client := connect.NewClient[Order, Receipt](server.Client(), fmt.Sprint(server.URL, "/", i, "/Shop/Buy"), connect.WithCodec(pkrpc.NewCodec()))
		_, err := client.CallUnary(t.Context(), connect.NewRequest(&Order{}))
		require.Error(t, err)
		fmt.Fprintln(&want, i, "remote", connect.CodeOf(err))
	}
	want.WriteString("timed out\n")

	w := newWorkshop(t, "ts/calls.ts", "cs/Calls.cs")
	api := pkgen.API{Calls: []pkgen.Call{pkgen.Unary[Order, Receipt]("/Shop/Buy")}}
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("shop.pk.ts")), pkgen.CSharp(w.path("Shop.pk.cs"), "Corpus")))
	count := strconv.Itoa(len(answers()))
	require.Equal(t, want.String(), w.run("node", w.bundle("calls"), server.URL, count))
	w.checkTypeScript()
	program := w.compile()
	for _, runtime := range runtimes {
		require.Equal(t, want.String(), w.run(runtime, program, server.URL, count), runtime)
	}
}
