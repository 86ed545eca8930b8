package bind

import (
	"encoding"
	"reflect"

	"github.com/pkwire/pk/internal/desc"
)

// MarshaledZeros returns what the zero value of each marshaled type within b is
// sent as. That is nothing for one that cannot be marshaled.
func (b *Binding) MarshaledZeros() map[*desc.Marshaled][]byte {
	zeros := map[*desc.Marshaled][]byte{}
	for _, t := range desc.Reachable(b.Schema.Root.Type) {
		if m, ok := t.(*desc.Marshaled); ok {
			zeros[m] = marshalZero(m, reflect.New(b.Schema.GoType(m)).Interface())
		}
	}
	return zeros
}

func marshalZero(m *desc.Marshaled, zero any) (data []byte) {
	// A zero value may hold a nil pointer that its method does not expect.
	defer func() { _ = recover() }()
	if m.IsText {
		data, _ = zero.(encoding.TextMarshaler).MarshalText()
	} else {
		data, _ = zero.(encoding.BinaryMarshaler).MarshalBinary()
	}
	return data
}
