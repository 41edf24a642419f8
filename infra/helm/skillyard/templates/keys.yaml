{{- $stored := (lookup "v1" "Secret" .Release.Namespace (printf "%s-keys" (include "skillyard.name" .))).data | default dict -}}
{{- $former := get $stored "masterKey" | b64dec -}}
{{- $isFormerKept := or (has $former .Values.spareMasterKeys) .Values.existingSecrets.spareMasterKeys -}}
{{- if and $former .Values.masterKey (ne $former .Values.masterKey) (not $isFormerKept) -}}
{{- fail "masterKey differs from the stored key, which would be lost. To rotate it, list the stored key in spareMasterKeys." -}}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "skillyard.metadata" (list . "keys") | nindent 2 }}
  # The database outlasts an uninstall, and does not open without these.
  annotations: { helm.sh/resource-policy: keep }
data:
  {{- range list "operatorKey" "adminKey" "masterKey" "postgresPassword" "redisPassword" }}
  {{ . }}: {{ get $.Values . | b64enc | default (get $stored .) | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
  spareMasterKeys: {{ join "," .Values.spareMasterKeys | b64enc | quote }}
  databaseUrl: {{ b64enc .Values.databaseUrl | quote }}
  redisUrl: {{ b64enc .Values.redisUrl | quote }}
