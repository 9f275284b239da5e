apiVersion: 1
providers:
  - { name: Pawl, type: file, options: { path: /etc/grafana/dashboards } }
