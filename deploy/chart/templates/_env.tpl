{{/* The variables that the chart sets for a part. Takes (list $ PART). */}}
{{- define "handbrain.env" -}}
{{- $values := (first .).Values }}
{{- $part := last . }}
{{- $plain := dict "HANDBRAIN_METRICS_HOST" "0.0.0.0" "HANDBRAIN_METRICS_PORT" "9464" }}
{{- $keys := dict "HANDBRAIN_NATS_URL" (dict "key" (print (upper $part.role) "_NATS_URL")) }}
{{- if eq $part.role "gateway" }}
  {{- $_ := merge $plain (dict "HANDBRAIN_HOST" "0.0.0.0" "HANDBRAIN_PORT" "7400" "HANDBRAIN_URL" "http://127.0.0.1:7400") }}
  {{- $_ := set $keys "HANDBRAIN_TOKEN" (dict "key" "HANDBRAIN_TOKEN") }}
{{- else if eq $part.role "runtime" }}
- name: HANDBRAIN_INSTANCE
  valueFrom: { fieldRef: { fieldPath: metadata.name } }
{{- else if eq $part.role "state" }}
  {{- $_ := set $plain "HANDBRAIN_ARTIFACTS" ($values.artifacts.bucket | default "/artifacts") }}
  {{- $_ := set $keys "HANDBRAIN_REDIS_URL" (dict "key" "REDIS_URL") }}
  {{- $_ := set $keys "HANDBRAIN_REDIS_SENTINEL_PASSWORD" (dict "key" "REDIS_SENTINEL_PASSWORD" "optional" true) }}
  {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
    {{- $_ := set $keys . (dict "key" . "optional" true) }}
  {{- end }}
{{- else if eq $part.role "worker" }}
  {{- $_ := merge $plain (dict "HANDBRAIN_NATS_URL" $values.natsUrl "HANDBRAIN_GRACE" (printf "%ds" (int $part.graceSeconds))) }}
  {{- $keys = dict "HANDBRAIN_TOKEN" (dict "name" $part.tokenSecret "key" "token") }}
{{- end }}
{{- range $name, $value := $plain }}
- name: {{ $name }}
  value: {{ include "handbrain.text" $value }}
{{- end }}
{{- range $name, $key := $keys }}
- name: {{ $name }}
  valueFrom: { secretKeyRef: {{ merge $key (dict "name" $values.secret) | toJson }} }
{{- end }}
{{- end }}
