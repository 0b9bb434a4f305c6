"""The pointer method: one pass of the base, and small heads that point at each word's head."""
