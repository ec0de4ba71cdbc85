# Scrapes each process of docker-compose.yml by itself. docs/reference/telemetry.md has the job for `handbrain up`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: handbrain
    # By DNS, so that every replica is a target.
    dns_sd_configs:
      - names: [gateway, runtime, registry, state, worker]
        type: A
        port: 9464
