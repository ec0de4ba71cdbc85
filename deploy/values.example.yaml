# Values for deploy/chart to start from, with NATS, Redis and Prometheus in namespaces of those names.
image: registry.example.org/handbrain:0.1.0
natsUrl: nats://nats.nats:4222

artifacts:
  sharedClaim: handbrain-artifacts

workers:
  chat:
    files: [examples/chat/chat.ts]
    tokenSecret: chat-token
    scaling: { agents: [chat] }

prometheus:
  url: http://prometheus.prometheus:9090

networkPolicy:
  nats:
    - to: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: nats } } }]
      ports: [{ port: 4222 }]
  redis:
    - to: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: redis } } }]
      ports: [{ port: 6379 }]
  scrapers:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: prometheus } }
