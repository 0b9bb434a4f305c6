"""Adapter folders, their manifests, and the hub. Nothing here imports torch."""
