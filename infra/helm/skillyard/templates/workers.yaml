{{- range $lane, $values := .Values.workers }}
{{- $component := printf "worker-%s" $lane }}
---
{{ include "skillyard.deployment" (dict "root" $ "component" $component "values" $values "app" "worker" "lane" $lane) }}
{{- if $values.autoscaling.enabled }}
{{- $metric := dict "name" "skillyard_backlog_calls" "selector" (dict "matchLabels" (dict "lane" $lane)) }}
{{- $target := dict "type" "AverageValue" "averageValue" (toJson $values.autoscaling.callsPerWorker) }}
---
{{ include "skillyard.autoscaler" (list $ $component $values (dict "type" "External" "external" (dict "metric" $metric "target" $target))) }}
{{- end }}
{{- end }}
