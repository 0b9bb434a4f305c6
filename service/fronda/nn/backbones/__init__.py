"""Backbones: encoders turn words into vectors, and decoders turn tokens into the next token's logits."""
