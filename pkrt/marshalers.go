package pkrt

// Scratch returns an empty buffer for AppendBinary or AppendText.
func (w *Writer) Scratch() []byte { return w.own.Scratch() }

// PutResult is PutBytes for what a marshal method has returned. It must follow each call.
func (w *Writer) PutResult(b []byte, pos int, data []byte, err error, maxLen uint64) int {
	return w.own.PutResult(b, pos, data, err, maxLen)
}

// Argument reads what PutResult wrote, for an unmarshal method.
func (r *Reader) Argument(b []byte, pos int, maxLen uint64) (data []byte, end int) {
	return r.own.Argument(b, pos, maxLen)
}

// Called must follow each call of an unmarshal method. It reports whether the get may go on.
func (r *Reader) Called(err error) bool { return r.own.Called(err) }
