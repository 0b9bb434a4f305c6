"""The readers and writers of each format: CoNLL-U, JSON, brackets and SVG."""
