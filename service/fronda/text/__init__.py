"""Normalization, atoms and language detection. Nothing here imports torch."""
