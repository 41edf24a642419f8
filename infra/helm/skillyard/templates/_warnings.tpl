{{/* A line for each value that has no effect. */}}
{{- define "skillyard.warnings" -}}
{{- $values := .Values -}}
{{- $setLast := list "SKILLYARD_WORKER_LANES" "SKILLYARD_OPERATOR_KEY" "SKILLYARD_FIRST_ADMIN_KEY" -}}
{{- $variables := $setLast -}}
{{- range include "skillyard.env" . | fromYamlArray }}
{{- if hasPrefix "SKILLYARD_" .name }}{{ $variables = append $variables .name }}{{ end }}
{{- end }}
{{- if $values.envFrom }}
WARNING: envFrom cannot set these, as the chart does: {{ $variables | uniq | sortAlpha | join ", " }}. Use their own values, existingSecrets or env.
{{- end }}
{{- range $setLast }}
{{- if hasKey $values.env . }}
WARNING: env.{{ . }} has no effect, as the chart sets it from workers, operatorKey or adminKey.
{{- end }}
{{- end }}
{{- range $name, $_ := $values.existingSecrets }}
{{- if get $values $name }}
WARNING: {{ $name }} has no effect beside existingSecrets.{{ $name }}.
{{- end }}
{{- end }}
{{- range $name, $value := $values.ingress }}
{{- if and $value (not $values.ingress.enabled) }}
WARNING: ingress.{{ $name }} has no effect without ingress.enabled.
{{- end }}
{{- end }}
{{- end }}
