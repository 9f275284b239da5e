global: { scrape_interval: 15s, evaluation_interval: 15s }
rule_files: [/etc/prometheus/alerts.yaml]
scrape_configs:
  - job_name: pawl
    authorization: { credentials_file: /run/secrets/metrics.token }
    static_configs: [{ targets: ['pawl:7340'] }]
