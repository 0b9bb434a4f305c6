"""Fused layers and oneDNN kernels, which make a CPU faster."""
