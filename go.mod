module github.com/pkwire/pk

go 1.23

require (
	github.com/coder/websocket v1.8.15
	github.com/fatih/structtag v1.2.0
	github.com/google/go-cmp v0.7.0
	github.com/stretchr/testify v1.12.1
	github.com/x448/float16 v0.8.4
	go.uber.org/goleak v1.3.0
	golang.org/x/time v0.10.0
	pgregory.net/rapid v1.3.0
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect
