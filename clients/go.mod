module github.com/pkwire/pk/clients

go 1.26.0

replace (
	github.com/pkwire/pk => ../
	github.com/pkwire/pk/examples/game => ../examples/game
)

require (
	connectrpc.com/connect v1.21.1
	github.com/pkwire/pk v0.0.0-00010101000000-000000000000
	github.com/pkwire/pk/examples/game v0.0.0-00010101000000-000000000000
	github.com/quic-go/quic-go v0.66.0
	github.com/quic-go/webtransport-go v0.14.0
	github.com/stretchr/testify v1.12.1
	pgregory.net/rapid v1.3.0
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/dunglas/httpsfv v1.1.1 // indirect
	github.com/fatih/structtag v1.2.0 // indirect
	github.com/quic-go/qpack v0.6.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/crypto v0.60.0 // indirect
	golang.org/x/net v0.64.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	golang.org/x/time v0.10.0 // indirect
	google.golang.org/protobuf v1.36.11 // indirect
)

// node_modules has Go files of its own.
ignore ./node_modules
