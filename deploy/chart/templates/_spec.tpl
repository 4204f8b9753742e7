{{- define "beaver.specFile" -}}
{{ .Values.specName | default .Release.Name }}.mcp.kdl
{{- end }}

{{/* Where each key of the ConfigMap goes under /spec. A key cannot hold a slash. */}}
{{- define "beaver.specItems" -}}
- {key: {{ include "beaver.specFile" . | quote }}, path: {{ include "beaver.specFile" . | quote }}}
{{- if .Values.apiDocument }}
- {key: api-document, path: {{ clean .Values.apiDocumentName | quote }}}
{{- end }}
{{- range $i, $widget := .Values.widgets }}
- {key: widget-{{ $i }}, path: {{ clean $widget.path | quote }}}
{{- end }}
{{- end }}
