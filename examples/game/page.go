package main

import (
	"embed"
	"errors"
	"net/http"
	"path"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// The page is inside the program, which therefore runs from any folder.
//
//go:embed web
var web embed.FS

// servePage adds the page, its style and its script to mux.
func servePage(mux *http.ServeMux) error {
	script, err := bundleScript()
	if err != nil {
		return err
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, web, "web/index.html")
	})
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, web, "web/style.css")
	})
	mux.HandleFunc("GET /main.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		_, _ = w.Write(script) // the browser may have left
	})
	return nil
}

// bundleScript compiles the page's TypeScript, so that the example needs no tool
// but Go. A real game would do this when it is built.
func bundleScript() ([]byte, error) {
	embedded := api.Plugin{Name: "embedded", Setup: func(build api.PluginBuild) {
		// TypeScript imports "./name.js" to get the file name.ts.
		build.OnResolve(api.OnResolveOptions{Filter: "."}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			file := path.Join("web", strings.TrimSuffix(args.Path, ".js")+".ts")
			return api.OnResolveResult{Path: file, Namespace: "embedded"}, nil
		})
		build.OnLoad(api.OnLoadOptions{Filter: "."}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
			data, err := web.ReadFile(args.Path)
			source := string(data)
			return api.OnLoadResult{Contents: &source, Loader: api.LoaderTS}, err
		})
	}}
	built := api.Build(api.BuildOptions{
		EntryPoints:      []string{"./main.js"},
		Plugins:          []api.Plugin{embedded},
		Bundle:           true,
		MinifyWhitespace: true,
		Format:           api.FormatESModule,
		LogLevel:         api.LogLevelError,
	})
	if len(built.Errors) > 0 {
		return nil, errors.New("the page's script does not compile")
	}
	return built.OutputFiles[0].Contents, nil
}
