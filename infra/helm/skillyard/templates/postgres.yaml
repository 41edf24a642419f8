{{- if include "skillyard.hasOwnPostgres" . }}
{{- $component := list . "postgres" -}}
{{- $values := .Values.postgres -}}
apiVersion: v1
kind: Service
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  selector: {{- include "skillyard.labels" $component | nindent 4 }}
  ports: [{ port: 5432 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  serviceName: {{ include "skillyard.name" . }}-postgres
  selector:
    matchLabels: {{- include "skillyard.labels" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $component | nindent 8 }}
    spec:
      {{- include "skillyard.podBasics" (list . $values 999) | nindent 6 }}
      automountServiceAccountToken: false
      volumes: [{ name: shm, emptyDir: { medium: Memory, sizeLimit: 256Mi } }]
      containers:
        - name: postgres
          image: {{ quote $values.image }}
          args: [postgres, -c, max_connections=800]
          env:
            - { name: POSTGRES_USER, value: skillyard }
            {{- include "skillyard.secretVariable" (list . "POSTGRES_PASSWORD" "postgresPassword") | nindent 12 }}
          resources: {{ toJson $values.resources }}
          securityContext: {{- include "skillyard.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql }
            - { name: shm, mountPath: /dev/shm }
          readinessProbe:
            exec: { command: [pg_isready, -h, 127.0.0.1, -U, skillyard] }
            periodSeconds: 5
            timeoutSeconds: 5
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: { requests: { storage: {{ quote $values.size }} } }
{{- end }}
