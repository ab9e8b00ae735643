apiVersion: 1
providers:
  - name: Driftwindow
    folder: Driftwindow
    type: file
    options:
      # Put only the three dashboards here: Grafana takes every JSON file below it for one.
      path: /var/lib/grafana/dashboards/driftwindow
