#!/usr/bin/env bash
# Makes all generated code again. It needs protoc on the PATH.
set -euo pipefail
cd "$(dirname "$0")"
GOBIN=$(mktemp -d)
trap 'rm -rf "$GOBIN"' EXIT
export GOBIN PATH="$GOBIN:$PATH"
go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
go install github.com/planetscale/vtprotobuf/cmd/protoc-gen-go-vtproto@v0.6.0
go install github.com/tinylib/msgp@v1.6.5

# With pool=, UnmarshalVT reuses the elements of a repeated field.
pb=github.com/pkwire/pk/bench/pb
protoc --go_out=. --go_opt=paths=source_relative --go-vtproto_out=. \
	--go-vtproto_opt=paths=source_relative,features=marshal+unmarshal+size+pool \
	--go-vtproto_opt="pool=$pb.Snapshot,pool=$pb.MapRow,pool=$pb.Frame" pb/messages.proto
msgp -file messages.go -o messages_msgp.go -io=false -tests=false
msgp -file matrix/types.go -o matrix/types_msgp.go -io=false -tests=false
msgp -file matrix/messages.go -o matrix/messages_msgp.go -io=false -tests=false
PK_GEN=write go test -tags nopkgen -count=1 -run IsCurrent .
