"""The segmenter of adapter format 1: a UDPipe 1 tokenizer, with corrections to its output."""
