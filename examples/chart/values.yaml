replicas: 2
image: registry.example.com/shop:1.4
# Whether to keep out all traffic but that of the shop's own namespace.
networkPolicy: true
