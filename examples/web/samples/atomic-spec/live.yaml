apiVersion: storage.example.com/v1
kind: Backup
metadata:
  creationTimestamp: "2026-12-25T11:54:19Z"
  generation: 1
  managedFields:
  - apiVersion: storage.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: argocd-controller
    operation: Apply
    time: "2026-12-25T11:54:19Z"
  name: orders
  namespace: shop
  resourceVersion: "195"
  uid: e14c6447-329a-4da6-9495-8d0cdc810edb
spec:
  database: orders
  keepDays: 30
  schedule: 0 3 * * *
