"""The reader of an adapter's own UDPipe 1 tokenizers, which format 1 stores."""
