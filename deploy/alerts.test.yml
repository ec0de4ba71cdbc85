# Each alert has series for which it fires, and others, or a time, for which it must not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: services
    interval: 1m
    input_series:
      - { series: 'handbrain_dependency_up{component="gateway", dependency="nats"}', values: 1x20 }
      - { series: 'handbrain_dependency_up{component="registry", dependency="nats"}', values: 1x20 }
      - { series: 'handbrain_dependency_up{component="runtime", dependency="nats"}', values: 1x5 stale }
      - { series: 'handbrain_dependency_up{component="state", dependency="redis"}', values: 1 1 0 1x5 0x10 }
    alert_rule_test:
      - { alertname: HandbrainServiceMissing, eval_time: 7m, exp_alerts: [] }
      - alertname: HandbrainServiceMissing
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, component: runtime }
            exp_annotations:
              summary: No runtime service is being scraped
              description: Either none runs, or Prometheus cannot reach it. Check its process, and then the scrape's target.
      - { alertname: HandbrainDependencyDown, eval_time: 2m, exp_alerts: [] }
      - alertname: HandbrainDependencyDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, component: state, dependency: redis }
            exp_annotations:
              summary: A state process is without redis
              description: For nats or redis, check that server. For partitions, check that state and a runtime are running.

  - name: commits and requests go bad after 20 minutes
    interval: 1m
    input_series:
      - { series: 'handbrain_commit_duration_seconds_bucket{le="0.25"}', values: 0+100x20 2000x20 }
      - { series: 'handbrain_commit_duration_seconds_bucket{le="1"}', values: 0+100x41 }
      - { series: 'handbrain_commit_duration_seconds_bucket{le="+Inf"}', values: 0+100x41 }
      - { series: 'handbrain_http_requests_total{route="/v1/tasks", status="201"}', values: 0+90x41 }
      - { series: 'handbrain_http_requests_total{route="/v1/tasks", status="503"}', values: 0x20 0+10x20 }
      - { series: 'handbrain_http_requests_total{route="/readyz", status="503"}', values: 0+90x41 }
    alert_rule_test:
      - { alertname: HandbrainCommitsSlow, eval_time: 20m, exp_alerts: [] }
      - alertname: HandbrainCommitsSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The slowest 1% of commits take over 992.5ms
              description: Each task waits for three or more. Check the disk under Redis, and the CPU of state.
      - { alertname: HandbrainHttpErrors, eval_time: 20m, exp_alerts: [] }
      - alertname: HandbrainHttpErrors
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 10% of HTTP requests fail
              description: A 503 names the service that is away. For a 500, the gateway's or that service's log has the cause.

  - name: channels
    interval: 1m
    input_series:
      - { series: 'handbrain_channel_backlog{tenant="a", class="user", partition="0"}', values: 600x20 }
      - { series: 'handbrain_channel_backlog{tenant="a", class="user", partition="1"}', values: 600x20 }
      - { series: 'handbrain_channel_backlog{tenant="b", class="user", partition="0"}', values: 600x20 }
      - { series: 'handbrain_channel_backlog{tenant="b", class="work", partition="0"}', values: 600x20 }
      - { series: 'handbrain_channel_oldest_age_seconds{class="inbox", partition="0"}', values: 0+60x20 }
      - { series: 'handbrain_channel_oldest_age_seconds{class="work", partition="1"}', values: 0+60x20 }
      - { series: 'handbrain_channel_dead_letters_total{class="inbox", partition="0"}', values: 0x5 1x30 }
    alert_rule_test:
      - { alertname: HandbrainUserBacklog, eval_time: 4m, exp_alerts: [] }
      - alertname: HandbrainUserBacklog
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: a }
            exp_annotations:
              summary: 1200 tasks of tenant a have not started
              description: One user may be flooding it. "handbrain channels" names the deepest channels, and can suspend one.
      - { alertname: HandbrainInboxStalled, eval_time: 3m, exp_alerts: [] }
      - alertname: HandbrainInboxStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, partition: '0' }
            exp_annotations:
              summary: A command has waited 5m 0s in the inbox of partition 0
              description: Its runtime is overloaded or cannot commit. "handbrain channels" names the session and the runtime.
      - alertname: HandbrainDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, partition: '0' }
            exp_annotations:
              summary: The inbox of partition 0 gave up a command
              description: Read it with "handbrain channels dead-letters", and then replay or discard it.
      - { alertname: HandbrainDeadLetters, eval_time: 25m, exp_alerts: [] }

  - name: one agent has no worker, one has too few, and one has no work
    interval: 1m
    input_series:
      - { series: 'handbrain_runnable_turns{tenant="t", agent="gone", version="1", environment="e"}', values: 3x20 }
      - { series: 'handbrain_runnable_turns{tenant="t", agent="busy", version="1", environment="e"}', values: 3x20 }
      - { series: 'handbrain_runnable_turns{tenant="t", agent="idle", version="1", environment="e"}', values: 0x20 }
      - { series: 'handbrain_workers{tenant="t", agent="gone", version="1", environment="e"}', values: 0x20 }
      - { series: 'handbrain_workers{tenant="t", agent="busy", version="1", environment="e"}', values: 1x20 }
      - { series: 'handbrain_workers{tenant="t", agent="idle", version="1", environment="e"}', values: 0x20 }
      - series: handbrain_runnable_oldest_age_seconds{tenant="t", agent="gone", version="1", environment="e"}
        values: 0+60x20
      - series: handbrain_runnable_oldest_age_seconds{tenant="t", agent="busy", version="1", environment="e"}
        values: 0+60x20
    alert_rule_test:
      - { alertname: HandbrainNoWorker, eval_time: 4m, exp_alerts: [] }
      - alertname: HandbrainNoWorker
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, tenant: t, agent: gone, version: '1', environment: e }
            exp_annotations:
              summary: 3 turns wait for gone 1 in e of tenant t, which has no worker
              description: Start one with "handbrain worker". "handbrain tasks --state queued" lists what waits.
      - { alertname: HandbrainSlotsShort, eval_time: 10m, exp_alerts: [] }
      - alertname: HandbrainSlotsShort
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: t, agent: busy, version: '1', environment: e }
            exp_annotations:
              summary: A turn has waited 12m 0s for busy of tenant t
              description: Add workers, or look for runs that hang with "handbrain tasks --state running --agent busy".

  - name: outcomes
    interval: 1m
    input_series:
      - { series: 'handbrain_tasks_ended_total{tenant="t", agent="bad", outcome="failed"}', values: 0+5x40 }
      - { series: 'handbrain_tasks_ended_total{tenant="t", agent="bad", outcome="completed"}', values: 0+5x40 }
      - { series: 'handbrain_tasks_ended_total{tenant="t", agent="good", outcome="failed"}', values: 0+1x40 }
      - { series: 'handbrain_tasks_ended_total{tenant="t", agent="good", outcome="completed"}', values: 0+9x40 }
      - { series: 'handbrain_tasks_ended_total{tenant="t", agent="rare", outcome="failed"}', values: 0x8 1x30 }
      - { series: 'handbrain_tasks_ended_total{tenant="t", outcome="rejected"}', values: 0+5x40 }
      - { series: 'handbrain_runs_total{tenant="t", agent="bad", outcome="lost"}', values: 0+1x40 }
      - { series: 'handbrain_runs_total{tenant="t", agent="good", outcome="lost"}', values: 0x8 1x30 }
      - { series: 'handbrain_halts_total{tenant="t", team="x", reason="max_cost"}', values: _x5 1x25 2x10 }
    alert_rule_test:
      - { alertname: HandbrainTasksFailing, eval_time: 4m, exp_alerts: [] }
      - alertname: HandbrainTasksFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: t, agent: bad }
            exp_annotations:
              summary: 50% of the tasks of bad in tenant t fail
              description: '"handbrain tasks --state failed --agent bad" lists them.'
      - { alertname: HandbrainRunsLost, eval_time: 2m, exp_alerts: [] }
      - alertname: HandbrainRunsLost
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: t, agent: bad }
            exp_annotations:
              summary: Workers of bad in tenant t keep losing runs
              description: They crash, freeze or block their event loop for longer than a lease. Check their logs and memory.
      - alertname: HandbrainTreesHalted
        eval_time: 6m
        exp_alerts: &halted
          - exp_labels: { severity: info, tenant: t, team: x, reason: max_cost }
            exp_annotations:
              summary: max_cost halted a tree of tenant t
              description: It waits for a person. "handbrain inbox" lists it, and "handbrain resume" raises the limit.
      - { alertname: HandbrainTreesHalted, eval_time: 25m, exp_alerts: [] }
      - { alertname: HandbrainTreesHalted, eval_time: 35m, exp_alerts: *halted }
