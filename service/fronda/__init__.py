"""Universal Dependencies parsing with LoRA adapters."""
