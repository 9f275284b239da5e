# What a member of a cluster needs beyond ../base/statefulset.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pawl
spec:
  replicas: 3
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: { app.kubernetes.io/name: pawl }
      containers:
        - name: pawl
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: POD_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
            - { name: ADVERTISE_URL, value: 'http://$(POD_NAME).pawl-members.$(POD_NAMESPACE).svc:7340' }
          # In a rolling update, a member has time to catch up before the next one stops.
          readinessProbe: { initialDelaySeconds: 10 }
          # The Service stops sending requests to this pod before Pawl begins to refuse them.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
