{{- $fetched := list }}
{{- range $name, $source := .Values.secret }}
  {{- if kindIs "string" $source }}
    {{- $fetched = append $fetched (dict "secretKey" $name "remoteRef" (dict "key" $source)) }}
  {{- end }}
{{- end }}
{{- if $fetched }}
{{- $name := printf "%s-secret" (include "beaver.fullname" .) }}
apiVersion: external-secrets.io/v1
kind: ExternalSecret
{{ include "beaver.metadata" (dict "root" . "name" $name) }}
spec:
  refreshInterval: {{ quote .Values.externalSecret.refreshInterval }}
  secretStoreRef: {{- toYaml .Values.externalSecret.secretStoreRef | nindent 4 }}
  target:
    name: {{ quote $name }}
  data: {{- toYaml $fetched | nindent 4 }}
{{- end }}
