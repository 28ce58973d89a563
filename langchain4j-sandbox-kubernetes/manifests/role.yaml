apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sandbox-runtime
  namespace: sandboxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, patch, delete]
  # A WebSocket exec is authorised as "get" and, by newer API servers, as "create" too.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # One Lease a conversation names its pod. Creating it is what makes a binding atomic.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, get, delete]
  # Only events say why a node cannot set a pod up, and what an autoscaler does about it.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sandbox-runtime
  namespace: sandboxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sandbox-runtime
subjects:
  # Change this to the service account that your application runs as.
  - kind: ServiceAccount
    name: application
    namespace: default
