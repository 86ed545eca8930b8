module github.com/pkwire/pk

go 1.23

require (
	github.com/fatih/structtag v1.2.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
)
