package pk

// Unmarshal decodes data, all of which must be used, into what v points to.
//
// Decoding overwrites: a used value ends up as a fresh one would, except that
// skipped fields are left alone, and an emptied slice or map need not be nil.
// The value's slices, maps and pointer targets are reused, so it must not reach
// any memory twice. Nothing decoded points into data. After an error, the value
// is safe to decode into again, but its contents are unspecified.
func Unmarshal(data []byte, v any) error { return defaultRegistry.Unmarshal(data, v) }

// Unmarshal is [Unmarshal] with the translators, unions and limits of r.
func (r *Registry) Unmarshal(data []byte, v any) error {
	b, err := r.binding(v)
	if err != nil {
		return err
	}
	return b.Unmarshal(data, v)
}
