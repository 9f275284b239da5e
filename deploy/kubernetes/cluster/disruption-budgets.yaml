# Pawl and etcd each need two of their three pods, so machines are drained one at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pawl
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: pawl }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pawl-etcd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: pawl-etcd }
