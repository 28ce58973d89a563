# Keep nothing else in this namespace: whoever may create pods in it can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: sandboxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
