# Grafana fills in the variables from its environment.
apiVersion: 1
datasources:
  - name: Driftwindow Prometheus
    uid: driftwindow-prometheus
    type: prometheus
    access: proxy
    url: $DRIFTWINDOW_PROMETHEUS_URL
  - name: Driftwindow ClickHouse
    uid: driftwindow-clickhouse
    type: grafana-clickhouse-datasource
    jsonData:
      host: $DRIFTWINDOW_CLICKHOUSE_HOST
      port: 9000
      protocol: native
      secure: false
      username: grafana
      defaultDatabase: driftwindow
    secureJsonData:
      password: $DRIFTWINDOW_GRAFANA_PASSWORD
