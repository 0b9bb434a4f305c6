"""The neural segmenter: one small network for any number of languages."""
