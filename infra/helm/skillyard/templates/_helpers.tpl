{{- define "skillyard.name" -}}
{{- ternary .Release.Name (printf "%s-skillyard" .Release.Name) (contains "skillyard" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "skillyard.sandboxNamespace" -}}
{{- $prefix := list .Release.Namespace .Release.Name | uniq | join "-" | trunc 53 | trimSuffix "-" -}}
{{- .Values.sandbox.namespace | default (printf "%s-sandboxes" $prefix) -}}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "skillyard.labels" -}}
app.kubernetes.io/name: skillyard
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "skillyard.metadata" -}}
name: {{ include "skillyard.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "skillyard.labels" . | nindent 2 }}
{{- end }}

{{- define "skillyard.hasOwnPostgres" -}}
{{- if not (or .Values.databaseUrl .Values.existingSecrets.databaseUrl) }}true{{ end -}}
{{- end }}

{{- define "skillyard.hasOwnRedis" -}}
{{- if not (or .Values.redisUrl .Values.existingSecrets.redisUrl) }}true{{ end -}}
{{- end }}

{{- define "skillyard.publicUrl" -}}
{{- $ingress := .Values.ingress -}}
{{- if .Values.publicUrl }}{{ .Values.publicUrl }}
{{- else if $ingress.enabled }}{{ if $ingress.tlsSecret }}https{{ else }}http{{ end }}://{{ $ingress.host }}
{{- else }}http://127.0.0.1:9090{{ end -}}
{{- end }}

{{- define "skillyard.port" -}}
{{- .Values.env.SKILLYARD_PORT | default 9090 | int -}}
{{- end }}

{{/* Takes the root, a variable's name and a secret's name. */}}
{{- define "skillyard.secretVariable" -}}
{{- $root := first . -}}
{{- $own := dict "name" (printf "%s-keys" (include "skillyard.name" $root)) "key" (last .) -}}
- name: {{ index . 1 }}
  valueFrom: { secretKeyRef: {{ get $root.Values.existingSecrets (last .) | default $own | toJson }} }
{{- end }}

{{/* Takes the root, the component's values, and the user to run as. */}}
{{- define "skillyard.podBasics" -}}
{{- $values := index . 1 -}}
# A Service named skillyard would otherwise set SKILLYARD_PORT.
enableServiceLinks: false
imagePullSecrets: [{{ range (first .).Values.imagePullSecrets }}{ name: {{ quote . }} }, {{ end }}]
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "skillyard.containerSecurity" -}}
allowPrivilegeEscalation: false
capabilities: { drop: [ALL] }
{{- end }}
