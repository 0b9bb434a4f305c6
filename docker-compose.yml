# The parser, Prometheus and Grafana. docker/gpu.yml is the override for a GPU. See docs/deployment.md.
name: fronda

services:
  parser:
    image: fronda-parser:cpu
    pull_policy: never  # It is built here, and is in no registry.
    build: {context: ., dockerfile: docker/Dockerfile, target: service}
    ports: ["127.0.0.1:8000:8000"]
    environment:
      FRONDA_MODEL: ${FRONDA_MODEL:-}
      FRONDA_BASE: ${FRONDA_BASE:-}
      FRONDA_BEAM_SIZE: ${FRONDA_BEAM_SIZE:-}
      FRONDA_API_KEY: ${FRONDA_API_KEY:-}
      FRONDA_ALLOWED_ORIGINS: ${FRONDA_ALLOWED_ORIGINS:-}
      FRONDA_DTYPE: ${FRONDA_DTYPE:-}
      FRONDA_CACHE_TOKENS: ${FRONDA_CACHE_TOKENS:-}
      FRONDA_MAX_BODY_BYTES: ${FRONDA_MAX_BODY_BYTES:-}
      FRONDA_MAX_REQUEST_WORDS: ${FRONDA_MAX_REQUEST_WORDS:-}
      FRONDA_QUEUE_REQUESTS: ${FRONDA_QUEUE_REQUESTS:-}
      FRONDA_STUCK_SECONDS: ${FRONDA_STUCK_SECONDS:-}
      FRONDA_TUNE_MALLOC: ${FRONDA_TUNE_MALLOC:-}
      FRONDA_DRAIN_SECONDS: 60
      HF_TOKEN: ${HF_TOKEN:-}
    volumes:
      - models:/cache
      - adapters:/adapters:ro
    stop_grace_period: 70s  # the draining, and then time to write the last answers
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./docker/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./docker/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    configs:
      - {source: api_key, target: /etc/prometheus/api_key}
    # Compose recreates a container when the hash of its service changes, and a config's content is not in that hash.
    # `deploy.labels` is in it, and Compose never sends it to Docker, so `docker inspect` does not show the key here.
    deploy:
      labels:
        recreate-with: ${FRONDA_API_KEY:-none}
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:  # There is no account, and so no password: whoever reaches the port may look, and only look.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/fronda.json
    volumes:
      - ./docker/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./docker/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    depends_on: [prometheus]
    restart: unless-stopped

  trainer:
    profiles: [train]
    image: fronda-trainer:cpu
    pull_policy: never
    build: {context: ., dockerfile: docker/Dockerfile, target: trainer}
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
    volumes:
      - models:/cache
      - adapters:/adapters
      - ${TREEBANKS:-./treebanks}:/treebanks:ro

configs:
  api_key:  # for Prometheus; a parser with no key ignores it
    content: ${FRONDA_API_KEY:-none}

volumes:
  models:
  adapters:
  metrics:
