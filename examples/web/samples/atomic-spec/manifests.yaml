apiVersion: storage.example.com/v1
kind: Backup
metadata:
  name: orders
  namespace: shop
spec:
  database: orders
  schedule: "0 */6 * * *"
