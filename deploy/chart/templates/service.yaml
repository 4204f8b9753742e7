apiVersion: v1
kind: Service
{{ include "beaver.metadata" (dict "root" .) }}
spec:
  type: {{ if .Values.service.nodePort }}NodePort{{ else }}{{ .Values.service.type }}{{ end }}
  selector: {{- include "beaver.selector" . | nindent 4 }}
  ports:
    - name: mcp
      port: {{ .Values.http.port }}
      targetPort: mcp
      {{- with .Values.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
