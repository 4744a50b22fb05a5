ignoreDifferences:
  - group: apps
    kind: Deployment
    managedFieldsManagers: [kube-controller-manager]
