# A name that you own. It is part of every signature, so set it before the first start.
origin: log.example
keyFile: key.pem
adminTokenFile: admin.token
metricsTokenFile: metrics.token

chains:
  main:
    submitTokenFile: main-submit.token
    readTokenFile: main-read.token

cluster:
  etcd:
    - http://pawl-etcd-0.pawl-etcd:2379
    - http://pawl-etcd-1.pawl-etcd:2379
    - http://pawl-etcd-2.pawl-etcd:2379
  advertiseEnv: ADVERTISE_URL
  # The Service sends a write to any member, so a standby must pass it to the leader.
  forwardWrites: true

# To move archive files to object storage, and keep 10 GB of them on the volume:
# objectStore: { url: 's3://bucket/pawl', region: us-east-1, localBytes: 10000000000 }
