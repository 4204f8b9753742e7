{{- $policy := .Values.fleet.networkPolicy }}
{{- if and (eq .Values.runtime.mode "fleet") $policy.enabled }}
{{- $workers := dict "podSelector" (dict "matchLabels" (include "beaver.selector" . | fromYaml)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "beaver.metadata" (dict "root" . "name" (include "beaver.controlName" .) "selector" "beaver.controlSelector") }}
spec:
  podSelector:
    matchLabels: {{- include "beaver.controlSelector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from: {{- list $workers | toYaml | nindent 8 }}
    {{- with $policy.admins }}
    - ports: [{port: grpc}, {port: https}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "beaver.metadata" (dict "root" .) }}
spec:
  {{- toYaml $workers | nindent 2 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: mcp}]
      {{- with $policy.callers }}
      # Workers relay to each other.
      from: {{- append . $workers | toYaml | nindent 8 }}
      {{- end }}
    {{- if .Values.metrics.enabled }}
    - ports: [{port: metrics}]
      from: [{namespaceSelector: {}}]
    {{- end }}
{{- end }}
