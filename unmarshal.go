package pk

// Unmarshal decodes the message in data into what v points to. It is an error if
// any byte is left over.
//
// A used value ends up as a fresh one would, except that skipped fields are left alone,
// and a slice or map that becomes empty need not be nil. The value's slices, maps and
// pointer targets are reused, so no two of them may share memory. Nothing that is
// decoded points into data.
//
// After an error, the value's contents are unspecified, but it is safe to decode into again.
func Unmarshal(data []byte, v any) error { return defaultRegistry.Unmarshal(data, v) }

// Unmarshal is [Unmarshal] with the translators, unions and limits of r.
func (r *Registry) Unmarshal(data []byte, v any) error {
	b, err := r.binding(v)
	if err != nil {
		return err
	}
	return b.Unmarshal(data, v)
}
