# The override for an NVIDIA GPU. With this line in .env, every `docker compose` command applies it:
# COMPOSE_FILE=docker-compose.yml:docker/gpu.yml
x-gpu: &gpu
  build:
    args:
      TORCH_BUILD: cu126  # It needs driver 525 or later.
  environment:
    FRONDA_DEVICE: cuda
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  parser:
    <<: *gpu
    image: fronda-parser:gpu
  trainer:
    <<: *gpu
    image: fronda-trainer:gpu
