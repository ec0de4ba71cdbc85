# Each service in a container of its own. docs/install.md says how to make nats.conf and .env.
name: handbrain

x-service: &service
  build: { context: ., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  depends_on: [nats]

# Off unless METRICS_PORT is set, as every container can then read every tenant's series.
x-metrics: &metrics
  HANDBRAIN_METRICS_PORT: ${METRICS_PORT:-}
  HANDBRAIN_METRICS_HOST: 0.0.0.0

services:
  nats:
    image: nats:2-alpine
    command: [nats-server, --config, /nats.conf, --jetstream, --store_dir, /data]
    configs: [nats.conf]
    volumes: [nats:/data]
    restart: unless-stopped

  redis:
    image: redis:8-alpine
    command: [redis-server, /redis.conf]
    configs: [redis.conf]
    volumes: [redis:/data]
    networks: [facts]
    restart: unless-stopped

  state:
    <<: *service
    command: [serve, state]
    depends_on: [nats, redis]
    networks: [default, facts]
    volumes: [artifacts:/artifacts]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${STATE_NATS_URL:?see docs/install.md}
      HANDBRAIN_REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/install.md}@redis:6379

  registry:
    <<: *service
    command: [serve, registry]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${REGISTRY_NATS_URL:?see docs/install.md}

  runtime:
    <<: *service
    command: [serve, runtime]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${RUNTIME_NATS_URL:?see docs/install.md}

  gateway:
    <<: *service
    command: [serve, gateway]
    ports: [127.0.0.1:7400:7400]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${GATEWAY_NATS_URL:?see docs/install.md}
      HANDBRAIN_HOST: 0.0.0.0
      HANDBRAIN_TOKEN: ${HANDBRAIN_TOKEN:?see docs/install.md}
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7400/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 5s
      start_period: 30s

  worker:
    <<: *service
    command: [worker, examples/chat/chat.ts]
    # It starts when it is named, as its token comes from the running mesh.
    profiles: [worker]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: nats://nats:4222
      HANDBRAIN_TOKEN: ${WORKER_TOKEN:-}
    # Longer than the 10 seconds for which a worker drains.
    stop_grace_period: 15s

  prometheus:
    image: prom/prometheus
    profiles: [metrics]
    ports: [127.0.0.1:9090:9090]
    volumes: ['./deploy:/etc/prometheus:ro', prometheus:/prometheus]
    restart: unless-stopped

configs:
  nats.conf:
    # From `handbrain nats-config`.
    file: ./nats.conf
  redis.conf:
    content: |
      dir /data
      requirepass "${REDIS_PASSWORD}"
      appendonly yes
      appendfsync always
      hash-max-listpack-value 1024
      maxmemory-policy noeviction
      save ""

networks:
  # Only state can reach Redis.
  facts: { internal: true }

volumes:
  artifacts:
  nats:
  prometheus:
  redis:
