{{- if eq .Values.runtime.mode "fleet" }}
{{- $workers := .Values.fleet.workers }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "beaver.metadata" (dict "root" .) }}
spec:
  maxUnavailable: {{ $workers.maxUnavailable }}
  selector:
    matchLabels: {{- include "beaver.selector" . | nindent 6 }}
{{- if $workers.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "beaver.metadata" (dict "root" .) }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "beaver.fullname" . | quote }}}
  minReplicas: {{ $workers.replicas }}
  maxReplicas: {{ $workers.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $workers.autoscaling.targetCPUUtilizationPercentage }}}
{{- end }}
{{- end }}
