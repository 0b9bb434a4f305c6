FROM python:3.11.13-slim-bookworm AS service

# The build of torch: .../whl/cpu, or .../whl/cu126 for a GPU.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

WORKDIR /src
COPY constraints.txt ./
RUN pip install --constraint constraints.txt ${TORCH_INDEX:+--extra-index-url $TORCH_INDEX} torch
COPY pyproject.toml README.md LICENSE ./
COPY service service
COPY trainer trainer
RUN pip install --constraint constraints.txt .

RUN useradd --create-home --uid 10001 fronda && install -d -o fronda /cache /adapters
USER 10001
WORKDIR /home/fronda
ENV HF_HOME=/cache FRONDA_HOST=0.0.0.0 FRONDA_PORT=8000
VOLUME /cache
EXPOSE 8000
# The first start downloads the base, which for a 7B model is 13 GB.
HEALTHCHECK --start-period=60m --interval=15s --timeout=10s \
  CMD ["python", "-c", "import os, urllib.request as u; u.urlopen(f'http://127.0.0.1:{os.environ[\"FRONDA_PORT\"]}/health')"]
CMD ["fronda", "serve"]

FROM service AS trainer
USER root
RUN pip install --constraint /src/constraints.txt '/src[train]'
USER 10001
HEALTHCHECK NONE
ENTRYPOINT ["fronda-train"]
CMD ["--help"]

# The stage that a plain `docker build` makes.
FROM service
