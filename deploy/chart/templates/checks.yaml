{{- /* The rules that span several values, and so are not in the schema. */}}
{{- $mode := .Values.runtime.mode }}
{{- if and (eq $mode "spec") (not .Values.spec) }}
  {{- fail "spec is required: --set-file spec=FILE.mcp.kdl" }}
{{- end }}
{{- if and (eq $mode "fleet") .Values.spec }}
  {{- fail "a fleet takes no spec; push the file with beaverctl" }}
{{- end }}

{{- $flags := and (eq $mode "upstream") (not .Values.spec) }}
{{- if and $flags (not (and .Values.upstream.url .Values.upstream.tools)) }}
  {{- fail "upstream mode needs spec, or else upstream.url and upstream.tools" }}
{{- end }}
{{- range $key := list "url" "tools" "name" "headers" "oauth2Clients" }}
  {{- if and (get $.Values.upstream $key) (not $flags) }}
    {{- fail (printf "upstream.%s is only for upstream mode with no spec" $key) }}
  {{- end }}
{{- end }}

{{- if and (or .Values.apiDocument .Values.widgets) (not .Values.spec) }}
  {{- fail "apiDocument and widgets need spec" }}
{{- end }}
{{- if and .Values.apiDocument (not .Values.apiDocumentName) }}
  {{- fail "apiDocument needs apiDocumentName, as the guardfile's `spec` node spells it" }}
{{- end }}
{{- $paths := list }}
{{- if .Values.apiDocument }}{{ $paths = list .Values.apiDocumentName }}{{ end }}
{{- $bytes := len (.Values.spec | default "") }}
{{- range .Values.widgets }}
  {{- $paths = append $paths .path }}
  {{- $bytes = add $bytes (len (b64enc .content)) }}
{{- end }}
{{- $taken := list (include "beaver.specFile" .) }}
{{- range $paths }}
  {{- if or (regexMatch "^/|(^|/)\\.\\." .) (eq (clean .) ".") }}
    {{- fail (printf "the path %q must name a file, be relative and have no .." .) }}
  {{- end }}
  {{- if has (clean .) $taken }}
    {{- fail (printf "two files have the path %q" .) }}
  {{- end }}
  {{- $taken = append $taken (clean .) }}
{{- end }}
{{- if gt (int $bytes) 900000 }}
  {{- fail (printf "the guardfile and its widgets in base64 are %d bytes, and a ConfigMap has room for 900000" $bytes) }}
{{- end }}
{{- if gt (int (add $bytes (len (.Values.apiDocument | default "")))) 1048576 }}
  {{- fail "with apiDocument, the files are above a ConfigMap's 1 MiB; gzip the document" }}
{{- end }}

{{- with .Values.fleet.workers }}
  {{- if and (eq $mode "fleet") .autoscaling.enabled (gt (int .replicas) (int .autoscaling.maxReplicas)) }}
    {{- fail "fleet.workers.replicas is above fleet.workers.autoscaling.maxReplicas" }}
  {{- end }}
{{- end }}
