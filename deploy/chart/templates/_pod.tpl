{{/* Takes (list $ PART). */}}
{{- define "handbrain.pod" -}}
{{- $values := (first .).Values }}
{{- $part := last . }}
{{- $claim := and (eq $part.role "state") (or $values.artifacts.claim $values.artifacts.sharedClaim) }}
{{- $scraped := dict "prometheus.io/scrape" "true" "prometheus.io/port" "9464" }}
{{- $spread := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" (dict "matchLabels" $part.labels) -}}
metadata:
  labels: {{- toYaml $part.labels | nindent 4 }}
  {{- with merge (dict) $part.annotations (ternary (dict) $scraped $values.prometheus.podMonitor.enabled) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- mergeOverwrite (dict "topologySpreadConstraints" (list $spread)) $part.pod | toYaml | nindent 2 }}
  automountServiceAccountToken: false
  {{- /* A Service named handbrain would set HANDBRAIN_PORT. */}}
  enableServiceLinks: false
  {{- /* After the grace period, a worker hands back its turns and flushes its traces. */}}
  terminationGracePeriodSeconds: {{ add $part.graceSeconds $part.drainSeconds 15 }}
  {{- if eq $part.role "worker" }}
  {{- /* The pod's first process then reaps what agents' programs leave behind, which Node would not. */}}
  shareProcessNamespace: true
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }
  containers:
    - name: {{ $part.role }}
      image: {{ toJson $part.image }}
      args:
        {{- if eq $part.role "worker" }}
        - worker
        - --concurrency={{ int $part.concurrency }}
        - --environment={{ $part.environment }}
        - --
        {{- range $part.files }}
        - {{ include "handbrain.text" . }}
        {{- end }}
        {{- else }}
        - serve
        - {{ $part.role }}
        {{- end }}
      env:
        {{- include "handbrain.env" . | trim | nindent 8 }}
        {{- range $name, $value := $part.env }}
        - name: {{ toJson $name }}
          value: {{ include "handbrain.text" $value }}
        {{- end }}
      {{- with $part.secrets }}
      envFrom:
        {{- range . }}
        - secretRef: { name: {{ toJson . }} }
        {{- end }}
      {{- end }}
      ports:
        - { name: metrics, containerPort: 9464 }
        {{- if eq $part.role "gateway" }}
        - { name: http, containerPort: 7400 }
        {{- end }}
      livenessProbe:
        httpGet: { port: metrics, path: /healthz }
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        {{- if eq $part.role "gateway" }}
        {{- /* It listens once NATS has let it in. Its /readyz would take out all gateways for one runtime's death. */}}
        tcpSocket: { port: http }
        {{- else }}
        httpGet: { port: metrics, path: /readyz }
        {{- end }}
        periodSeconds: 5
        timeoutSeconds: 3
      {{- with $part.drainSeconds }}
      lifecycle:
        preStop: { sleep: { seconds: {{ int . }} } }
      {{- end }}
      resources: {{- toYaml $part.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- if $claim }}
        - { name: artifacts, mountPath: /artifacts }
        {{- end }}
        {{- range $part.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- with $claim }}
    - { name: artifacts, persistentVolumeClaim: { claimName: {{ toJson . }} } }
    {{- end }}
    {{- range $part.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
