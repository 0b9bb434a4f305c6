"""Training and scoring of Fronda's adapters and segmenters."""
