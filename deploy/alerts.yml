# Alert rules for Prometheus. docs/reference/telemetry.md describes each metric, and `promtool test rules alerts.test.yml` tests them.
groups:
  - name: handbrain-services
    rules:
      - alert: HandbrainServiceMissing
        expr: >-
          absent(handbrain_dependency_up{component="gateway"})
          or absent(handbrain_dependency_up{component="runtime"})
          or absent(handbrain_dependency_up{component="registry"})
          or absent(handbrain_dependency_up{component="state"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No {{ $labels.component }} service is being scraped
          description: Either none runs, or Prometheus cannot reach it. Check its process, and then the scrape's target.

      - alert: HandbrainDependencyDown
        expr: handbrain_dependency_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A {{ $labels.component }} process is without {{ $labels.dependency }}
          description: For nats or redis, check that server. For partitions, check that state and a runtime are running.

      - alert: HandbrainCommitsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(handbrain_commit_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The slowest 1% of commits take over {{ $value | humanizeDuration }}
          description: Each task waits for three or more. Check the disk under Redis, and the CPU of state.

      - alert: HandbrainHttpErrors
        expr: >-
          sum(rate(handbrain_http_requests_total{status=~"5..", route!~"/healthz|/readyz"}[5m]))
          / sum(rate(handbrain_http_requests_total{route!~"/healthz|/readyz"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of HTTP requests fail'
          description: A 503 names the service that is away. For a 500, the gateway's or that service's log has the cause.

  - name: handbrain-channels
    rules:
      - alert: HandbrainUserBacklog
        expr: sum by (tenant) (handbrain_channel_backlog{class="user"}) > 1000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} tasks of tenant {{ $labels.tenant }} have not started'
          description: One user may be flooding it. "handbrain channels" names the deepest channels, and can suspend one.

      - alert: HandbrainInboxStalled
        expr: max by (partition) (handbrain_channel_oldest_age_seconds{class="inbox"}) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A command has waited {{ $value | humanizeDuration }} in the inbox of partition {{ $labels.partition }}
          description: Its runtime is overloaded or cannot commit. "handbrain channels" names the session and the runtime.

      - alert: HandbrainDeadLetters
        expr: sum by (partition) (increase(handbrain_channel_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The inbox of partition {{ $labels.partition }} gave up a command
          description: Read it with "handbrain channels dead-letters", and then replay or discard it.

  - name: handbrain-agents
    rules:
      - alert: HandbrainNoWorker
        expr: >-
          sum by (tenant, agent, version, environment) (handbrain_runnable_turns) > 0
          unless on (tenant, agent, version, environment) handbrain_workers > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $value }} turns wait for {{ $labels.agent }} {{ $labels.version }} in {{ $labels.environment }}
            of tenant {{ $labels.tenant }}, which has no worker
          description: Start one with "handbrain worker". "handbrain tasks --state queued" lists what waits.

      - alert: HandbrainSlotsShort
        expr: >-
          max by (tenant, agent, version, environment) (handbrain_runnable_oldest_age_seconds) > 300
          and on (tenant, agent, version, environment) handbrain_workers > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A turn has waited {{ $value | humanizeDuration }} for {{ $labels.agent }} of tenant {{ $labels.tenant }}
          description: Add workers, or look for runs that hang with "handbrain tasks --state running --agent {{ $labels.agent }}".

      - alert: HandbrainTasksFailing
        expr: >-
          sum by (tenant, agent) (increase(handbrain_tasks_ended_total{outcome="failed"}[10m]))
          / sum by (tenant, agent) (increase(handbrain_tasks_ended_total[10m])) > 0.2
          and sum by (tenant, agent) (increase(handbrain_tasks_ended_total[10m])) >= 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the tasks of {{ $labels.agent }} in tenant {{ $labels.tenant }} fail'
          description: '"handbrain tasks --state failed --agent {{ $labels.agent }}" lists them.'

      - alert: HandbrainRunsLost
        expr: sum by (tenant, agent) (increase(handbrain_runs_total{outcome="lost"}[15m])) > 3
        labels: { severity: warning }
        annotations:
          summary: Workers of {{ $labels.agent }} in tenant {{ $labels.tenant }} keep losing runs
          description: They crash, freeze or block their event loop for longer than a lease. Check their logs and memory.

      - alert: HandbrainTreesHalted
        # A first halt makes a new series, in which `increase` sees none.
        expr: >-
          sum by (tenant, team, reason) (
            increase(handbrain_halts_total[15m]) > 0
            or (handbrain_halts_total unless last_over_time(handbrain_halts_total[1h] offset 15m))
          )
        labels: { severity: info }
        annotations:
          summary: '{{ $labels.reason }} halted a tree of tenant {{ $labels.tenant }}'
          description: It waits for a person. "handbrain inbox" lists it, and "handbrain resume" raises the limit.
