apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: registry.example.com/shop:1.4
          securityContext:
            runAsNonRoot: true
          resources:
            requests:
              cpu: 500m
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web-budget
  namespace: shop
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app: web
