# Room for 100 sandboxes with the default requests and limits, across all replicas.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: sandboxes
  namespace: sandboxes
spec:
  hard:
    pods: "100"
    requests.cpu: "5"
    requests.memory: 25Gi
    limits.memory: 200Gi
