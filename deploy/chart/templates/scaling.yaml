{{- $mesh := list }}
{{- range $label, $value := .Values.prometheus.labels | default (dict "namespace" .Release.Namespace) }}
  {{- $mesh = append $mesh (print $label "=" (quote $value)) }}
{{- end }}
{{- $mesh = join ", " $mesh }}
{{- range $part := include "handbrain.parts" . | fromJsonArray }}
{{- with .scaling }}
{{- $pool := printf "%s, tenant=%q, environment=%q" $mesh .tenant $part.environment }}
{{- $agents := join "|" .agents | replace "." "[.]" | replace "+" "[+]" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "handbrain.metadata" $part }}
spec:
  scaleTargetRef: { name: {{ $part.name }} }
  minReplicaCount: {{ int .min }}
  maxReplicaCount: {{ int .max }}
  pollingInterval: 10
  cooldownPeriod: {{ int .cooldownSeconds }}
  {{- /* With no answer, the pool keeps its workers, and has at least one. */}}
  fallback: { failureThreshold: 3, replicas: {{ max .min 1 }}, behavior: currentReplicasIfHigher }
  triggers:
    - type: prometheus
      metricType: AverageValue
      {{- with $.Values.prometheus.authentication }}
      authenticationRef: { name: {{ toJson .name }} }
      {{- end }}
      metadata:
        {{- with $.Values.prometheus.authentication }}
        authModes: {{ toJson .modes }}
        {{- end }}
        serverAddress: {{ trimSuffix "/" $.Values.prometheus.url | toJson }}
        threshold: '{{ int .slots }}'
        ignoreNullValues: 'false'
        {{- /*
          Each agent has slots of its own in a worker, so the busiest decides. One that has never registered has no
          series and is refused tasks, so it counts as 1, provided that a runtime is scraped at all.
        */}}
        query: |-
          max(
            sum by (agent) (handbrain_runnable_turns{ {{- $pool }}, agent=~"{{ $agents }}"})
            + sum by (agent) (handbrain_slots_in_use{ {{- $pool }}, agent=~"{{ $agents }}"})
            {{- range .agents }}
            or absent(handbrain_runnable_turns{ {{- $pool }}, agent="{{ . }}"})
            {{- end }}
          ) and on () handbrain_dependency_up{ {{- $mesh }}, component="runtime"}
{{- end }}
{{- end }}
