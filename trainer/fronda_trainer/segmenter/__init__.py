"""Training of the neural segmenter."""
