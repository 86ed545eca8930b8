package main

import (
	"encoding/json"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/pkwire/pk/bench/pb"
)

// convert copies values to a type with the same field names, before any timing.
func convert[To, From any](values []From) []To {
	var converted []To
	check(json.Unmarshal(must(json.Marshal(values)), &converted))
	return converted
}

func tileProtos(tiles []Tile) []pb.Tile {
	protos := make([]pb.Tile, len(tiles))
	for i, t := range tiles {
		protos[i] = pb.Tile{Graphic1: int32(t.Graphic1), Graphic2: int32(t.Graphic2), Light: t.Light, CanWalkOn: t.CanWalkOn, CanSeePast: t.CanSeePast}
	}
	return protos
}

func personProtos(people []Person) []pb.Person {
	protos := make([]pb.Person, len(people))
	for i, p := range people {
		protos[i] = pb.Person{Name: p.Name, Phone: p.Phone, Born: p.Born.UnixNano(), Siblings: int64(p.Siblings), Spouse: p.Spouse, Money: p.Money}
	}
	return protos
}

func frameProtos(frames []Frame) []pb.Frame {
	protos := convert[pb.Frame](frames)
	for i := range protos {
		protos[i].TimeMs = frames[i].TimeMS
	}
	return protos
}

type vtMessage[T any] interface {
	*T
	proto.Message
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// protobufs returns vtprotobuf and google's protobuf. UnmarshalVT merges, so
// reset must empty a message first. It keeps nested messages, for reuse.
func protobufs[T any, P vtMessage[T]](values []T, reset func(*T)) []contender {
	equal := func(a, b *T) bool { return proto.Equal(P(a), P(b)) }
	packer := must(zstd.NewWriter(nil, zstd.WithEncoderCRC(false)))
	unpacker := must(zstd.NewReader(nil))
	zipped := contenderWith("protobuf + zstd", values, equal,
		func(b []byte, v *T) ([]byte, error) { return packer.EncodeAll(must(proto.Marshal(P(v))), b), nil },
		func(b []byte, v *T) error { return proto.Unmarshal(must(unpacker.DecodeAll(b, nil)), P(v)) })
	zipped.sizeOnly = true
	return []contender{
		contenderWith("vtprotobuf", values, equal,
			func(b []byte, v *T) ([]byte, error) {
				b, out := extend(b, P(v).SizeVT())
				_, err := P(v).MarshalToSizedBufferVT(out)
				return b, err
			},
			func(b []byte, v *T) error {
				reset(v)
				return P(v).UnmarshalVT(b)
			}),
		reflective(contenderWith("protobuf", values, equal,
			func(b []byte, v *T) ([]byte, error) { return proto.MarshalOptions{}.MarshalAppend(b, P(v)) },
			func(b []byte, v *T) error { return proto.Unmarshal(b, P(v)) })),
		zipped,
	}
}

func zero[T any](v *T) {
	if v != nil {
		*v = *new(T)
	}
}

func resetPhysicsState(s *pb.PhysicsState) {
	zero(s.Position)
	zero(s.Velocity)
	zero(s.Spin)
	zero(s.Force)
}

func resetSnapshot(s *pb.Snapshot) {
	for _, e := range s.Entities {
		zero(e.Position)
		*e = pb.Entity{Position: e.Position}
	}
	s.Tick, s.Entities = 0, s.Entities[:0]
}

func resetMapRow(row *pb.MapRow) {
	for _, t := range row.Tiles {
		zero(t)
	}
	row.Tiles = row.Tiles[:0]
}

func resetFrame(f *pb.Frame) {
	for _, b := range f.Bodies {
		zero(b.Position)
		zero(b.Rotation)
		zero(b.Velocity)
		zero(b.Spin)
		*b = pb.Body{Position: b.Position, Rotation: b.Rotation, Velocity: b.Velocity, Spin: b.Spin}
	}
	f.Number, f.TimeMs, f.Bodies = 0, 0, f.Bodies[:0]
}
