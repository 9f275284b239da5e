# For clients.
apiVersion: v1
kind: Service
metadata:
  name: pawl
spec:
  selector: { app.kubernetes.io/name: pawl }
  ports: [{ name: http, port: 7340, targetPort: http }]
---
# Gives each pod a name of its own, such as pawl-0.pawl-members, also while it is not ready.
apiVersion: v1
kind: Service
metadata:
  name: pawl-members
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: pawl }
  ports: [{ name: http, port: 7340, targetPort: http }]
