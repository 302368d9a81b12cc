# CAIRN_PASSWORD=... docker compose -f packaging/compose.yaml up --detach --wait
name: cairn

services:
  cairn:
    build: ..
    command:
      - --requirepass
      - ${CAIRN_PASSWORD:?set CAIRN_PASSWORD}
      # This leaves room under mem_limit for all that is not data.
      - --maxmemory
      - 768mb
    mem_limit: 1g
    environment:
      REDISCLI_AUTH: ${CAIRN_PASSWORD:?set CAIRN_PASSWORD} # for the health check
    healthcheck:
      test: [CMD, cairn, ping]
      interval: 5s
      timeout: 5s
      # Failures do not count while the data may still be loading.
      start_period: 5m
    ports:
      - 127.0.0.1:6379:6379
    volumes:
      - data:/data
    restart: unless-stopped
    # A stop may save a snapshot and wait for replicas.
    stop_grace_period: 1m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
