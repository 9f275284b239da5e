# A name that you own. It is part of every signature, so set it before the first start.
origin: log.example
adminTokenFile: admin.token
metricsTokenFile: metrics.token

chains:
  main:
    submitTokenFile: main-submit.token
    readTokenFile: main-read.token

# To move archive files to object storage, and keep 10 GB of them on the volume:
# objectStore: { url: 's3://bucket/pawl', region: us-east-1, localBytes: 10000000000 }
