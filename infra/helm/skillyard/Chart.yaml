apiVersion: v2
name: skillyard
description: Runs AI agents' skills safely, with each sandbox in a pod.
type: application
version: 0.1.0
appVersion: 0.1.0
# Exec over WebSockets with an input that can be closed, and the preStop sleep action.
kubeVersion: '>=1.30.0-0'
