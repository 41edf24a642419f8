{{/* The settings of every gateway and worker. */}}
{{- define "skillyard.env" -}}
{{- $name := include "skillyard.name" . -}}
{{- $sandbox := .Values.sandbox -}}
{{- if include "skillyard.hasOwnPostgres" . }}
{{ include "skillyard.secretVariable" (list . "POSTGRES_PASSWORD" "postgresPassword") }}
- { name: SKILLYARD_DATABASE_URL, value: 'postgresql://skillyard:$(POSTGRES_PASSWORD)@{{ $name }}-postgres/skillyard' }
{{- else }}
{{ include "skillyard.secretVariable" (list . "SKILLYARD_DATABASE_URL" "databaseUrl") }}
{{- end }}
{{- if include "skillyard.hasOwnRedis" . }}
{{ include "skillyard.secretVariable" (list . "REDIS_PASSWORD" "redisPassword") }}
- { name: SKILLYARD_REDIS_URL, value: 'redis://:$(REDIS_PASSWORD)@{{ $name }}-redis' }
{{- else }}
{{ include "skillyard.secretVariable" (list . "SKILLYARD_REDIS_URL" "redisUrl") }}
{{- end }}
{{ include "skillyard.secretVariable" (list . "SKILLYARD_MASTER_KEY" "masterKey") }}
{{ include "skillyard.secretVariable" (list . "SKILLYARD_SPARE_MASTER_KEYS" "spareMasterKeys") }}
{{- $sharedClaim := $sandbox.sharedClaim.existingClaim | default (ternary "workspaces" "" $sandbox.sharedClaim.enabled) }}
{{- $settings := dict
  "SKILLYARD_HOME" "/tmp/skillyard"
  "SKILLYARD_HOST" "0.0.0.0"
  "SKILLYARD_PORT" "9090"
  "SKILLYARD_METRICS_HOST" "0.0.0.0"
  "SKILLYARD_METRICS_PORT" "9464"
  "SKILLYARD_PUBLIC_URL" (include "skillyard.publicUrl" .)
  "SKILLYARD_DRAIN_MS" (mul .Values.drainSeconds 1000)
  "SKILLYARD_SANDBOX" "kubernetes"
  "SKILLYARD_SANDBOX_IMAGE" $sandbox.image
  "SKILLYARD_BROWSER_IMAGE" $sandbox.browserImage
  "SKILLYARD_SANDBOX_RUNTIME" $sandbox.runtimeClass
  "SKILLYARD_KUBERNETES_NAMESPACE" (include "skillyard.sandboxNamespace" .)
  "SKILLYARD_KUBERNETES_STORAGE_CLASS" $sandbox.storageClass
  "SKILLYARD_KUBERNETES_SHARED_CLAIM" $sharedClaim
  "SKILLYARD_KUBERNETES_POD" (empty $sandbox.pod | ternary "" (toJson $sandbox.pod)) }}
{{- /* An empty variable would hide one from envFrom. */}}
{{- range $variable, $value := $settings }}
{{- if not $value }}{{ $_ := unset $settings $variable }}{{ end }}
{{- end }}
{{- range $variable, $value := mergeOverwrite $settings .Values.env }}
{{- /* As JSON, since Helm would print a large number with an exponent. */}}
- { name: {{ quote $variable }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | toJson }} }
{{- end }}
{{- end }}

{{/* A Deployment, its service account and its disruption budget. Takes root, component, values, app and lane. */}}
{{- define "skillyard.deployment" -}}
{{- $root := .root -}}
{{- $component := list $root .component -}}
{{- $isGateway := eq .app "gateway" -}}
{{- $metricsPort := $root.Values.env.SKILLYARD_METRICS_PORT | default 9464 | int -}}
{{- $drainMs := $root.Values.env.SKILLYARD_DRAIN_MS | default (mul $root.Values.drainSeconds 1000) | int -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "skillyard.metadata" $component | nindent 2 }}
  annotations: {{ toJson $root.Values.serviceAccountAnnotations }}
automountServiceAccountToken: {{ eq .lane "sandbox" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "skillyard.labels" $component | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  {{- if not .values.autoscaling.enabled }}
  replicas: {{ .values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "skillyard.labels" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $component | nindent 8 }}
      annotations:
        prometheus.io/scrape: 'true'
        prometheus.io/port: '{{ $metricsPort }}'
        checksum/keys: {{ pick $root.Values "operatorKey" "adminKey" "masterKey" "spareMasterKeys" "databaseUrl" "redisUrl" | toJson | sha256sum }}
    spec:
      {{- include "skillyard.podBasics" (list $root .values 1000) | nindent 6 }}
      serviceAccountName: {{ include "skillyard.name" $root }}-{{ .component }}
      terminationGracePeriodSeconds: {{ add (div $drainMs 1000) 25 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "skillyard.labels" $component | nindent 14 }}
      volumes: [{ name: tmp, emptyDir: {} }]
      # If a migration fails, the rollout stops here and the former pods go on serving.
      initContainers:
        - name: migrate
          args: [skillyard, migrate, --wait]
          {{- include "skillyard.container" . | nindent 10 }}
      containers:
        - name: {{ .app }}
          args: [skillyard-service, {{ .app }}]
          {{- include "skillyard.container" . | nindent 10 }}
          ports:
            - { name: metrics, containerPort: {{ $metricsPort }} }
            {{- if $isGateway }}
            - { name: http, containerPort: {{ include "skillyard.port" $root }} }
            {{- end }}
          # Liveness asks nothing of the stores, so that their outage restarts no pod.
          startupProbe: { tcpSocket: { port: metrics }, periodSeconds: 2, failureThreshold: 150 }
          livenessProbe:
            httpGet: { port: metrics, path: /healthz }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { port: metrics, path: /readyz }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $isGateway }}
          # Requests still arrive until every node has dropped this pod from the Service.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          {{- end }}
{{- end }}

{{- define "skillyard.container" -}}
{{- $root := .root -}}
image: {{ quote $root.Values.image }}
resources: {{ toJson .values.resources }}
volumeMounts: [{ name: tmp, mountPath: /tmp }]
securityContext:
  {{- include "skillyard.containerSecurity" . | nindent 2 }}
  readOnlyRootFilesystem: true
envFrom: {{ toJson $root.Values.envFrom }}
env:
  {{- include "skillyard.env" $root | trim | nindent 2 }}
  {{- if .lane }}
  - { name: SKILLYARD_WORKER_LANES, value: {{ .lane }} }
  {{- else }}
  {{- include "skillyard.secretVariable" (list $root "SKILLYARD_OPERATOR_KEY" "operatorKey") | nindent 2 }}
  {{- include "skillyard.secretVariable" (list $root "SKILLYARD_FIRST_ADMIN_KEY" "adminKey") | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Takes the root, the component's name, its values and one metric. */}}
{{- define "skillyard.autoscaler" -}}
{{- $values := index . 2 -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "skillyard.metadata" (slice . 0 2) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "skillyard.name" (first .) }}-{{ index . 1 }} }
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics: [{{ last . | toJson }}]
{{- end }}
