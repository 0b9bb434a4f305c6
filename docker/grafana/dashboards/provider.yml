apiVersion: 1
providers:
  - name: fronda
    type: file
    options: {path: /etc/grafana/provisioning/dashboards}
