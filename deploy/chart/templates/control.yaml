{{- if eq .Values.runtime.mode "fleet" }}
{{- $control := .Values.fleet.control }}
{{- $name := include "beaver.controlName" . }}
{{- $metadata := dict "root" . "name" $name "selector" "beaver.controlSelector" }}
apiVersion: v1
kind: Service
{{ include "beaver.metadata" $metadata }}
spec:
  selector: {{- include "beaver.controlSelector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 4748, targetPort: grpc, appProtocol: tls}
    - {name: https, port: 4747, targetPort: https, appProtocol: https}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "beaver.metadata" $metadata }}
spec:
  # The store has one writer. Workers go on serving while it restarts.
  replicas: 1
  serviceName: {{ quote $name }}
  revisionHistoryLimit: {{ .Values.revisionHistoryLimit }}
  selector:
    matchLabels: {{- include "beaver.controlSelector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "beaver.labels" $metadata | nindent 8 }}
      {{- $checksum := dict "checksum/tls-names" (toJson $control.tlsNames | sha256sum) }}
      annotations: {{- merge $checksum .Values.podAnnotations .Values.commonAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "beaver.pod" . | nindent 6 }}
      {{- $volumeOwner := dict "fsGroup" 65532 "fsGroupChangePolicy" "OnRootMismatch" }}
      securityContext: {{- merge (dict) .Values.podSecurityContext $volumeOwner | toYaml | nindent 8 }}
      containers:
        - name: control
          {{- include "beaver.container" . | nindent 10 }}
          {{- $args := list "control" "--data" "/var/lib/beaver" "--grpc" ":4748" "--http" ":4747" "--tls-cert" "/keys/tls.crt" "--tls-key" "/keys/tls.key" }}
          {{- include "beaver.args" (concat $args ($control.extraArgs | default list)) | nindent 10 }}
          env:
            - name: BEAVER_VAULT_KEY
              valueFrom:
                secretKeyRef: {name: {{ include "beaver.keysName" . | quote }}, key: vault.key}
            # For beaverctl, under `kubectl exec`.
            - {name: BEAVER_CA_FILE, value: /keys/ca.crt}
            {{- with $control.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: grpc, containerPort: 4748}
            - {name: https, containerPort: 4747}
          startupProbe:
            httpGet: &health {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: *health
          livenessProbe:
            httpGet: *health
            periodSeconds: 30
            timeoutSeconds: 10
          resources: {{- toYaml $control.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/beaver}
            - {name: keys, mountPath: /keys, readOnly: true}
            {{- range list "admin.token" "worker.token" }}
            - {name: keys, mountPath: /var/lib/beaver/{{ . }}, subPath: {{ . }}, readOnly: true}
            {{- end }}
      volumes:
        - name: keys
          secret:
            secretName: {{ include "beaver.keysName" . | quote }}
            items:
              {{- range list "admin.token" "worker.token" "ca.crt" "tls.crt" "tls.key" }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
  # A claim template cannot change, so it has none of the labels that do.
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $control.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $control.storage.size }}}
{{- end }}
