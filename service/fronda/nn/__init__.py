"""What runs on tensors for both methods: backbones, attention, the KV cache, and CPU kernels."""
