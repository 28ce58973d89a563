# Refuses what OpenShift's security context constraint "restricted-v2" refuses, in the namespace NAME.
# Only the refusal of a user id has OpenShift's words. Unlike OpenShift, it fills nothing in.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: NAME
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: NAME}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables:
    - name: range
      expression: namespaceObject.metadata.annotations['openshift.io/sa.scc.uid-range'].split('/')
    - name: first
      expression: int(variables.range[0])
    - name: last
      expression: variables.first + int(variables.range[1]) - 1
    - name: users
      expression: >-
        object.spec.containers.map(c,
          c.?securityContext.?runAsUser.or(object.spec.?securityContext.?runAsUser).orValue(variables.first))
  validations:
    - expression: variables.users.all(user, user >= variables.first && user <= variables.last)
      reason: Forbidden
      messageExpression: >-
        'unable to validate against any security context constraint: [provider "anyuid": Forbidden: ' +
        'not usable by user or serviceaccount, provider restricted-v2: .containers[0].runAsUser: ' +
        'Invalid value: ' + string(variables.users[0]) + ': must be in the ranges: [' +
        string(variables.first) + ', ' + string(variables.last) + ']]'
    - expression: object.spec.?securityContext.?fsGroup.orValue(variables.first) == variables.first
    - expression: "!object.spec.?securityContext.?seLinuxOptions.hasValue()"
    - expression: "!object.spec.?securityContext.?sysctls.hasValue()"
    - expression: object.spec.?securityContext.?seccompProfile.?type.orValue('RuntimeDefault') == 'RuntimeDefault'
    - expression: >-
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) &&
        !object.spec.?hostIPC.orValue(false)
    - expression: >-
        object.spec.?volumes.orValue([]).all(v, has(v.configMap) || has(v.csi) || has(v.downwardAPI) ||
          has(v.emptyDir) || has(v.ephemeral) || has(v.persistentVolumeClaim) || has(v.projected) || has(v.secret))
    - expression: >-
        object.spec.containers.all(c,
          !c.?securityContext.?privileged.orValue(false) &&
          !c.?securityContext.?allowPrivilegeEscalation.orValue(false) &&
          !c.?securityContext.?seLinuxOptions.hasValue() &&
          c.?securityContext.?seccompProfile.?type.orValue('RuntimeDefault') == 'RuntimeDefault' &&
          c.?securityContext.?capabilities.?add.orValue([]).all(added, added == 'NET_BIND_SERVICE') &&
          c.?ports.orValue([]).all(port, !has(port.hostPort)))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: NAME
spec:
  policyName: NAME
  validationActions: [Deny]
