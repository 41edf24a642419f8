{{- if include "skillyard.hasOwnRedis" . }}
{{- $component := list . "redis" -}}
apiVersion: v1
kind: Service
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  selector: {{- include "skillyard.labels" $component | nindent 4 }}
  ports: [{ port: 6379 }]
---
# It saves nothing, since Postgres holds the truth.
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  # Two at once would split the queues.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "skillyard.labels" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $component | nindent 8 }}
    spec:
      {{- include "skillyard.podBasics" (list . .Values.redis 999) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          args: [redis-server, --requirepass, $(REDIS_PASSWORD), --maxmemory-policy, noeviction, --save, '']
          env: {{- include "skillyard.secretVariable" (list . "REDIS_PASSWORD" "redisPassword") | nindent 12 }}
          resources: {{ toJson .Values.redis.resources }}
          securityContext: {{- include "skillyard.containerSecurity" . | nindent 12 }}
          readinessProbe: { tcpSocket: { port: 6379 }, periodSeconds: 2 }
{{- end }}
