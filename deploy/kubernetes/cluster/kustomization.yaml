# Three nodes, and three members of etcd. See docs/containers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pawl
resources: [../base, etcd.yaml, disruption-budgets.yaml]
images:
  - { name: pawl, newName: registry.example/pawl, newTag: 0.1.0 }
configMapGenerator:
  - name: pawl
    files: [pawl.yaml]
    # The name stays the same, so that a change is reloaded and restarts no pod.
    options: { disableNameSuffixHash: true }
patches:
  - path: members.yaml
  - target: { kind: StatefulSet, name: pawl }
    patch: |
      - op: add
        path: /spec/template/spec/volumes/0/projected/sources/-
        value: { secret: { name: pawl-key } }
