{{- /* The pods that answer calls: one server's replicas, or a fleet's workers. */}}
{{- $fleet := eq .Values.runtime.mode "fleet" }}
{{- $workers := .Values.fleet.workers }}
{{- $own := ternary $workers .Values $fleet }}
{{- $fullname := include "beaver.fullname" . }}
apiVersion: apps/v1
kind: Deployment
{{ include "beaver.metadata" (dict "root" .) }}
spec:
  {{- if not $fleet }}
  replicas: {{ .Values.replicaCount }}
  {{- else if not $workers.autoscaling.enabled }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  revisionHistoryLimit: {{ .Values.revisionHistoryLimit }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "beaver.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "beaver.labels" (dict "root" .) | nindent 8 }}
      {{- $checksum := dict }}
      {{- if .Values.spec }}
      {{- $checksum = dict "checksum/spec" (include (print .Template.BasePath "/configmap.yaml") . | sha256sum) }}
      {{- end }}
      annotations: {{- merge $checksum .Values.podAnnotations .Values.commonAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "beaver.pod" . | nindent 6 }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- if $fleet }}
      terminationGracePeriodSeconds: {{ $workers.terminationGracePeriodSeconds }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "beaver.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: mcp-beaver
          {{- include "beaver.container" . | nindent 10 }}
          {{- include "beaver.args" (include "beaver.command" . | fromJsonArray) | nindent 10 }}
          env:
            {{- if .Values.runtime.injectSecrets }}
            {{- range $name, $source := .Values.secret }}
            - name: {{ quote $name }}
              valueFrom:
                {{- if kindIs "string" $source }}
                secretKeyRef: {name: {{ printf "%s-secret" $fullname | quote }}, key: {{ quote $name }}}
                {{- else }}
                secretKeyRef: {name: {{ quote $source.secretName }}, key: {{ quote $source.key }}}
                {{- end }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: mcp, containerPort: {{ .Values.http.port }}}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            {{- end }}
          startupProbe: {{- toYaml .Values.startupProbe | nindent 12 }}
          readinessProbe: {{- toYaml $own.readinessProbe | nindent 12 }}
          livenessProbe: {{- toYaml .Values.livenessProbe | nindent 12 }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          volumeMounts:
            {{- if .Values.spec }}
            - {name: spec, mountPath: /spec, readOnly: true}
            {{- end }}
            {{- if include "beaver.hasKeys" . }}
            - {name: keys, mountPath: /keys, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- with .Values.extraContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      volumes:
        {{- if .Values.spec }}
        - name: spec
          configMap:
            name: {{ printf "%s-spec" $fullname | quote }}
            items: {{- include "beaver.specItems" . | nindent 14 }}
        {{- end }}
        {{- if include "beaver.hasKeys" . }}
        - name: keys
          secret:
            secretName: {{ include "beaver.keysName" . | quote }}
            items:
              {{- range ternary (list "worker.token" "ca.crt") (list "seal.key") $fleet }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
