# A mesh on one machine. deploy/up.sh makes its secrets and starts it. docs/operations/deploying.md says more.
name: handbrain

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  logging: { driver: json-file, options: { max-size: 20m, max-file: '3' } }

x-handbrain: &handbrain
  <<: *container
  image: handbrain
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  networks: [brain]
  stop_grace_period: 25s
  healthcheck:
    test: [CMD, node, -e, "http.get('http://127.0.0.1:9464/readyz', (got) => process.exit(+(got.statusCode !== 200)))"]
    interval: 5s
    timeout: 5s
    retries: 12

x-metrics: &metrics
  HANDBRAIN_METRICS_HOST: 0.0.0.0
  HANDBRAIN_METRICS_PORT: 9464

# They could start in any order. `depends_on` has them stop in the right one, so that a worker can hand in its work.
services:
  nats:
    <<: *container
    image: nats:2.14.5-alpine
    command: [nats-server, --config, /nats.conf, --jetstream, --store_dir, /data]
    # To read nats.conf, which is closed to all but your user.
    cap_add: [DAC_OVERRIDE]
    read_only: true
    volumes: ['./nats.conf:/nats.conf:ro,z', nats:/data]
    networks: [brain, hands]

  redis:
    <<: *container
    image: redis:8.8.2-alpine
    command: [redis-server, /redis.conf]
    user: redis
    # Compose writes an inline config into the container, which therefore cannot be read-only.
    configs: [{ source: redis, target: /redis.conf }]
    volumes: [redis:/data]
    networks: [facts]

  state:
    <<: *handbrain
    # Once, for all that use the image.
    build: { context: ., dockerfile: deploy/Dockerfile }
    command: [serve, state]
    depends_on: [nats, redis]
    networks: [brain, facts]
    volumes: [artifacts:/artifacts]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${STATE_NATS_URL:?run deploy/up.sh}
      HANDBRAIN_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/up.sh}@redis:6379

  registry:
    <<: *handbrain
    command: [serve, registry]
    depends_on: [state]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${REGISTRY_NATS_URL:?run deploy/up.sh}

  runtime:
    <<: *handbrain
    # A container keeps its host name when it restarts, so it gets its partitions back at once.
    entrypoint: [sh, -c, 'HANDBRAIN_INSTANCE=$$HOSTNAME exec handbrain "$$@"', sh]
    command: [serve, runtime]
    depends_on: [state]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${RUNTIME_NATS_URL:?run deploy/up.sh}

  gateway:
    <<: *handbrain
    command: [serve, gateway]
    depends_on: [registry, runtime]
    networks: [brain, edge]
    ports: [127.0.0.1:7400:7400]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: ${GATEWAY_NATS_URL:?run deploy/up.sh}
      HANDBRAIN_HOST: 0.0.0.0
      HANDBRAIN_PORT: 7400
      # Under another name, as a HANDBRAIN_TOKEN in your shell would win over the one in .env.
      HANDBRAIN_TOKEN: ${ADMIN_TOKEN:?run deploy/up.sh}
      # For `docker compose exec gateway handbrain ...`.
      HANDBRAIN_URL: http://127.0.0.1:7400

  worker:
    <<: *handbrain
    command: [worker, examples/chat/chat.ts]
    depends_on: [registry, runtime]
    networks: [hands]
    environment:
      <<: *metrics
      HANDBRAIN_NATS_URL: nats://nats:4222
      # Only a running mesh can issue it, so the rest must start without.
      HANDBRAIN_TOKEN: ${WORKER_TOKEN:-}
      # Keep stop_grace_period 15 seconds above it.
      HANDBRAIN_GRACE: 10s

  prometheus:
    <<: *container
    image: prom/prometheus:v3.5.0
    profiles: [metrics]
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      # Only where Grafana is. It asks for no login, and shares a network with the workers that it scrapes.
      - --web.listen-address=prometheus-api:9090
    read_only: true
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro,z
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro,z
      - prometheus:/prometheus
    networks: { brain: {}, hands: {}, charts: { aliases: [prometheus-api] } }

  grafana:
    <<: *container
    image: grafana/grafana:12.4.0
    profiles: [metrics]
    depends_on: [prometheus]
    configs:
      - { source: grafana-source, target: /etc/grafana/provisioning/datasources/handbrain.yml }
      - { source: grafana-dashboards, target: /etc/grafana/provisioning/dashboards/handbrain.yml }
    volumes: ['./deploy/grafana.json:/dashboards/handbrain.json:ro,z', grafana:/var/lib/grafana]
    networks: [charts]
    ports: [127.0.0.1:3000:3000]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/up.sh}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run deploy/up.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/handbrain.json
      GF_ANALYTICS_REPORTING_ENABLED: 'false'

configs:
  redis:
    content: |
      dir /data
      requirepass "${REDIS_PASSWORD:?run deploy/up.sh}"
      appendonly yes
      appendfsync always
      hash-max-listpack-value 1024
      auto-aof-rewrite-min-size 256mb
      maxmemory-policy noeviction
      save ""
  grafana-source:
    content: |
      apiVersion: 1
      datasources:
        - { name: Prometheus, type: prometheus, access: proxy, url: 'http://prometheus-api:9090', isDefault: true }
  grafana-dashboards:
    content: |
      apiVersion: 1
      providers:
        - { name: Handbrain, type: file, options: { path: /dashboards } }

# An internal network has no way out of the machine.
networks:
  facts: { internal: true }
  brain: { internal: true }
  hands:
  edge:
  charts:

volumes:
  artifacts:
  grafana:
  nats:
  prometheus:
  redis:
