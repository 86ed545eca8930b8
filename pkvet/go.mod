module github.com/pkwire/pk/pkvet

go 1.26.0

replace github.com/pkwire/pk => ../

require (
	github.com/fatih/structtag v1.2.0
	github.com/pkwire/pk v0.0.0-00010101000000-000000000000
	github.com/stretchr/testify v1.12.1
	golang.org/x/tools v0.53.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)
