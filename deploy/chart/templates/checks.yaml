{{- /* What values.schema.json cannot say, or could not say clearly. All faults are told at once. */}}
{{- $faults := list }}
{{- $net := .Values.networkPolicy }}
{{- $artifacts := .Values.artifacts }}
{{- if not .Values.image }}
  {{- $faults = append $faults "image: name the image that you built from deploy/Dockerfile" }}
{{- end }}
{{- if values $artifacts | compact | len | ne 1 }}
  {{- $faults = append $faults "artifacts: give exactly one of bucket, sharedClaim and claim, as large inputs and results are kept there" }}
{{- end }}
{{- if and .Values.workers (not .Values.natsUrl) }}
  {{- $faults = append $faults "natsUrl: workers need it, as in nats://nats:4222" }}
{{- end }}
{{- /* Not in the schema, whose message would show the password. */}}
{{- if not (regexMatch "^$|^(nats|tls)://[^@]+$" .Values.natsUrl) }}
  {{- $faults = append $faults "natsUrl: must be like nats://nats:4222, with no login, as a worker logs in with its token" }}
{{- end }}
{{- if not (regexMatch "^$|^https?://[^@]+$" .Values.prometheus.url) }}
  {{- $faults = append $faults "prometheus.url: must be like http://prometheus:9090, with any login in prometheus.authentication" }}
{{- end }}
{{- range $server, $used := dict "nats" true "redis" true "bucket" $artifacts.bucket }}
  {{- if and $net.enabled $used (not (get $net $server)) }}
    {{- $faults = append $faults (printf "networkPolicy.%s: say where it is, or no pod could reach it" $server) }}
  {{- end }}
{{- end }}

{{- range $part := include "handbrain.parts" . | fromJsonArray }}
  {{- $own := list }}
  {{- /* Kubernetes and KEDA add to a name, and allow 63 characters in all. */}}
  {{- if gt (len .name) 52 }}
    {{- $own = append $own (printf ": the name %s has over 52 characters" .name) }}
  {{- end }}
  {{- if and (eq .role "state") $artifacts.claim (gt (int .replicas) 1) }}
    {{- $own = append $own ".replicas: several must see the same artifacts. Give artifacts.bucket or artifacts.sharedClaim, or set it to 1" }}
  {{- end }}
  {{- if append .secrets .tokenSecret | has $.Values.secret }}
    {{- $own = append $own (printf ": may not be given the Secret %s, which has every service's login" $.Values.secret) }}
  {{- end }}

  {{- $set := list }}
  {{- range include "handbrain.env" (list $ $part) | fromYamlArray }}
    {{- $set = append $set .name }}
  {{- end }}
  {{- range $name, $value := .env }}
    {{- if has $name $set }}
      {{- $own = append $own (printf ".env.%s: the chart sets this, from its other values or a Secret" $name) }}
    {{- else if or (regexMatch "(^|_)(TOKEN|PASSWORD|SECRET|(API|ACCESS)_KEY)$|^OTEL_.*_HEADERS$" $name) (regexMatch "://[^/]*@" (toString $value)) }}
      {{- $own = append $own (printf ".env.%s: put this in a Secret, and name that in %s.secrets" $name $part.path) }}
    {{- else if and (eq $name "HANDBRAIN_LEASE") (ne (toString $value) (get $.Values.defaults.env $name | toString)) }}
      {{- $own = append $own ".env.HANDBRAIN_LEASE: all must have the same, so set it in defaults.env" }}
    {{- end }}
  {{- end }}

  {{- with .scaling }}
    {{- if not $.Values.prometheus.url }}
      {{- $own = append $own ".scaling: needs prometheus.url, where KEDA reads the backlog" }}
    {{- end }}
    {{- if and $net.enabled (not $net.scrapers) }}
      {{- $own = append $own ".scaling: needs networkPolicy.scrapers, or Prometheus could not read the backlog" }}
    {{- end }}
    {{- if gt (int .min) (int .max) }}
      {{- $own = append $own ".scaling: min is above max" }}
    {{- end }}
    {{- if gt (int .slots) (int $part.concurrency) }}
      {{- $own = append $own ".scaling: slots is above concurrency, which is all that a worker has" }}
    {{- end }}
  {{- end }}
  {{- range $own }}
    {{- $faults = append $faults (print $part.path .) }}
  {{- end }}
{{- end }}

{{- with $faults }}
  {{- fail (print "\n" (join "\n" .)) }}
{{- end }}
