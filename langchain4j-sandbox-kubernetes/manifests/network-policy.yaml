# No traffic in or out. The application reaches a sandbox through the API server's exec stream.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: sandboxes
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
