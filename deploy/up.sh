#!/bin/sh
# Builds the image, makes the secrets that .env lacks, and starts docker-compose.yml. Run it again after an upgrade.
# Its arguments go to `docker compose up`, as in: deploy/up.sh --scale worker=3
set -eu
cd "$(dirname "$0")/.."

has() { grep -q "^$1=" .env; }
random() { od -An -v -N24 -tx1 /dev/urandom | tr -d ' \n'; }
# By name alone, as any user can read a process's arguments.
handbrain() { docker run --rm --network none --env HANDBRAIN_NATS_URL handbrain "$@"; }

docker build --file deploy/Dockerfile --tag handbrain .
# Prometheus and Grafana read these as users of their own.
chmod a+r deploy/prometheus.yml deploy/alerts.yml deploy/grafana.json

umask 077
touch .env nats.conf
chmod 600 .env nats.conf
[ -z "$(tail -c 1 .env)" ] || echo >>.env
for name in ADMIN_TOKEN REDIS_PASSWORD GRAFANA_PASSWORD GRAFANA_SECRET_KEY; do
  has $name || echo "$name=$(random)" >>.env
done
has OPERATOR_NATS_URL || echo "OPERATOR_NATS_URL=nats://handbrain:$(random)@nats:4222" >>.env

HANDBRAIN_NATS_URL=$(sed -n 's/^OPERATOR_NATS_URL=//p' .env)
export HANDBRAIN_NATS_URL
has STATE_NATS_URL || handbrain nats-config --urls >>.env
config=$(handbrain nats-config)
if [ "$config" != "$(cat nats.conf)" ]; then
  # Compose does not see that a mounted file has changed.
  docker compose stop nats
  printf '%s\n' "$config" >nats.conf
fi

if ! has WORKER_TOKEN; then
  docker compose up --wait gateway
  token=$(docker compose exec -T gateway handbrain token --agent chat)
  echo "WORKER_TOKEN=$token" >>.env
fi
docker compose up --wait "$@"
echo 'The API is at http://127.0.0.1:7400. For the dashboard: docker compose exec gateway handbrain dashboard'
