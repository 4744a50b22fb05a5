{{- if .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-isolation
spec:
  podSelector:
    matchLabels:
      app: {{ .Release.Name }}
  ingress:
    - from:
        - podSelector: {}
{{- end }}
