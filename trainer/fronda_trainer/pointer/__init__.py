"""Training of the pointer method."""
