# Constraints that OpenAPI does not state, by Go type.
#   always     what every new node has            oneOf      exactly one of these fields
#   exclusive  at most one field of each group    needs      what setting `path` or `field=value` (a pattern) calls for
# `always` and `needs` are read by Generator.overlay.
LabelSelectorRequirement|NodeSelectorRequirement|ScopedResourceSelectorRequirement:
  needs:
    operator=(In|NotIn): {values: "*"}
    operator=(Exists|DoesNotExist): {values: null}
    values: {operator: In}
NodeSelectorTerm:
  always: {matchExpressions: "*"}
  needs: {matchFields: {matchFields: [{key: metadata.name, operator: In, values: [alpha]}]}}

# Pods
Pod:
  needs:
    spec\.containers\.workingDir:
      metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/main: localhost/strict}}
      spec: {containers: [{name: main, image: main}]}
PodTemplateSpec: {always: {spec: "*"}}
PodSpec:
  exclusive: [[hostPID, shareProcessNamespace], [nodeName, schedulingGates], [hostUsers, hostNetwork],
    [hostUsers, hostPID], [hostUsers, hostIPC]]
  needs:
    \w+\.volumeMounts: {volumes: [{name: data, emptyDir: {}}, {name: cache, emptyDir: {}}]}
    \w+\.volumeDevices: {volumes: [{name: block, persistentVolumeClaim: {claimName: block}}], hostUsers: null}
    \w+\.resources\.claims: {resourceClaims: [{name: gpu, resourceClaimName: gpu}]}
    initContainers\.(\w+Probe|lifecycle|resizePolicy|restartPolicyRules): {initContainers: {restartPolicy: Always}}
    .*procMount: {hostUsers: false, hostNetwork: null, hostPID: null, hostIPC: null}
    .*windowsOptions: {os: null}
    resources\.limits: {resources: {limits: {ephemeral-storage: null}}}
    resources\.requests: {resources: {requests: {ephemeral-storage: null}}}
    dnsPolicy=None: {dnsConfig: {nameservers: "*"}}
Container:
  always: {image: "*"}
EnvVar: {exclusive: [[value, valueFrom]]}
EnvVarSource: {oneOf: [configMapKeyRef, fieldRef, resourceFieldRef, secretKeyRef, fileKeyRef]}
EnvFromSource: {oneOf: [configMapRef, secretRef]}
ConfigMapEnvSource|SecretEnvSource|ConfigMapKeySelector|SecretKeySelector|LocalObjectReference: &named
  always: {name: "*"}
ConfigMapVolumeSource|ConfigMapProjection|SecretProjection: *named
SecretReference: {always: {name: "*", namespace: "*"}}
Probe|LifecycleHandler: {oneOf: [exec, httpGet, tcpSocket, grpc, sleep]}
ExecAction: {always: {command: "*"}}
ContainerRestartRule: {always: {exitCodes: "*"}}
ResourceFieldSelector: {always: {containerName: "*"}}
SecurityContext: {exclusive: [[privileged, allowPrivilegeEscalation]]}
SeccompProfile|AppArmorProfile:
  needs:
    type=Localhost: {localhostProfile: "*"}
    type=(RuntimeDefault|Unconfined): {localhostProfile: null}
    localhostProfile: {type: Localhost}
VolumeMount:
  exclusive: [[subPath, subPathExpr], [recursiveReadOnly, mountPropagation]]
  needs: {recursiveReadOnly: {readOnly: true}}
Toleration|DeviceToleration:
  always: {key: "*"}
  needs:
    operator=Exists: {value: null}
    value: {operator: null}
    tolerationSeconds: {effect: NoExecute}
PodAffinityTerm|TopologySpreadConstraint:
  needs:
    (mis)?matchLabelKeys: {labelSelector: "*"}
    minDomains: {whenUnsatisfiable: DoNotSchedule}
PodDNSConfigOption: *named
PodResourceClaim|ClaimSource: {oneOf: [resourceClaimName, resourceClaimTemplateName, source]}

# Volumes
Volume:
  oneOf: &sources [awsElasticBlockStore, azureDisk, azureFile, cephfs, cinder, configMap, csi, downwardAPI, emptyDir,
    ephemeral, fc, flexVolume, flocker, gcePersistentDisk, gitRepo, glusterfs, hostPath, image, iscsi, local, nfs,
    persistentVolumeClaim, photonPersistentDisk, portworxVolume, projected, quobyte, rbd, scaleIO, secret, storageos,
    vsphereVolume]
PersistentVolumeSpec:
  oneOf: *sources
  always: {accessModes: "*"}
  needs: {local: {nodeAffinity: "*"}}
VolumeNodeAffinity: {always: {required: "*"}}
SecretVolumeSource: {always: {secretName: "*"}}
ImageVolumeSource: {always: {reference: "*"}}
EphemeralVolumeSource: {always: {volumeClaimTemplate: "*"}}
FlockerVolumeSource: {oneOf: [datasetName, datasetUUID]}
FCVolumeSource: {oneOf: [targetWWNs, wwids], always: {lun: "*"}}
ISCSIVolumeSource|ISCSIPersistentVolumeSource: {needs: {chapAuth\w+: {secretRef: "*"}}}
ScaleIOVolumeSource|ScaleIOPersistentVolumeSource|StorageOSVolumeSource: {always: {volumeName: "*"}}
StorageOSPersistentVolumeSource:
  always: {volumeName: "*"}
  needs: {secretRef: {secretRef: {name: "*", namespace: "*"}}}
DownwardAPIVolumeFile: {oneOf: [fieldRef, resourceFieldRef]}
PodCertificateProjection: {always: {credentialBundlePath: "*"}}
ClusterTrustBundleProjection: {oneOf: [name, signerName], needs: {labelSelector: {signerName: "*"}}}
VolumeProjection: {oneOf: [configMap, secret, downwardAPI, serviceAccountToken, clusterTrustBundle, podCertificate]}
PersistentVolumeClaim: {always: {metadata: {name: "*"}, spec: "*"}}
PersistentVolumeClaimSpec:
  always: {accessModes: "*", resources: {requests: "*"}}
  exclusive: [[dataSource, dataSourceRef]]
TypedLocalObjectReference|TypedObjectReference:
  always: {apiGroup: "*"}
  needs:
    name=alpha: {kind: PersistentVolumeClaim, apiGroup: null}
    apiGroup=snapshot.*: {kind: VolumeSnapshot}
VolumeAttachmentSource:
  oneOf: [persistentVolumeName, inlineVolumeSpec]
  needs: {inlineVolumeSpec: {inlineVolumeSpec: {csi: "*"}}}

# Workloads
DeploymentStrategy|DaemonSetUpdateStrategy|StatefulSetUpdateStrategy:
  needs:
    type=(Recreate|OnDelete): {rollingUpdate: null}
    rollingUpdate=.*: {type: null}
    rollingUpdate\.\w+: {type: RollingUpdate}
RollingUpdateDaemonSet: {needs: {maxSurge: {maxUnavailable: 0}, maxUnavailable: {maxSurge: null}}}
ReplicationControllerSpec: {needs: {selector: {selector: {app: web, alpha: null, beta: null, gamma: null}}}}
DeploymentSpec|DaemonSetSpec|ReplicaSetSpec|StatefulSetSpec:
  needs:
    selector\.matchExpressions: {selector: &selector {matchExpressions: [{key: app, operator: In, values: [web]}]}}
JobSpec:
  needs:
    completionMode=Indexed: {completions: 3}
    backoffLimitPerIndex|successPolicy: {completionMode: Indexed, completions: 3}
    maxFailedIndexes: {completionMode: Indexed, completions: 3, backoffLimitPerIndex: "*"}
    podFailurePolicy: {podReplacementPolicy: null}
    .*containerName: {template: {spec: {containers: [{name: main, image: main}]}}}
    manualSelector=True|selector:
      {manualSelector: true, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}}
    selector\.matchExpressions: {selector: *selector}
PodFailurePolicyRule: {oneOf: [onExitCodes, onPodConditions]}
SuccessPolicyRule: {always: {succeededCount: "*"}}
PodDisruptionBudgetSpec: {exclusive: [[minAvailable, maxUnavailable]]}
CrossVersionObjectReference: {always: {apiVersion: "*"}}
MetricSpec:
  oneOf: [resource, pods, object, external, containerResource]
  needs:
    type=Resource: {resource: "*"}
    type=Pods: {pods: "*"}
    type=Object: {object: "*"}
    type=External: {external: "*"}
    type=ContainerResource: {containerResource: "*"}
    resource: {type: Resource}
    pods: {type: Pods}
    object: {type: Object}
    external: {type: External}
    containerResource: {type: ContainerResource}
MetricTarget:
  always: {averageValue: "*"}
ResourceMetricSource|ContainerResourceMetricSource:
  needs:
    target\.averageUtilization: {target: {type: Utilization, averageValue: null}}
ExternalMetricSource: {needs: {target\.value: {target: {type: Value, averageValue: null}}}}

# Networking
ServiceSpec:
  needs:
    type=ExternalName|externalName:
      {type: ExternalName, externalName: "*", clusterIP: null, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null}
    loadBalancer\w+|allocateLoadBalancerNodePorts: &balanced {type: LoadBalancer, clusterIP: null, clusterIPs: null}
    type=LoadBalancer: *balanced
    type=NodePort|externalTrafficPolicy|ports\.nodePort: {type: NodePort, clusterIP: null, clusterIPs: null}
    healthCheckNodePort: {<<: *balanced, externalTrafficPolicy: Local}
    externalTrafficPolicy=Local: *balanced
    clusterIPs: {clusterIP: None}
    sessionAffinityConfig: {sessionAffinity: ClientIP}
ServicePort|EndpointPort: *named
EndpointSubset: {always: {addresses: "*"}}
IngressBackend: {oneOf: [service, resource]}
IngressServiceBackend: {always: {port: "*"}}
ServiceBackendPort: {oneOf: [name, number]}
HTTPIngressPath: {always: {path: "*"}}
IngressClassParametersReference:
  needs: {namespace: {scope: Namespace}, scope=Namespace: {namespace: "*"}, scope=Cluster: {namespace: null}}
NetworkPolicyPeer:
  always: {podSelector: "*"}
  exclusive: [[ipBlock, podSelector], [ipBlock, namespaceSelector]]
NetworkPolicyPort: {needs: {endPort: {port: 80}}}

# Access and admission
PolicyRule:
  always: {apiGroups: "*", resources: "*"}
  needs: {nonResourceURLs: {apiGroups: null, resources: null, resourceNames: null}}
AggregationRule: {always: {clusterRoleSelectors: "*"}}
Subject:
  exclusive: [[user, group, serviceAccount]]
  needs:
    kind=User: {user: "*"}
    kind=Group: {group: "*"}
    kind=ServiceAccount: {serviceAccount: "*", namespace: "*", apiGroup: null}
    user|apiGroup: {kind: User}
    group: {kind: Group}
    serviceAccount: {kind: ServiceAccount}
PolicyRulesWithSubjects: {always: {resourceRules: "*"}}
ResourcePolicyRule: {always: {namespaces: "*"}}
LimitedPriorityLevelConfiguration: {always: {limitResponse: "*"}}
LimitResponse: {needs: {queuing: {type: Queue}, type=Queue: {queuing: "*"}, type=Reject: {queuing: null}}}
WebhookClientConfig: {oneOf: [url, service]}
RuleWithOperations|NamedRuleWithOperations: {always: {apiGroups: "*", apiVersions: "*", operations: "*", resources: "*"}}
ParamKind: {always: {apiVersion: "*", kind: "*"}}
ParamRef: {oneOf: [name, selector], always: {parameterNotFoundAction: "*"}}
Mutation:
  oneOf: [applyConfiguration, jsonPatch]
  needs:
    applyConfiguration: {patchType: ApplyConfiguration}
    jsonPatch: {patchType: JSONPatch}
    patchType=ApplyConfiguration: {applyConfiguration: "*"}
    patchType=JSONPatch: {jsonPatch: "*"}
ApplyConfiguration|JSONPatch: {always: {expression: "*"}}
LeaseSpec: {needs: {preferredHolder: {strategy: "*"}}}
Event:
  needs:
    eventTime: {reportingComponent: example.com/a, reportingInstance: "*", action: "*", reason: "*"}
    regarding\.namespace: {regarding: {namespace: event}}
NodeConfigSource: {always: {configMap: "*"}}

# Devices
DeviceClaim: {needs: {(config|constraints)\.requests: {requests: [{name: main, exactly: {deviceClassName: gpu}}]}}}
DeviceRequest: {oneOf: [exactly, firstAvailable]}
ExactDeviceRequest|DeviceSubRequest: {needs: {allocationMode=All: {count: null}}}
DeviceSelector: {always: {cel: "*"}}
DeviceClaimConfiguration|DeviceClassConfiguration: {always: {opaque: "*"}}
DeviceConstraint: {always: {matchAttribute: "*"}}
DeviceAttribute: {oneOf: [bool, int, string, version]}
ResourceSliceSpec: {exclusive: [[nodeName, nodeSelector, allNodes]], always: {nodeName: "*"}}

# Extensions
CustomResourceDefinitionVersion:
  always:
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {name: {type: string}}}}
  needs: {deprecationWarning: {deprecated: true}}
JSONSchemaProps: {needs: {properties: {properties: {alpha: {type: string}, beta: {type: integer}}}}}
ValidationRule: {needs: {optionalOldSelf: {rule: "!oldSelf.hasValue() || true"}}}
