# One server:
#   CAIRN_PASSWORD=... docker compose -f packaging/compose.yaml up --detach --wait
# A replicated group of three, with a secret from `openssl rand -hex 32`:
#   CAIRN_PASSWORD=... CAIRN_CLUSTER_SECRET=... docker compose -f packaging/compose.yaml up --detach --wait cairn-1 cairn-2 cairn-3
name: cairn

x-server: &server
  build: ..
  mem_limit: 1g
  environment:
    REDISCLI_AUTH: ${CAIRN_PASSWORD:?set CAIRN_PASSWORD} # for the health check
  healthcheck: &healthcheck
    test: [CMD, cairn, ping]
    interval: 5s
    timeout: 5s
    # Failures do not count while the data may still be loading.
    start_period: 5m
  restart: unless-stopped
  # A stop may save a snapshot and wait for replicas.
  stop_grace_period: 1m
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Founding needs all three up at once, so none depends on another. No port is published:
# clients are sent to the primary by its name, which only this project's network resolves.
x-member: &member
  <<: *server
  profiles: [group]
  command:
    - --requirepass
    - ${CAIRN_PASSWORD:?set CAIRN_PASSWORD}
    - --maxmemory
    - 768mb
    - --cluster-peers
    - cairn-1:6379,cairn-2:6379,cairn-3:6379
    # The one server needs no secret, so Compose cannot insist on it. A member does.
    - --cluster-secret
    - ${CAIRN_CLUSTER_SECRET:-}
  healthcheck:
    <<: *healthcheck
    test: [CMD, cairn, ping, --role, any]

services:
  cairn:
    <<: *server
    command:
      - --requirepass
      - ${CAIRN_PASSWORD:?set CAIRN_PASSWORD}
      # This leaves room under mem_limit for all that is not data.
      - --maxmemory
      - 768mb
    ports:
      - 127.0.0.1:6379:6379
    volumes:
      - data:/data
  cairn-1:
    <<: *member
    volumes:
      - data-1:/data
  cairn-2:
    <<: *member
    volumes:
      - data-2:/data
  cairn-3:
    <<: *member
    volumes:
      - data-3:/data

volumes:
  data:
  data-1:
  data-2:
  data-3:
