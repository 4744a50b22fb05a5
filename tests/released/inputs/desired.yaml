apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  minReadySeconds: 5
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: shop:2
          env:
            - {name: B, value: b}
            - {name: A, value: a}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast, token: new-token}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: new-password}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: same}, data: {mode: slow}}
---
{apiVersion: v1, kind: Service, metadata: {name: new}, spec: {ports: [{port: 80}]}}
