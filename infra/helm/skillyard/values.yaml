# Built from infra/Dockerfile. Required.
image: ''
# Names of Secrets in this namespace, for the image above.
imagePullSecrets: []

# The address at which people reach the gateway. Default: the ingress host, or that of a port-forward.
publicUrl: ''

# Each is generated when empty, and kept through upgrades and an uninstall.
operatorKey: ''
# The admin key of the first tenant, `default`.
adminKey: ''
masterKey: ''
# Former master keys, during a rotation.
spareMasterKeys: []

# Outside stores. With none, the chart runs its own.
databaseUrl: ''
redisUrl: ''

# Takes a value from a Secret of your own, as in `masterKey: { name: my-secret, key: master }`. The names are
# operatorKey, adminKey, masterKey, spareMasterKeys, databaseUrl, redisUrl, postgresPassword and redisPassword.
existingSecrets: {}

# Any other setting, for gateways and workers, as in `SKILLYARD_S3_URL: s3://files`.
env: {}
# Secrets or ConfigMaps of settings, as in `- secretRef: { name: aws }`. A variable that the chart or `env` sets
# wins over these, and the install names those.
envFrom: []
# Annotations for the service accounts, as a cloud's workload identity needs.
serviceAccountAnnotations: {}

sandbox:
  # Built from infra/sandbox/Dockerfile. Required.
  image: ''
  # Built from infra/sandbox/browser.Dockerfile. With none, `browser` is unavailable.
  browserImage: ''
  # Made by the chart. Default: NAMESPACE-RELEASE-sandboxes.
  namespace: ''
  # Such as gvisor or kata.
  runtimeClass: ''
  # For workspaces. Default: the cluster's default class.
  storageClass: ''
  # One ReadWriteMany claim for all workspaces, in place of a claim for each.
  sharedClaim:
    enabled: false
    size: 100Gi
    # A claim of your own in the sandbox namespace.
    existingClaim: ''
  # The nodeSelector, tolerations, priorityClassName and imagePullSecrets of sandbox pods.
  pod: {}
  # The `hard` limits of a ResourceQuota on the namespace, as in `pods: 200`.
  quota: {}

gateway:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 320Mi }
  nodeSelector: {}
  tolerations: []
  autoscaling: { enabled: false, maxReplicas: 8, cpuPerGateway: 600m }

# `callsPerWorker` is the number of queued and running calls that one worker should have.
workers:
  in-process:
    replicas: 2
    resources:
      requests: { cpu: 100m, memory: 320Mi }
    nodeSelector: {}
    tolerations: []
    autoscaling: { enabled: false, maxReplicas: 8, callsPerWorker: 128 }
  sandbox:
    replicas: 2
    resources:
      requests: { cpu: 100m, memory: 384Mi }
    nodeSelector: {}
    tolerations: []
    autoscaling: { enabled: false, maxReplicas: 8, callsPerWorker: 6 }

# How long a stopping worker lets its running calls finish.
drainSeconds: 30

service:
  type: ClusterIP
  port: 9090

ingress:
  enabled: false
  className: ''
  host: ''
  annotations: {}
  # The name of a TLS Secret.
  tlsSecret: ''

postgres:
  image: postgres:18
  size: 20Gi
  storageClass: ''
  resources:
    requests: { cpu: 200m, memory: 512Mi }
  nodeSelector: {}
  tolerations: []

redis:
  image: redis:8
  resources:
    requests: { cpu: 50m, memory: 128Mi }
  nodeSelector: {}
  tolerations: []
