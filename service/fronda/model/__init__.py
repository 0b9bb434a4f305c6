"""Adapter folders, their bases, and packed attention over a shared cache."""
