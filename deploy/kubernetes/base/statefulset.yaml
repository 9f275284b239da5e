apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pawl
spec:
  serviceName: pawl-members
  replicas: 1
  # A pod that is not ready must not keep the others from starting.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: pawl }
  template:
    metadata:
      labels: { app.kubernetes.io/name: pawl }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Pawl gives itself 10 s to drain.
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: pawl
          image: pawl
          args: [serve, --config, /etc/pawl/pawl.yaml, --data, /var/lib/pawl/data, --host, 0.0.0.0]
          # The AWS variables, if the config has an objectStore.
          envFrom: [{ secretRef: { name: pawl-aws, optional: true } }]
          ports: [{ name: http, containerPort: 7340 }]
          # A start that cannot succeed exits by itself. One that loads a peer's backup may take hours.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 10800
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: '1', memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/pawl, readOnly: true }
            - { name: data, mountPath: /var/lib/pawl }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # One folder for the config and its tokens, which Kubernetes updates in one step.
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: { name: pawl }
              - secret: { name: pawl-tokens }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    # It must be a block device, and not a network file system.
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 50Gi } }
