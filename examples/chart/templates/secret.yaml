{{- /* The password is made once. Later revisions look it up, which `helm template` cannot do. */}}
{{- $name := printf "%s-database" .Release.Name }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  PASSWORD: {{ dig "data" "PASSWORD" (randAlphaNum 24 | b64enc) $existing | quote }}
