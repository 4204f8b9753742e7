{{/* What every pod has. */}}
{{- define "beaver.pod" -}}
automountServiceAccountToken: false
# A Service named "beaver" would otherwise set BEAVER_* variables.
enableServiceLinks: false
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* What every container of ours has. YAML reads a tag of digits as a float. */}}
{{- define "beaver.container" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- if not (kindIs "string" $tag) }}{{ $tag = int64 $tag }}{{ end -}}
image: {{ printf "%s:%v" .Values.image.repository $tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}

{{/* Takes a list. Kubernetes would expand $(NAME) in an argument, and halve $$. */}}
{{- define "beaver.args" -}}
args:
  {{- range . }}
  - {{ toString . | replace "$" "$$" | quote }}
  {{- end }}
{{- end }}

{{/* "true" when pods share keys. */}}
{{- define "beaver.hasKeys" -}}
{{- if or (eq .Values.runtime.mode "fleet") (gt (int .Values.replicaCount) 1) .Values.keys.existingSecret }}true{{ end }}
{{- end }}

{{/* The command line of the pods that answer calls, as JSON. */}}
{{- define "beaver.command" -}}
{{- $mode := .Values.runtime.mode }}
{{- $upstream := .Values.upstream }}
{{- $file := printf "/spec/%s" (include "beaver.specFile" .) }}
{{- $args := list "serve" $file }}
{{- if eq $mode "fleet" }}
  {{- $control := printf "%s.%s.svc:4748" (include "beaver.controlName" .) .Release.Namespace }}
  {{- $args = list "worker" "--control" $control "--token-file" "/keys/worker.token" "--ca-file" "/keys/ca.crt" }}
  {{- with .Values.fleet.publicURL }}{{ $args = concat $args (list "--public-url" .) }}{{ end }}
{{- else if eq $mode "upstream" }}
  {{- $args = list "serve-upstream" $file }}
  {{- if not .Values.spec }}
    {{- $args = list "serve-upstream" "--upstream" $upstream.url "--name" ($upstream.name | default (include "beaver.fullname" .)) }}
    {{- range $upstream.tools }}{{ $args = concat $args (list "--tool" .) }}{{ end }}
    {{- range $upstream.headers }}{{ $args = concat $args (list "--upstream-header" .) }}{{ end }}
    {{- range $upstream.oauth2Clients }}{{ $args = concat $args (list "--oauth2-client" .) }}{{ end }}
  {{- end }}
  {{- $args = concat $args (list "--connect-timeout" $upstream.connectTimeout) }}
{{- end }}
{{- if and (ne $mode "fleet") (include "beaver.hasKeys" .) }}
  {{- $args = concat $args (list "--seal-key-file" "/keys/seal.key") }}
{{- end }}
{{- /* A pod is told to stop before every node has stopped sending to it. */}}
{{- $args = concat $args (list "--http" (printf ":%d" (int .Values.http.port)) "--drain-delay" "3s") }}
{{- if .Values.metrics.enabled }}
  {{- $args = concat $args (list "--metrics" (printf ":%d" (int .Values.metrics.port))) }}
{{- end }}
{{- concat $args (.Values.extraArgs | default list) | toJson }}
{{- end }}
