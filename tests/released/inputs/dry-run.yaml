apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
  managedFields:
    - manager: pipeline
      operation: Apply
      apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1: {f:data: {f:mode: {}, f:token: {}}}
data: {mode: fast, token: new-token, stamp: webhook}
