package pk

// Marshal returns the message of v. One outer pointer is removed, so v and &v
// give the same bytes; nil is an error.
func Marshal(v any) ([]byte, error) { return defaultRegistry.Marshal(v) }

// Append appends the message of v to dst. It may overwrite any of the spare
// capacity of dst. On error, dst comes back at its old length.
func Append(dst []byte, v any) ([]byte, error) { return defaultRegistry.Append(dst, v) }

// Marshal is [Marshal] with the translators, unions and limits of r.
func (r *Registry) Marshal(v any) ([]byte, error) {
	b, err := r.binding(v)
	if err != nil {
		return nil, err
	}
	return b.Marshal(v)
}

// Append is [Append] with the translators, unions and limits of r.
func (r *Registry) Append(dst []byte, v any) ([]byte, error) {
	b, err := r.binding(v)
	if err != nil {
		return dst, err
	}
	return b.Append(dst, v)
}
