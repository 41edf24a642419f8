{{- $namespace := include "skillyard.sandboxNamespace" . -}}
{{- if eq $namespace .Release.Namespace }}{{ fail "sandbox.namespace must not be the release's own namespace." }}{{ end -}}
# It holds the workspaces, so it outlasts an uninstall.
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels: { pod-security.kubernetes.io/enforce: restricted }
  annotations: { helm.sh/resource-policy: keep }
---
# Kept too, since sandboxes still run while the workers of an uninstall drain.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: {{ quote $namespace }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: worker, namespace: {{ quote $namespace }} }
rules:
  - { apiGroups: [''], resources: [pods, persistentvolumeclaims], verbs: [create, get, list, delete] }
  - { apiGroups: [''], resources: [pods/exec], verbs: [create, get] }
  - { apiGroups: [''], resources: [events], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: worker, namespace: {{ quote $namespace }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: worker }
subjects:
  - { kind: ServiceAccount, name: {{ include "skillyard.name" . }}-worker-sandbox, namespace: {{ quote .Release.Namespace }} }
{{- with .Values.sandbox.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: sandboxes, namespace: {{ quote $namespace }} }
spec: { hard: {{ toJson . }} }
{{- end }}
{{- with .Values.sandbox.sharedClaim }}
{{- if and .enabled (not .existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: workspaces
  namespace: {{ quote $namespace }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteMany]
  {{- with $.Values.sandbox.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: { requests: { storage: {{ quote .size }} } }
{{- end }}
{{- end }}
