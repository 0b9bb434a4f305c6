"""The pointer method: graph-based parsing, with one pass of an encoder and a biaffine scorer."""
