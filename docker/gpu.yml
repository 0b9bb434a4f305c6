# docker compose -f docker-compose.yml -f docker/gpu.yml up --build
x-gpu: &gpu
  build:
    args:
      TORCH_INDEX: https://download.pytorch.org/whl/cu126  # It needs driver 525 or later.
  environment:
    FRONDA_DEVICE: cuda
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  parser: *gpu
  trainer: *gpu
