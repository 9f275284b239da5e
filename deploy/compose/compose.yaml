# One node, and with `--profile monitoring` also Prometheus and Grafana. See docs/containers.md.
name: pawl

services:
  pawl:
    image: pawl:0.1.0
    build: { context: ../.., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    # Pawl speaks plain HTTP, so only this machine may connect. Put a TLS proxy in front.
    ports: ['127.0.0.1:7340:7340']
    volumes:
      # The folder is mounted, and not each file, so that a reload sees a file that an editor has replaced.
      - ./config:/etc/pawl:ro
      - data:/var/lib/pawl
    # The AWS variables, if the config has an objectStore.
    env_file: [{ path: aws.env, required: false }]
    # Pawl gives itself 10 s to drain.
    stop_grace_period: 15s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    secrets: [metrics.token]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ['127.0.0.1:3000:3000']
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/pawl.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/pawl.yaml:ro
      - ../monitoring/dashboard.json:/etc/grafana/dashboards/pawl.json:ro
      - grafana:/var/lib/grafana

secrets:
  metrics.token: { file: config/metrics.token }

volumes:
  data:
  prometheus:
  grafana:
