{{- $component := list . "gateway" -}}
{{- /* `helm template` does not print the notes. */ -}}
{{ include "skillyard.warnings" . | replace "\n" "\n# " }}
{{ include "skillyard.deployment" (dict "root" . "component" "gateway" "values" .Values.gateway "app" "gateway" "lane" "") }}
---
apiVersion: v1
kind: Service
metadata: {{- include "skillyard.metadata" $component | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "skillyard.labels" $component | nindent 4 }}
  ports: [{ name: http, port: {{ .Values.service.port }}, targetPort: http }]
{{- if .Values.gateway.autoscaling.enabled }}
{{- $target := dict "type" "AverageValue" "averageValue" .Values.gateway.autoscaling.cpuPerGateway }}
---
{{ include "skillyard.autoscaler" (list . "gateway" .Values.gateway (dict "type" "Resource" "resource" (dict "name" "cpu" "target" $target))) }}
{{- end }}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "skillyard.metadata" $component | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{ hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }} }]
  {{- end }}
  rules:
    - host: {{ required "ingress.host is needed" .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "skillyard.name" $ }}-gateway, port: { name: http } }
{{- end }}
{{- end }}
