"""Segmenters, which find the sentences, tokens and words of raw text."""
