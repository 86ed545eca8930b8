package main

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/hamba/avro/v2"
	kelindar "github.com/kelindar/binary"
	"github.com/tinylib/msgp/msgp"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/bench/primitives"
)

const (
	handName      = "hand-written"
	codecName     = "pk Codec"
	generatedName = "pk Codec, generated"
	funcsName     = "pk.Append, Unmarshal"
)

// withCode holds a message, and adds no byte to it. The file pk_gen.go has code for these
// alone, so that the bare messages still show what pk does without it.
type withCode[T any] struct{ Message T }

func generatedContender[T any](values []T, equal func(sent, got *T) bool) contender {
	wrapped := make([]withCode[T], len(values))
	for i, v := range values {
		wrapped[i].Message = v
	}
	codec := pk.MustCompile[withCode[T]]()
	return contenderWith(generatedName, wrapped,
		func(sent, got *withCode[T]) bool { return equal(&sent.Message, &got.Message) },
		func(b []byte, v *withCode[T]) ([]byte, error) { return codec.Append(b, v) },
		func(b []byte, v *withCode[T]) error { return codec.Unmarshal(b, v) })
}

// ours returns the hand-written baseline and each way to call pk.
func ours[T any](values []T, encode func([]byte, *T) ([]byte, error), decode func([]byte, *T) error) []contender {
	codec := pk.MustCompile[T]()
	equal := equalValues[T]
	if reflect.TypeFor[T]() == reflect.TypeFor[quantisedSnapshot]() {
		// Both must give what the other gives.
		equal = func(sent, got *T) bool {
			var byHand, byPK T
			check(decode(must(encode(nil, sent)), &byHand))
			check(codec.Unmarshal(must(codec.Append(nil, sent)), &byPK))
			return equalValues(&byHand, got) && equalValues(&byPK, got)
		}
	}
	return []contender{
		contenderWith(handName, values, equal, encode, decode),
		contenderWith(codecName, values, equal,
			func(b []byte, v *T) ([]byte, error) { return codec.Append(b, v) },
			func(b []byte, v *T) error { return codec.Unmarshal(b, v) }),
		contenderWith(funcsName, values, equal,
			func(b []byte, v *T) ([]byte, error) { return pk.Append(b, v) },
			func(b []byte, v *T) error { return pk.Unmarshal(b, v) }),
		generatedContender(values, equal),
	}
}

type msgpMessage[T any] interface {
	*T
	msgp.Marshaler
	msgp.Unmarshaler
}

// peers returns those that work on the shared structs.
func peers[T any, P msgpMessage[T]](values []T) []contender {
	all := []contender{
		newContender("msgp", values,
			func(b []byte, v *T) ([]byte, error) { return P(v).MarshalMsg(b) },
			func(b []byte, v *T) error {
				_, err := P(v).UnmarshalMsg(b)
				return err
			}),
		reflective(avroPeer(values)), reflective(kelindarPeer(values)), reflective(cborPeer(values)),
		reflective(gobPeer(values)), reflective(jsonPeer(values)),
	}
	for _, code := range primitives.Of[T]() {
		all = append(all, newContender(code.Library, values, code.Append, code.Unmarshal))
	}
	if binary.Size(new(T)) > 0 { // it has no strings or slices
		all = append(all, reflective(newContender("encoding/binary", values,
			func(b []byte, v *T) ([]byte, error) { return binary.Append(b, le, v) },
			func(b []byte, v *T) error {
				_, err := binary.Decode(b, le, v)
				return err
			})))
	}
	return all
}

// buffered adapts an encoder that writes to out.
func buffered[T any](out *bytes.Buffer, encode func(any) error) func([]byte, *T) ([]byte, error) {
	return func(_ []byte, v *T) ([]byte, error) {
		out.Reset()
		err := encode(v)
		return out.Bytes(), err
	}
}

func avroPeer[T any](values []T) contender {
	schema := avro.MustParse(avroSchema(reflect.TypeFor[T](), map[reflect.Type]bool{}))
	w, r := avro.NewWriter(nil, 4096), avro.NewReader(nil, 0)
	return newContender("hamba/avro", values,
		func(_ []byte, v *T) ([]byte, error) {
			w.Reset(nil)
			w.WriteVal(schema, v)
			return w.Buffer(), w.Error
		},
		func(b []byte, v *T) error {
			r.Reset(b).ReadVal(schema, v)
			return r.Error
		})
}

func avroSchema(t reflect.Type, defined map[reflect.Type]bool) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return `{"type":"long","logicalType":"timestamp-micros"}`
	case t.Kind() == reflect.Slice:
		return fmt.Sprintf(`{"type":"array","items":%s}`, avroSchema(t.Elem(), defined))
	case defined[t]:
		return `"` + t.Name() + `"`
	case t.Kind() == reflect.Struct:
		defined[t] = true
		var fields []string
		for f := range t.Fields() {
			if f.IsExported() {
				fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s}`, f.Name, avroSchema(f.Type, defined)))
			}
		}
		return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, t.Name(), strings.Join(fields, ","))
	}
	if name, ok := map[reflect.Kind]string{
		reflect.Bool: "boolean", reflect.String: "string", reflect.Float32: "float", reflect.Float64: "double", reflect.Uint32: "long",
	}[t.Kind()]; ok {
		return `"` + name + `"`
	}
	return `"int"`
}

func kelindarPeer[T any](values []T) contender {
	var out bytes.Buffer
	return newContender("kelindar/binary", values, buffered[T](&out, kelindar.NewEncoder(&out).Encode),
		func(b []byte, v *T) error { return kelindar.Unmarshal(b, v) })
}

func cborPeer[T any](values []T) contender {
	var out bytes.Buffer
	mode := must(cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.UserBufferEncMode()) // its Unix modes round
	return newContender("fxamacker/cbor", values, buffered[T](&out, func(v any) error { return mode.MarshalToBuffer(v, &out) }),
		func(b []byte, v *T) error { return cbor.Unmarshal(b, v) })
}

// gobPeer measures a stream whose types have been sent already.
func gobPeer[T any](values []T) contender {
	var out bytes.Buffer
	var in bytes.Reader
	encode, decoder := buffered[T](&out, gob.NewEncoder(&out).Encode), gob.NewDecoder(&in)
	decode := func(b []byte, v *T) error {
		zero(v) // gob leaves out zeros
		in.Reset(b)
		return decoder.Decode(v)
	}
	check(decode(must(encode(nil, &values[0])), new(T)))
	return newContender("encoding/gob", values, encode, decode)
}

func jsonPeer[T any](values []T) contender {
	var out bytes.Buffer
	return newContender("encoding/json", values, buffered[T](&out, json.NewEncoder(&out).Encode),
		func(b []byte, v *T) error { return json.Unmarshal(b, v) })
}
