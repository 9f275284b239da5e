# One node. See docs/containers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pawl
resources: [../base]
images:
  - { name: pawl, newName: registry.example/pawl, newTag: 0.1.0 }
configMapGenerator:
  - name: pawl
    files: [pawl.yaml]
    # The name stays the same, so that a change is reloaded and restarts no pod.
    options: { disableNameSuffixHash: true }
patches:
  # There is no other pod to turn to, so one chain's failed actor must not cut off the clients of all chains.
  - target: { kind: Service, name: pawl }
    patch: '[{ "op": "add", "path": "/spec/publishNotReadyAddresses", "value": true }]'
