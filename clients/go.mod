module github.com/pkwire/pk/clients

go 1.26.0

replace github.com/pkwire/pk => ../

require (
	github.com/pkwire/pk v0.0.0-00010101000000-000000000000
	github.com/stretchr/testify v1.12.1
	pgregory.net/rapid v1.3.0
)

require (
	github.com/fatih/structtag v1.2.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)
