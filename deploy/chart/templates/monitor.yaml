{{- if .Values.prometheus.podMonitor.enabled }}
{{- $labels := dict "app.kubernetes.io/name" "handbrain" "app.kubernetes.io/instance" .Release.Name }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "handbrain.metadata" (dict "name" .Release.Name "labels" (merge (dict) .Values.prometheus.podMonitor.labels $labels)) }}
spec:
  selector:
    matchLabels: {{- toYaml $labels | nindent 6 }}
  podMetricsEndpoints: [{ port: metrics, interval: 15s }]
{{- end }}
