{{/* The four services and each pool of workers, with their defaults filled in, as a JSON list. */}}
{{- define "handbrain.parts" -}}
{{- $parts := list }}
{{- range $role := list "gateway" "runtime" "registry" "state" }}
  {{- $fixed := dict "role" $role "component" $role "path" $role "image" $.Values.image }}
  {{- $parts = append $parts (mergeOverwrite (deepCopy $.Values.defaults) (get $.Values $role) $fixed) }}
{{- end }}
{{- range $name, $given := .Values.workers }}
  {{- $usual := dict "image" $.Values.image "concurrency" 16 "environment" "default" "graceSeconds" 30 }}
  {{- $fixed := dict "role" "worker" "component" (print "worker-" $name) "path" (print "workers." $name) }}
  {{- $pool := mergeOverwrite (deepCopy $.Values.defaults) $usual $given $fixed }}
  {{- with $pool.scaling }}
    {{- $usual := dict "tenant" "default" "min" 0 "max" 10 "slots" $pool.concurrency "cooldownSeconds" 300 }}
    {{- $_ := set $pool "scaling" (mergeOverwrite $usual .) }}
  {{- end }}
  {{- $parts = append $parts $pool }}
{{- end }}
{{- range $parts }}
  {{- $_ := set . "name" (print $.Release.Name "-" .component) }}
  {{- $_ := set . "labels" (dict "app.kubernetes.io/name" "handbrain" "app.kubernetes.io/instance" $.Release.Name "app.kubernetes.io/component" .component) }}
{{- end }}
{{- toJson $parts }}
{{- end }}

{{- define "handbrain.metadata" -}}
metadata:
  name: {{ .name }}
  labels: {{- toYaml .labels | nindent 4 }}
{{- end }}

{{/* Kubernetes would expand $(NAME) in a variable or an argument. */}}
{{- define "handbrain.text" -}}
{{- kindIs "string" . | ternary . (toJson .) | replace "$" "$$" | toJson }}
{{- end }}
