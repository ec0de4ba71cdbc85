{{- $net := .Values.networkPolicy }}
{{- if $net.enabled }}
{{- $v4 := dict "cidr" "0.0.0.0/0" "except" list }}
{{- $v6 := dict "cidr" "::/0" "except" list }}
{{- range $net.inside }}
  {{- $block := contains ":" . | ternary $v6 $v4 }}
  {{- $_ := set $block "except" (append $block.except .) }}
{{- end }}
{{- $outside := list (dict "to" (list (dict "ipBlock" $v4) (dict "ipBlock" $v6))) }}
{{- $reaches := dict
  "gateway" (concat $net.traces $outside)
  "runtime" $net.traces
  "registry" list
  "state" (concat $net.redis $net.bucket)
  "worker" (concat $net.traces $outside)
}}
{{- range include "handbrain.parts" . | fromJsonArray }}
{{- $ingress := list }}
{{- with $net.scrapers }}
  {{- $ingress = append $ingress (dict "from" . "ports" (list (dict "port" 9464))) }}
{{- end }}
{{- if eq .role "gateway" }}
  {{- $ingress = append $ingress (dict "from" $net.clients "ports" (list (dict "port" 7400))) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "handbrain.metadata" . }}
spec:
  podSelector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress: {{- toYaml $ingress | nindent 4 }}
  egress: {{- concat $net.dns $net.nats (get $reaches .role) .egress | toYaml | nindent 4 }}
{{- end }}
{{- end }}
