runtime:
  # spec runs `serve`, upstream runs `serve-upstream`, and fleet runs a control plane and workers.
  mode: spec
  # false keeps `secret` out of the main container, for when only a sidecar needs it.
  injectSecrets: true

# The guardfile's text: --set-file spec=x.mcp.kdl. It is mounted at /spec/<specName>.mcp.kdl.
spec: ""
# The server's name. It defaults to the release's.
specName: ""
# The API document, and its file name as the guardfile's `spec` node spells it.
apiDocument: ""
apiDocumentName: ""
# A {path, content} for each `app file=`.
widgets: []

# The flags of `serve-upstream`. Beside `spec`, only connectTimeout may be set.
upstream:
  url: ""
  tools: []
  # It defaults to the full name.
  name: ""
  # Such as "Authorization=Bearer {env:NOTES_TOKEN}".
  headers: []
  # Such as "name=n,token-url=https://id.example.com/token,client-id=c,client-secret={env:S}".
  oauth2Clients: []
  connectTimeout: 2m

# Maps a variable's name to an SSM path, or to the {secretName, key} of a Secret.
secret: {}
externalSecret:
  refreshInterval: 1h
  secretStoreRef:
    name: aws-parameter-store
    kind: ClusterSecretStore

keys:
  # A Secret of yours, in place of the one that the chart generates. It is needed where
  # Helm cannot read the cluster (helm template, Argo CD). docs/deploy.md lists its keys.
  existingSecret: ""

image:
  repository: ghcr.io/mcp-beaver/mcp-beaver
  # It defaults to the chart's appVersion.
  tag: ""
  pullPolicy: Always
imagePullSecrets: []

http:
  port: 8080
  # Only shown in the notes.
  path: /mcp
service:
  type: ClusterIP
  # Setting it makes the type NodePort.
  # nodePort: 30080
metrics:
  # Serves Prometheus /metrics on a port of the pod that the Service does not expose.
  enabled: false
  port: 9464

# These three are for one server. Workers have their own, under fleet.
replicaCount: 1
resources:
  requests: {cpu: 25m, memory: 64Mi}
  limits: {cpu: 250m, memory: 128Mi}
readinessProbe:
  tcpSocket: {port: mcp}
  initialDelaySeconds: 3
  periodSeconds: 10

revisionHistoryLimit: 3
startupProbe:
  httpGet: {path: /healthz, port: mcp}
  periodSeconds: 2
  failureThreshold: 75
livenessProbe:
  tcpSocket: {port: mcp}
  initialDelaySeconds: 10
  periodSeconds: 30

securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  readOnlyRootFilesystem: true
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
podSecurityContext: {}

# For the pods that answer calls.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
extraContainers: []

# For every pod.
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}

commonLabels: {}
commonAnnotations: {}
nameOverride: ""
fullnameOverride: ""

fleet:
  # Where callers reach the workers. Sign-in needs it.
  publicURL: ""
  control:
    storage:
      size: 2Gi
      # It defaults to the cluster's.
      className: ""
    # More names for the certificate, beside the Service's and loopback's.
    tlsNames: []
    resources:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {memory: 1Gi}
    extraArgs: []
    extraEnv: []
  workers:
    # With the autoscaler, this is its minimum.
    replicas: 2
    autoscaling:
      enabled: true
      maxReplicas: 10
      targetCPUUtilizationPercentage: 70
    maxUnavailable: 1
    resources:
      requests: {cpu: 250m, memory: 128Mi}
      limits: {memory: 512Mi}
    # A worker is ready once it has its policies.
    readinessProbe:
      httpGet: {path: /readyz, port: mcp}
      periodSeconds: 2
    # Keep it above the request timeout plus 6.
    terminationGracePeriodSeconds: 70
  networkPolicy:
    enabled: true
    # Each is a list of NetworkPolicy peers.
    # Who may reach the workers. Empty means anyone; callers still need a token.
    callers: []
    # Who may reach the control plane, beside workers and `kubectl port-forward`.
    admins: []
