apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: shop/web:1.3
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
immutable: true
data:
  mode: fast
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unread
