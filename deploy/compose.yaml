# NATS, ClickHouse, Prometheus and Grafana, for a reporter and a collector that run on
# this machine with your kubeconfig and AWS profile. docs/install.md has the commands.
name: driftwindow

services:
  nats:
    image: nats:2.15
    command: [--config, /etc/nats/driftwindow.conf]
    configs: [{source: nats, target: /etc/nats/driftwindow.conf}]
    volumes: ["nats:/data"]
    ports: ["127.0.0.1:4222:4222"]
    restart: unless-stopped

  # As the chart runs it, and from the same files.
  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    user: "101:101"
    entrypoint: [clickhouse-server, --config-file=/etc/clickhouse-server/config.xml]
    environment:
      CLICKHOUSE_WATCHDOG_ENABLE: "0"
      REPORTER_PASSWORD: ${CLICKHOUSE_PASSWORD:?see docs/install.md}
      GRAFANA_PASSWORD: ${GRAFANA_PASSWORD:?see docs/install.md}
    volumes:
      - ./helm/driftwindow/files/clickhouse:/etc/clickhouse-server:ro
      - clickhouse:/var/lib/clickhouse
    ports: ["127.0.0.1:9000:9000"]
    ulimits: {nofile: 262144}
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    configs: [{source: prometheus, target: /etc/prometheus/prometheus.yml}]
    volumes:
      - ./prometheus/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/install.md}
      DRIFTWINDOW_PROMETHEUS_URL: http://prometheus:9090
      DRIFTWINDOW_CLICKHOUSE_HOST: clickhouse
      DRIFTWINDOW_GRAFANA_PASSWORD: ${GRAFANA_PASSWORD:?see docs/install.md}
    volumes:
      - ../dashboards/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards/overview.json:/var/lib/grafana/dashboards/driftwindow/overview.json:ro
      - ../dashboards/exposure.json:/var/lib/grafana/dashboards/driftwindow/exposure.json:ro
      - ../dashboards/investigation.json:/var/lib/grafana/dashboards/driftwindow/investigation.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

configs:
  nats:
    content: |
      max_payload: 8MB
      jetstream { store_dir: /data, sync_interval: always }
      authorization { user: driftwindow, password: "${NATS_PASSWORD:?see docs/install.md}" }
  prometheus:
    content: |
      global: {scrape_interval: 30s, evaluation_interval: 30s}
      rule_files: [/etc/prometheus/rules.yaml]
      scrape_configs:
        - job_name: driftwindow
          static_configs: [{targets: ["host.docker.internal:8471"]}]
        - job_name: driftwindow-collector
          static_configs: [{targets: ["host.docker.internal:8472"]}]

volumes:
  nats:
  clickhouse:
  prometheus:
  grafana:
