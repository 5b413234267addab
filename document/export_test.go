package document

// With returns a reader with other options that shares r's PDF engine.
func (r *Reader) With(opts Options) *Reader {
	opts, _ = opts.complete()
	return &Reader{opts: opts, pdf: r.pdf}
}
