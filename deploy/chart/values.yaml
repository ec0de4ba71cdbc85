# docs/operations/deploying.md has the steps, and values to start from.

# Built from deploy/Dockerfile, with its tag or digest.
image: ''

# The name of your Secret. It has GATEWAY_NATS_URL, RUNTIME_NATS_URL, REGISTRY_NATS_URL, STATE_NATS_URL,
# HANDBRAIN_TOKEN and REDIS_URL. It may have REDIS_SENTINEL_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
# Each service is given only its own keys.
secret: handbrain

# NATS as workers find it, with no login. One URL, or several with commas.
natsUrl: ''

# Give exactly one.
artifacts:
  # s3://BUCKET/PREFIX. Put AWS_REGION or AWS_ENDPOINT_URL in state.env.
  bucket: ''
  # A ReadWriteMany PersistentVolumeClaim.
  sharedClaim: ''
  # Any other PersistentVolumeClaim. There is then one state, which stops before its successor starts.
  claim: ''

# For each service and each pool of workers, which may all have these keys. Maps are merged, and lists replaced.
defaults:
  replicas: 2
  # Settings that are not secret, such as HANDBRAIN_LOG.
  env: {}
  # Names of Secrets, whose keys all become variables.
  secrets: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  volumes: []
  volumeMounts: []
  annotations: {}
  # Fields of the pod: affinity, imagePullSecrets, nodeSelector, priorityClassName, runtimeClassName,
  # serviceAccountName, tolerations and topologySpreadConstraints.
  pod: {}
  # What else it may reach, as a NetworkPolicy's egress rules.
  egress: []

gateway:
  # How long it serves on once it is told to stop, so that proxies have dropped it when it does.
  drainSeconds: 10
runtime: {}
registry: {}
state: {}

# Pools by name. Each needs `files` and `tokenSecret`.
workers: {}
#  editors:
#    files: [agents/editor.ts]
#    tokenSecret: editors-token  # A Secret with the key `token`
#    image: my-agents:1          # If not the services' own
#    concurrency: 16
#    environment: default
#    graceSeconds: 30            # How long its turns get to end when it stops
#    scaling:                    # KEDA then sets its replicas
#      agents: [editor]          # All that its files declare
#      tenant: default           # That of its token
#      min: 0
#      max: 10
#      slots: 16                 # Of one worker: `concurrency`, unless an agent's max_concurrency is lower
#      cooldownSeconds: 300      # How long it is idle before its last worker stops

prometheus:
  # Where KEDA asks.
  url: ''
  # If it needs a login: the `name` of a TriggerAuthentication, and KEDA's `modes`, such as bearer.
  authentication: {}
  # The labels that tell this mesh's series from others. With none, it is `namespace`.
  labels: {}
  # For the Prometheus Operator. Without it, pods have prometheus.io annotations.
  podMonitor:
    enabled: false
    labels: {}

networkPolicy:
  enabled: true
  # Egress rules, each with `to` and `ports`.
  nats: []
  redis: []
  bucket: []
  traces: []
  dns:
    - to: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } } }]
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
  # The outside, for agents and webhooks, is every address but these. Add any public range of your cluster or Redis.
  inside: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16, 'fc00::/7', 'fe80::/10']
  # Peers that may read the metrics ports. With none, nobody may.
  scrapers: []
  # Peers that may call the gateway. With none, anybody may.
  clients: []
