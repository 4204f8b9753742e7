{{- /* Each value is generated once. After that it is read back from the cluster. */}}
{{- if and (include "beaver.hasKeys" .) (not .Values.keys.existingSecret) }}
{{- $name := include "beaver.keysName" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- $fresh := dict "seal.key" (randBytes 32) }}

{{- if eq .Values.runtime.mode "fleet" }}
  {{- $fresh = dict "vault.key" (randBytes 32) }}
  {{- range list "admin" "worker" }}
    {{- $_ := set $fresh (printf "%s.token" .) (printf "beaver_%s_%s" . (randAlphaNum 32)) }}
  {{- end }}

  {{- /* New names get a new certificate from the same authority, which clients go on trusting. */}}
  {{- $control := include "beaver.controlName" . }}
  {{- $service := printf "%s.%s" $control .Release.Namespace }}
  {{- $names := concat (list $control $service (print $service ".svc") (print $service ".svc.cluster.local") "localhost" "127.0.0.1" "::1") .Values.fleet.control.tlsNames }}
  {{- $listed := join " " $names | b64enc }}
  {{- if or (ne $listed (get $data "tls.names")) (not (hasKey $data "ca.key")) }}
    {{- $ca := "" }}
    {{- if hasKey $data "ca.key" }}
      {{- $ca = buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
    {{- else }}
      {{- $ca = genCAWithKey "Beaver control plane CA" 3650 (genPrivateKey "ecdsa") }}
    {{- end }}
    {{- $addresses := list }}
    {{- $hosts := list }}
    {{- range $names }}
      {{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $hosts = append $hosts . }}{{ end }}
    {{- end }}
    {{- $tls := genSignedCertWithKey "Beaver control plane" $addresses $hosts 3650 $ca (genPrivateKey "ecdsa") }}
    {{- $data = merge (dict "tls.names" $listed "ca.crt" (b64enc $ca.Cert) "ca.key" (b64enc $ca.Key) "tls.crt" (b64enc $tls.Cert) "tls.key" (b64enc $tls.Key)) $data }}
  {{- end }}
{{- end }}

{{- range $key, $value := $fresh }}
  {{- $data = merge $data (dict $key (b64enc $value)) }}
{{- end }}
{{- /* The control plane's volume outlives the release, and cannot be opened without the vault's key. */}}
{{- $annotations := ternary (dict "helm.sh/resource-policy" "keep") (dict) (hasKey $data "vault.key") }}
apiVersion: v1
kind: Secret
{{ include "beaver.metadata" (dict "root" . "name" $name "annotations" $annotations) }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
