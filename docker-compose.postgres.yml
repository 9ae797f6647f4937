# Keeps job status in PostgreSQL. See docs/deploy.md.

x-reportq: &reportq
  environment:
    REPORTQ_DATABASE_URL: postgres://reportq:${POSTGRES_PASSWORD:?set it to a long random word}@postgres:5432/postgres
    REPORTQ_TOKEN: ${REPORTQ_TOKEN:?set it to a long random word}
  depends_on:
    postgres: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reportq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, because the server that the image starts for its set-up answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, reportq]
      interval: 5s
      timeout: 3s
      start_period: 30s

  web: *reportq
  worker: *reportq

volumes:
  postgres:
