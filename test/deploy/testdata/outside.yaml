# Outside servers, and nothing generated or stored.
nats: {url: "nats://outside.example.com:4222"}
clickhouse:
  dsnSecret: {name: given, key: dsn}
collector:
  controlPlane: staging
  nats:
    inbox: _INBOX_staging
    passwordSecret: {name: given, key: nats}
reporter:
  replicas: 2
  fleet: |
    controlPlanes:
      - {name: staging, labels: {environment: rehearsal}}
  webhooks:
    - {name: chat, format: slack, urlFile: chat.url, when: 'labels.environment == "rehearsal"'}
  webhookSecret: given
  ledgerKeySecret: {name: given, key: ledger}
  nats:
    passwordSecret: {name: given, key: nats}
