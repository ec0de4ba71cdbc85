{{- range $part := include "handbrain.parts" . | fromJsonArray }}
---
apiVersion: apps/v1
{{- /* A runtime that keeps its name gets its partitions back at once. */}}
kind: {{ eq .role "runtime" | ternary "StatefulSet" "Deployment" }}
{{ include "handbrain.metadata" . }}
spec:
  {{- /* Else each upgrade would undo KEDA's count. */}}
  {{- if not .scaling }}
  replicas: {{ int .replicas }}
  {{- end }}
  {{- if eq .role "runtime" }}
  serviceName: {{ .name }}
  podManagementPolicy: Parallel
  {{- else if and (eq .role "state") $.Values.artifacts.claim }}
  strategy: { type: Recreate }
  {{- else }}
  strategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 25% } }
  {{- end }}
  minReadySeconds: 5
  selector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
  template: {{- include "handbrain.pod" (list $ $part) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "handbrain.metadata" . }}
spec:
  maxUnavailable: {{ eq .role "worker" | ternary "25%" 1 }}
  {{- /* No pod is ready while NATS is away, which must not keep a node from draining. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
{{- if has .role (list "gateway" "runtime") }}
---
apiVersion: v1
kind: Service
{{ include "handbrain.metadata" . }}
spec:
  selector: {{- toYaml .labels | nindent 4 }}
  {{- if eq .role "gateway" }}
  ports: [{ name: http, port: 7400, targetPort: http }]
  {{- else }}
  clusterIP: None
  {{- end }}
{{- end }}
{{- end }}
