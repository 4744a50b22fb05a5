# Pools of valid values. A list's or a map's pool is for its elements.
types:
  string: [alpha, beta, gamma, delta, omega]
  integer: [1, 2, 3, 10]
  number: [1, 2.5, 100, 0.1]
  boolean: [true, false]
  byte: [YWxwaGE=, YmV0YQ==, AAEC/w==]
  object: &objects [{a: 1}, {a: 2, b: {c: [x, y]}}, {b: {d: true, e: ""}}, {}]
  RawExtension: *objects
  CustomResourceSubresourceStatus: [{}]
  JSON: [alpha, 1, true, [1, 2], {a: 1}, {a: {b: 2}}]
  IntOrString: [1, 2, 25%, 50%]
  Quantity: [1, "2", 500m, "0.25", 1.5, 1Gi, 1536Mi, 1.5Gi, 1e3, "1e3", 2000k, 100M, "0.0001", 1024Ki]
  Time: ["2024-01-02T03:04:05Z", "2025-06-07T01:09:10+02:00", "2024-01-02T03:04:05.678Z"]
  MicroTime: ["2024-01-02T03:04:05.000000Z", "2025-06-07T01:09:10.123456+02:00"]

# Each group is one amount.
spellings:
  - [1, "1", 1000m, "1.0", "+1", "1e0"]
  - [500m, "0.5", 0.5, ".5", "5e-1", 500000u]
  - [1Gi, 1024Mi, "1073741824", 1073741824, 1048576Ki]
  - [1536Mi, 1.5Gi]
  - [2000k, 2M, "2e6", "2E6", 2000000, 0.002G]
  - ["0", 0, 0Gi, 0m]

# Keys of maps, by `Type.field` or by `field`.
keys:
  labels: &labels [tier, team, app.kubernetes.io/name, example.com/x]
  matchLabels: *labels
  annotations: [note, volume.beta.kubernetes.io/storage-class, example.com/a, example.com/b.c]
  limits: &resources [cpu, memory, ephemeral-storage]
  requests: *resources
  overhead: [cpu, memory]
  podFixed: [cpu, memory]
  default: *resources
  defaultRequest: *resources
  max: *resources
  min: *resources
  maxLimitRequestRatio: *resources
  hard: [cpu, pods, requests.memory, limits.cpu]
  VolumeResourceRequirements.limits: [storage]
  VolumeResourceRequirements.requests: [storage]
  PersistentVolumeSpec.capacity: [storage]
  userAnnotations: &domain-keys [example.com/a, example.com/b]
  unverifiedUserAnnotations: *domain-keys
  binaryData: [one.bin, two.bin]

# Values of fields, by `Type.field` or by `field`.
fields:
  # Metadata and references
  finalizers: [example.com/a, example.com/b, example.com/c]
  uid: [u1, u2, u3, u4, u5, u6, u7, u8, u9]
  OwnerReference.apiVersion: [v1, apps/v1]
  CrossVersionObjectReference.apiVersion: [apps/v1]
  PersistentVolumeClaim.apiVersion: [v1]
  PersistentVolumeClaim.kind: [PersistentVolumeClaim]
  LabelSelectorRequirement.operator: [In, NotIn, Exists, DoesNotExist]
  NodeSelectorRequirement.operator: [In, NotIn, Exists, DoesNotExist]
  apiGroup: [example.com, snapshot.storage.k8s.io]

  # Pods
  image: [nginx, "nginx:latest", "nginx:1.27", "example.com:5000/app", "example.com:5000/app:v2", "Not Valid",
    "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
    "app:latest@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"]
  reference: [data, "data:latest", "data:1"]
  Container.name: [app, proxy, logs, setup, warm, sync, agent, probe, cache, db, queue, auth, mail, cron, web, api]
  Container.restartPolicy: [Always]
  containerPort: &ports [80, 443, 53, 8080, 9090]
  hostPort: *ports
  port: *ports
  targetPort: [80, 8080, http]
  HTTPGetAction.port: [80, http]
  TCPSocketAction.port: [80, http]
  NetworkPolicyPort.port: [80, 443, http]
  endPort: [9000, 9100]
  ip: &addresses [192.0.2.1, 192.0.2.2, 192.0.2.10, 198.51.100.7]
  hostIP: *addresses
  nameservers: *addresses
  addresses: *addresses
  externalIPs: *addresses
  loadBalancerIP: *addresses
  successThreshold: [1]
  fieldPath: [metadata.name, metadata.namespace]
  ObjectFieldSelector.apiVersion: [v1]
  ResourceFieldSelector.resource: [limits.cpu, requests.cpu]
  divisor: [1m, "1", 1000m]
  mountPath: &paths [/data, /cache, /etc/app, /var/run, /srv]
  devicePath: [/dev/a, /dev/b]
  VolumeMount.name: [data, cache]
  VolumeDevice.name: [block]
  Volume.name: [alpha, beta, gamma, delta, omega, sigma, kappa, theta]
  recursiveReadOnly: [Disabled, IfPossible, Enabled]
  mountPropagation: [None, HostToContainer]
  resourceName: [cpu, memory]
  ContainerResizePolicy.restartPolicy: [NotRequired, RestartContainer]
  ContainerRestartRule.action: [Restart]
  ContainerRestartRuleOnExitCodes.operator: [In, NotIn]
  ResourceClaim.name: [gpu]
  PodOS.name: [linux]
  seLinuxChangePolicy: [Recursive]
  hostProcess: [false]
  Sysctl.name: [net.core.somaxconn, kernel.shm_rmid_forced]
  priorityClassName: [system-node-critical, system-cluster-critical]
  runtimeClassName: [plain]
  matchLabelKeys: [app, pod-template-hash]
  mismatchLabelKeys: [tier, release]
  Toleration.key: [alpha, beta, node.kubernetes.io/not-ready, node.kubernetes.io/unreachable]
  expirationSeconds: [600, 3600, 7200]
  signerName: [example.com/signer, example.com/other]
  maxExpirationSeconds: [3600, 86400]
  keyType: [ED25519]

  # Volumes
  medium: [Memory]
  NFSVolumeSource.path: *paths
  diskURI: ["https://example.com/disk.vhd"]
  AzureDiskVolumeSource.kind: [Shared, Dedicated]
  iqn: ["iqn.2001-04.com.example:storage"]
  initiatorName: ["iqn.2001-04.com.example:client"]
  registry: ["example.com:7861"]
  accessModes: [ReadWriteOnce, ReadOnlyMany, ReadWriteMany]
  persistentVolumeReclaimPolicy: [Retain, Delete]

  # Workloads
  progressDeadlineSeconds: [60, 600, 900]
  whenDeleted: [Retain, Delete]
  whenScaled: [Retain, Delete]
  schedule: ["* * * * *", "@daily"]
  timeZone: [UTC, Europe/Paris]
  managedBy: [example.com/queue, kubernetes.io/job-controller]
  maxFailedIndexes: [1, 2]
  succeededCount: [1]
  succeededIndexes: ["0", "0-1"]
  PodFailurePolicyRule.action: [FailJob, Ignore, Count]
  PodFailurePolicyOnPodConditionsPattern.status: ["True", "False"]
  PodFailurePolicyOnExitCodesRequirement.containerName: [main]
  maxReplicas: [10, 20]
  HPAScalingPolicy.type: [Pods, Percent]
  selectPolicy: [Max, Min, Disabled]
  MetricSpec.type: [Resource, Pods, Object, External, ContainerResource]
  MetricTarget.type: [Value, AverageValue, Utilization]
  ResourceMetricSource.name: [cpu, memory]
  ContainerResourceMetricSource.name: [cpu, memory]

  # Networking
  clusterIP: [None]
  clusterIPs: [None]
  ipFamilies: [IPv4]
  ipFamilyPolicy: [SingleStack, PreferDualStack]
  nodePort: [30001, 30002, 30003, 30004, 30005, 30006, 30007, 30008, 30009, 30010]
  healthCheckNodePort: [30011, 30012, 30013, 30014]
  trafficDistribution: [PreferClose, PreferSameNode]
  loadBalancerSourceRanges: [192.0.2.0/24, 198.51.100.0/24]
  cidr: [192.0.2.0/24, 192.0.0.0/16]
  except: [192.0.2.0/28, 192.0.2.64/28]
  cidrs: [203.0.113.0/24, 198.51.100.0/24]
  podCIDR: [192.0.2.0/24, 198.51.100.0/24]
  podCIDRs: [192.0.2.0/24, "2001:db8::/64"]
  addressType: [IPv4]
  HTTPIngressPath.path: *paths
  IngressClassSpec.controller: [example.com/a, example.com/b]
  IngressClassParametersReference.scope: [Cluster, Namespace]

  # Other core kinds
  Secret.type: [Opaque, example.com/token]
  LimitRangeItem.type: [Container, Container, Pod]
  LimitRangeItem.max: ["8", 8000m, 1Gi]
  LimitRangeItem.default: ["4", 4.5]
  LimitRangeItem.defaultRequest: [3, "3.0001"]
  LimitRangeItem.min: [100m, "0.00001"]
  maxLimitRequestRatio: [2, 1500m]
  hard: [1, "2", 1000m, 1Gi, "1e3", 1024Mi]
  scopes: [NotTerminating, NotBestEffort]
  scopeName: [PriorityClass]
  NamespaceSpec.finalizers: [kubernetes, example.com/a]
  Event.type: [Normal, Warning]
  EventSeries.count: [2, 3]
  reportingController: [example.com/a, example.com/b]
  LeaseSpec.strategy: [OldestEmulationVersion]

  # Access and admission
  RoleRef.apiGroup: [rbac.authorization.k8s.io]
  RoleRef.kind: [ClusterRole]
  Subject.apiGroup: [rbac.authorization.k8s.io]
  Subject.kind: [User, Group, ServiceAccount]
  verbs: [get, list, watch, create]
  nonResourceURLs: [/healthz, /metrics]
  operations: [CREATE, UPDATE, DELETE]
  scope: [Cluster, Namespaced]
  MutatingWebhook.name: &hooks [a.example.com, b.example.com, c.example.com]
  ValidatingWebhook.name: *hooks
  admissionReviewVersions: [v1, v1beta1]
  sideEffects: [None, NoneOnDryRun]
  reinvocationPolicy: [Never, IfNeeded]
  WebhookClientConfig.url: ["https://127.0.0.1:1/a", "https://127.0.0.1:1/b"]  # Never dialled: the plugins are off.
  ServiceReference.path: *paths
  expression: ["true", "1 < 2"]
  messageExpression: &texts ["'a'", "'b'"]
  valueExpression: *texts
  ApplyConfiguration.expression: ["Object{}", "Object{metadata: Object.metadata{}}"]
  JSONPatch.expression: ['[JSONPatch{op: "remove", path: "/a"}]', '[JSONPatch{op: "remove", path: "/b"}]']
  Validation.reason: [Invalid, Forbidden]
  ParamKind.apiVersion: [v1]
  parameterNotFoundAction: [Allow, Deny]
  validationActions: [Deny, Audit]
  FlowDistinguisherMethod.type: [ByUser, ByNamespace]
  LimitResponse.type: [Queue, Reject]
  PriorityLevelConfigurationSpec.type: [Limited]
  queues: [16, 64]
  usages: [digital signature, client auth, server auth]
  CertificateSigningRequestSpec.request: [LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQU5NSFRkR0p3aVlkcC9lVwpSTkhhZ0trcmpIaEFZQ1lSUXFvajArV1BjZ0d5b0FBd0JRWURLMlZ3QTBFQURrUVc2V0lKQ0lQSHhkZlBIZitRCnFkSHh3MktBWW52eWh6SFVHVEd3R3ZqU1FHTFl6a2JSOFpJcElVMzJMUjA3MEtSSElhbDhuRjFWbjMvaTArYWsKRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K]
  stubPKCS10Request: [MH8wMwIBADAAMCowBQYDK2VwAyEAbVKa1WWRFFS0c5PRMGtY2129UOpATgp/9d2D9n+t4eegADAFBgMrZXADQQDHFVci2YMysWHRsfUasZRyL9ePzOLuF1FQo5o+p0nUzW3OICDaEp3Y9UT8Mkzy7/wBDqLnmugMWXHe/tBkdZMG]
  trustBundle: ["-----BEGIN CERTIFICATE-----\nMIIBNDCB56ADAgECAhRbgPZgaQPHKYncFS0ADJqyowVubDAFBgMrZXAwDzENMAsG\nA1UEAwwEdGVzdDAgFw0yNjEyMjUxNzQ3MTJaGA8yMTI2MTIwMTE3NDcxMlowDzEN\nMAsGA1UEAwwEdGVzdDAqMAUGAytlcAMhAP8BwzWR4htrDlDf/ud/B90vU9iZUIpt\nfetcC4VVLhGGo1MwUTAdBgNVHQ4EFgQUj+UsDkbpueFeaWbMIX4PhGfqds4wHwYD\nVR0jBBgwFoAUj+UsDkbpueFeaWbMIX4PhGfqds4wDwYDVR0TAQH/BAUwAwEB/zAF\nBgMrZXADQQBiG6T6Sk64J0im5aslq6e22NjsuWVEpHu1PL6wuFhowXXZCmz2ez7D\nvY2d8AaUGgsfZISaD2ZdpQNIj/3+StkC\n-----END CERTIFICATE-----\n"]

  # Storage and devices
  fsGroupPolicy: [File, None, ReadWriteOnceWithFSType]
  volumeLifecycleModes: [Persistent, Ephemeral]
  nodeAllocatableUpdatePeriodSeconds: [10, 60]
  reclaimPolicy: [Retain, Delete]
  allocationMode: [ExactCount, All]
  matchAttribute: &attributes [example.com/a, example.com/b]
  distinctAttribute: *attributes
  extendedResourceName: *attributes
  DeviceAttribute.version: [1.0.0, 2.1.0]
  DeviceClaimConfiguration.requests: [main]
  DeviceConstraint.requests: [main]
  allNodes: [true]

  # Extensions
  CustomResourceDefinitionNames.kind: [Thing, Thing, Item]
  CustomResourceDefinitionNames.plural: [things]
  CustomResourceDefinitionVersion.name: [v1, v2, v1beta1]
  CustomResourceConversion.strategy: [None]
  CustomResourceColumnDefinition.type: [string, integer]
  format: [date, byte]
  preserveUnknownFields: [false]
  jsonPath: [.name]
  specReplicasPath: [.spec.replicas]
  statusReplicasPath: [.status.replicas]
  labelSelectorPath: [.status.selector]
  JSONSchemaProps.type: [object]
  JSONSchemaProps.default: [{}]
  JSONSchemaProps.items: [{type: string, nullable: false}]
  JSONSchemaProps.additionalProperties: [true, {type: string, description: ""}]
  uniqueItems: [false]
  x-kubernetes-map-type: [atomic, granular]
  rule: ["true", "self == oldSelf"]
  ValidationRule.fieldPath: [.name]
