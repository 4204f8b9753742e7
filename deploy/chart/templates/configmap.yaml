{{- if .Values.spec }}
apiVersion: v1
kind: ConfigMap
{{ include "beaver.metadata" (dict "root" . "name" (printf "%s-spec" (include "beaver.fullname" .))) }}
data:
  {{ include "beaver.specFile" . | quote }}: {{ quote .Values.spec }}
{{- if or .Values.apiDocument .Values.widgets }}
binaryData:
  {{- with .Values.apiDocument }}
  api-document: {{ b64enc . | quote }}
  {{- end }}
  {{- range $i, $widget := .Values.widgets }}
  widget-{{ $i }}: {{ b64enc $widget.content | quote }}
  {{- end }}
{{- end }}
{{- end }}
