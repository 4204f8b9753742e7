{{- define "beaver.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "beaver.fullname" -}}
{{- $name := include "beaver.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* A StatefulSet's name has room for 52 characters. */}}
{{- define "beaver.controlName" -}}
{{ include "beaver.fullname" . | trunc 44 | trimSuffix "-" }}-control
{{- end }}

{{- define "beaver.keysName" -}}
{{ .Values.keys.existingSecret | default (printf "%s-keys" (include "beaver.fullname" .)) }}
{{- end }}

{{/* The pods that answer calls. */}}
{{- define "beaver.selector" -}}
app.kubernetes.io/name: {{ include "beaver.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "beaver.controlSelector" -}}
app.kubernetes.io/name: {{ include "beaver.name" . | trunc 55 | printf "%s-control" | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root and the name of a selector, which wins over commonLabels. */}}
{{- define "beaver.labels" -}}
{{- $ := .root }}
{{- $own := dict "app.kubernetes.io/managed-by" $.Release.Service "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_") }}
{{- merge (include (.selector | default "beaver.selector") $ | fromYaml) $own $.Values.commonLabels | toYaml }}
{{- end }}

{{/* Takes the root, and perhaps a name, a selector and annotations. */}}
{{- define "beaver.metadata" -}}
metadata:
  name: {{ .name | default (include "beaver.fullname" .root) | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "beaver.labels" . | nindent 4 }}
  {{- with merge (.annotations | default dict) .root.Values.commonAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
