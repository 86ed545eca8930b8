module github.com/pkwire/pk/examples/game

go 1.23

replace github.com/pkwire/pk => ../../

require (
	github.com/evanw/esbuild v0.28.2
	github.com/pkwire/pk v0.0.0-00010101000000-000000000000
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/fatih/structtag v1.2.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/sys v0.0.0-20220715151400-c0bba94af5f8 // indirect
	golang.org/x/time v0.10.0 // indirect
)
