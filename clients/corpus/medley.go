package corpus

import "github.com/pkwire/pk"

// A Medley has a translator that calls each method of a Writer and a Reader, but for those of vectors.
type Medley struct {
	N    uint8
	F    float32
	Text string
	Seen []float64 // what was read, and is never written
}

type medleyTranslator struct{}

func (medleyTranslator) WireID() string { return "medley" }

func (medleyTranslator) ToBytes(w *pk.Writer, v Medley) error {
	w.WriteUint8(v.N)
	w.WriteFloat32(v.F)
	w.WriteString(v.Text)
	w.WriteBool(v.N > 9)
	w.WriteUint8(v.N)
	w.WriteInt8(-int8(v.N / 2))
	w.WriteUint16(uint16(v.N))
	w.WriteInt16(-int16(v.N / 2))
	w.WriteUint32(uint32(v.N))
	w.WriteInt32(-int32(v.N / 2))
	w.WriteUint64(uint64(v.N))
	w.WriteInt64(-int64(v.N / 2))
	w.WriteUint16BE(uint16(v.N))
	w.WriteInt16BE(-int16(v.N / 2))
	w.WriteUint32BE(uint32(v.N))
	w.WriteInt32BE(-int32(v.N / 2))
	w.WriteUint64BE(uint64(v.N))
	w.WriteInt64BE(-int64(v.N / 2))
	w.WriteBits(uint64(v.N), 41)
	w.WriteVariableUint64(uint64(v.N))
	w.WriteVariableInt64(-int64(v.N))
	w.WriteRangedInt(int64(v.N), -3, 300)
	w.WriteFloat32(v.F)
	w.WriteFloat32BE(v.F)
	w.WriteFloat16(v.F)
	w.WriteVariableFloat16(v.F)
	w.WriteNormalizedFloat8(v.F)
	w.WriteFloat64(float64(v.F))
	w.WriteFloat64BE(float64(v.F))
	w.WriteRangeLimitedFloat8(v.F, -2, 2)
	w.WriteRangedFloat(v.F, -1, 3, 19)
	w.Align()
	w.WriteRotationQuaternion32(pk.Quaternion{X: v.F, W: 1})
	w.WriteRotationQuaternion64(pk.Quaternion{X: v.F, W: 1})
	w.WriteString8(v.Text)
	w.WriteString16(v.Text)
	w.WriteCString(v.Text)
	w.WriteBytes([]byte{v.N})
	w.WriteRawBytes([]byte{v.N})
	return nil
}

func (medleyTranslator) FromBytes(r *pk.Reader) (Medley, error) {
	v := Medley{N: r.ReadUint8(), F: r.ReadFloat32(), Text: r.ReadString()}
	r.ReadBool()
	v.Seen = []float64{
		float64(r.ReadUint8()), float64(r.ReadInt8()), float64(r.ReadUint16()), float64(r.ReadInt16()),
		float64(r.ReadUint32()), float64(r.ReadInt32()), float64(r.ReadUint64()), float64(r.ReadInt64()),
		float64(r.ReadUint16BE()), float64(r.ReadInt16BE()), float64(r.ReadUint32BE()), float64(r.ReadInt32BE()),
		float64(r.ReadUint64BE()), float64(r.ReadInt64BE()), float64(r.ReadBits(41)), float64(r.ReadVariableUint64()),
		float64(r.ReadVariableInt64()), float64(r.ReadRangedInt(-3, 300)), float64(r.ReadFloat32()), float64(r.ReadFloat32BE()),
		float64(r.ReadFloat16()), float64(r.ReadVariableFloat16()), float64(r.ReadNormalizedFloat8()), float64(r.ReadFloat64()),
		float64(r.ReadFloat64BE()), float64(r.ReadRangeLimitedFloat8(-2, 2)), float64(r.ReadRangedFloat(-1, 3, 19)),
	}
	r.Align()
	v.Seen = append(v.Seen, float64(r.ReadRotationQuaternion32().X), float64(r.ReadRotationQuaternion64().W))
	r.ReadString8()
	r.ReadString16()
	v.Text = r.ReadCString()
	v.Seen = append(v.Seen, float64(len(r.ReadBytes())), float64(len(r.ReadRawBytes(1))))
	return v, nil
}
