# An etcd for Pawl alone. Never use the one of Kubernetes: Pawl compacts the history of all keys.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pawl-etcd
spec:
  serviceName: pawl-etcd
  replicas: 3
  # No member is ready until two are running.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: pawl-etcd }
  template:
    metadata:
      labels: { app.kubernetes.io/name: pawl-etcd }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: { app.kubernetes.io/name: pawl-etcd }
      containers:
        - name: etcd
          image: gcr.io/etcd-development/etcd:v3.4.37
          command: [etcd]
          args:
            - --name=$(POD_NAME)
            - --data-dir=/var/lib/etcd/data
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD_NAME).pawl-etcd:2379
            - --initial-advertise-peer-urls=http://$(POD_NAME).pawl-etcd:2380
            - --initial-cluster=pawl-etcd-0=http://pawl-etcd-0.pawl-etcd:2380,pawl-etcd-1=http://pawl-etcd-1.pawl-etcd:2380,pawl-etcd-2=http://pawl-etcd-2.pawl-etcd:2380
            # etcd holds every commit since its last snapshot in memory.
            - --snapshot-count=1000
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            # This version runs on Arm only if it is told to. Other machines ignore this.
            - { name: ETCD_UNSUPPORTED_ARCH, value: arm64 }
          ports:
            - { name: client, containerPort: 2379 }
            - { name: peer, containerPort: 2380 }
          # There is no liveness probe, because /health fails without a quorum, and a restart would not bring one back.
          readinessProbe:
            httpGet: { path: /health, port: client }
            timeoutSeconds: 5
            # In a rolling update, Pawl learns this pod's new address before the next one stops.
            initialDelaySeconds: 30
          resources:
            requests: { cpu: 500m, memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/etcd }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }
---
apiVersion: v1
kind: Service
metadata:
  name: pawl-etcd
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: pawl-etcd }
  ports:
    - { name: client, port: 2379, targetPort: client }
    - { name: peer, port: 2380, targetPort: peer }
---
# Whoever can write to this etcd is a member of Pawl's cluster, and this policy is all that guards it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pawl-etcd
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: pawl-etcd }
  policyTypes: [Ingress]
  ingress:
    - from: [{ podSelector: { matchLabels: { app.kubernetes.io/name: pawl } } }]
      ports: [{ port: 2379 }]
    - from: [{ podSelector: { matchLabels: { app.kubernetes.io/name: pawl-etcd } } }]
      ports: [{ port: 2379 }, { port: 2380 }]
