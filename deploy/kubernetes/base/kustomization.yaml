# What one node and a cluster share. Apply ../single or ../cluster, which add the config.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [services.yaml, statefulset.yaml]
