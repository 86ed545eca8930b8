// Package pk turns tagged structs into small game packets, with no generation
// step.
//
//	type Tile struct {
//		Graphic1   int16 `pk:"int16,default=0"`
//		Graphic2   int16 `pk:"int16,default=0"`
//		Light      int32 `pk:"int32,default=-1"`
//		CanWalkOn  bool  `pk:"bool,flag"`
//		CanSeePast bool  `pk:"bool,flag,default=true"`
//	}
//
// [Marshal] writes the usual Tile in one byte, and [Unmarshal] reads it back.
// A [Codec] does the same without looking the type up on each call, and adds
// versions, fingerprints and deltas. An [Encoder] and a [Decoder] do it on a stream.
//
// # Vocabulary
//
// A message is the encoding of one value. It has no field names, type ids or
// total length. It is made of bytes, which are appended, and bits, which fill
// a flag byte until that is full. A struct is a header, with one bit for each
// field that can be left out, and then a body, with the values that are not.
//
// A tag, `pk:"TYPE,option,option=value"`, says how a field is encoded. A
// [Translator] does so for a whole type, in code. A union is an interface type
// whose cases are registered with codes. A [Migration] carries a value from one
// protocol version to the next. A [Registry] holds translators, unions, migrations
// and [Limits]. A word is a struct packed into one integer. A delta is what
// turns one value, its base, into another.
//
// # Tags
//
//	TYPE            bool, int8…uint64, varint, uvarint, float16, varfloat16,
//	                float32, float64, norm8, quat32, quat64, quat, string,
//	                bytes, cstring, binary, text
//	flag            one header bit, for a bool or a 0 or 1
//	default=V       V is not sent
//	omitzero        a zero or empty value is not sent
//	bits=N          the width of a bit field
//	min=A,max=B     the allowed range
//	step=S          the resolution of a quantised float
//	oneof=A|B       the allowed values
//	clamp, wrap     what becomes of a number out of range
//	finite          no NaN or infinity
//	len=T, maxlen=N the length prefix, and the greatest length
//	be, align       big-endian; a struct with flag bytes of its own
//	since=N,until=N the protocol versions that have the field
//	key             identifies an element in deltas
//	if=F            the field is sent only if an earlier one says so
//	count=F, end=B  no length prefix: an earlier field gives it, or a byte ends it
//	const=V, pad    bytes that are always the same; bytes that are ignored
//	check, literal  keep the TYPE's bytes beside a range; keep spaces and quotes
//	layout=le|be    a struct as encoding/binary writes it
//	-               the field is skipped
//
// Start a new project with [Strict], which refuses tags that are probably mistakes.
// The module's docs folder has the full reference and the wire format.
//
// # Bad input
//
// No input makes a decoder panic, or use more memory than its [Limits] allow.
// Every failure is an [*Error] with the path of the field and its offset.
package pk
