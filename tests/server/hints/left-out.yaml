# Fields that the generator never sets: the reason, and a pattern on `Kind:dotted.path`.
status, which an apply does not write: ':status(\.|$)'
the object's identity: ':(apiVersion|kind|metadata|metadata\.name|metadata\.namespace)$'
metadata that the server sets: |
  :metadata\.(uid|resourceVersion|generation|selfLink|creationTimestamp|deletionTimestamp|deletionGracePeriodSeconds)$
  | metadata\.managedFields
refused in every manifest: |
  ephemeralContainers
  | volumeClaimTemplate\.metadata\.(?!labels|annotations)
  | openAPIV3Schema\.(\$ref|\$schema|id|additionalItems|definitions|dependencies|patternProperties)$
  | inlineVolumeSpec\.(?!csi|accessModes|mountOptions|persistentVolumeReclaimPolicy|volumeMode)
  | spec\.resources\.claims
  | readinessProbe\.terminationGracePeriodSeconds
  | ^(Deployment|DaemonSet|StatefulSet|ReplicaSet|ReplicationController):spec\.template\.spec\.activeDeadlineSeconds
  | ^CronJob:spec\.jobTemplate\.spec\.selector
would make the server dial an address: '^APIService:spec\.(service|caBundle|insecureSkipTLSVerify)|conversion\.webhook'
