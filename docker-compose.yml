# The demo: Azurite, web and a worker. Web prints a sign-in link. See docs/deploy.md.
name: reportq

x-environment: &environment
  # The key is Azurite's published one.
  AzureWebJobsStorage: "AccountName=devstoreaccount1;\
    AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==;\
    BlobEndpoint=http://azurite:10000/devstoreaccount1;\
    QueueEndpoint=http://azurite:10001/devstoreaccount1"
  # Azurite saves only every 5 s. A message that a hard stop loses is sent again, but a file would be gone.
  REPORTQ_FILES: /data/files
  REPORTQ_CONFIG: /etc/reportq.toml
  REPORTQ_METRICS_LISTEN: 0.0.0.0:9090

x-checks: &checks
  interval: 5s
  timeout: 3s
  start_period: 30s

x-reportq: &reportq
  build: .
  restart: unless-stopped
  # A worker lets its jobs finish for 20 s, and may take 5 s more to give the rest back.
  stop_grace_period: 30s
  # Uploads, reports, SQLite and the operator's token.
  volumes: [data:/data]
  # Your own settings, and your own configuration file if they name one.
  env_file: [{ path: .env, required: false }]
  configs: [{ source: reportq, target: /etc/reportq.toml }]
  depends_on:
    azurite: { condition: service_healthy }

services:
  azurite:
    image: mcr.microsoft.com/azure-storage/azurite:3.35.0
    # Without --disableProductStyleUrl, Azurite reads a dotted host name as <account>.<domain>.
    command: >-
      azurite --location /data --silent --disableTelemetry --disableProductStyleUrl
      --blobHost 0.0.0.0 --blobPort 10000
      --queueHost 0.0.0.0 --queuePort 10001
      --tableHost 127.0.0.1 --tablePort 10002
    restart: unless-stopped
    ports: ["127.0.0.1:10000:10000", "127.0.0.1:10001:10001"]
    volumes: [azurite:/data]
    healthcheck:
      <<: *checks
      test: [CMD, nc, -z, 127.0.0.1, "10001"]

  web:
    <<: *reportq
    command: [web]
    environment:
      <<: *environment
      REPORTQ_PUBLIC_URL: http://127.0.0.1:8080
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]

  worker:
    <<: *reportq
    command: [worker]
    environment: *environment
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9090/healthz"]

configs:
  reportq:
    file: ${REPORTQ_CONFIG:-./deploy/reportq.toml}

volumes:
  azurite:
  data:
