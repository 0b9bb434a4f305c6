FROM python:3.11.13-slim-bookworm AS service

# The build of torch: cpu, or a CUDA build such as cu126. With an empty index, torch comes from pip's usual one.
ARG TORCH_BUILD=cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/${TORCH_BUILD}
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

WORKDIR /src
COPY constraints.txt ./
# Torch alone comes from TORCH_INDEX. The second command takes its dependencies from the usual index.
RUN pip install --constraint constraints.txt --no-deps ${TORCH_INDEX:+--index-url $TORCH_INDEX} torch \
  && pip install --constraint constraints.txt torch
COPY docker/check_torch.py ./
COPY pyproject.toml README.md LICENSE NOTICE ./
COPY service service
COPY trainer trainer
RUN pip install --constraint constraints.txt . && python check_torch.py $TORCH_BUILD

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
ARG TORCH_BUILD=cpu
USER root
# For `fit --compile`: Inductor needs g++ on a CPU, and Triton needs gcc on a GPU. The base image has Python's headers.
RUN apt-get update && apt-get install --yes --no-install-recommends g++ gcc libc6-dev && rm -rf /var/lib/apt/lists/*
RUN echo '#include <Python.h>' \
  | g++ -fsyntax-only -x c++ -I "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" -
RUN pip install --constraint /src/constraints.txt '/src[train]' && python /src/check_torch.py $TORCH_BUILD
USER 10001
HEALTHCHECK NONE
ENTRYPOINT ["fronda-train"]
CMD ["--help"]

# The stage that a plain `docker build` makes.
FROM service
