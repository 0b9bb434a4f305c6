global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: fronda
    authorization:
      credentials_file: api_key
    static_configs:
      - targets: ["parser:8000"]
