# What a kind's smallest valid manifest has beyond the schema's required fields. See Generator.overlay.
Deployment: &workload
  spec:
    selector: {matchLabels: {app: web}}
    template: &template
      metadata: {labels: {app: web}}
      spec: &pod {containers: "*"}
DaemonSet: *workload
ReplicaSet: *workload
StatefulSet: *workload
ReplicationController: {spec: {template: *template}}
Pod: {metadata: {labels: {app: web, release: one}}, spec: *pod}
PodTemplate: {template: *template}
Job: &job {spec: {template: {spec: {restartPolicy: Never}}}}
CronJob: {spec: {jobTemplate: *job}}
Service: {spec: {ports: "*"}}
PersistentVolumeClaim: {spec: "*"}
PersistentVolume: {spec: {capacity: {storage: 1Gi}}}
HorizontalPodAutoscaler: {spec: "*"}
Ingress: {spec: {defaultBackend: "*"}}
IngressClass: {spec: {controller: "*"}}
IPAddress: {metadata: {name: "2001:db8::1:$number"}, spec: "*"}
ServiceCIDR: {spec: {cidrs: ["2001:db8:$number::/112"]}}
ControllerRevision: {data: "*"}
FlowSchema: {spec: "*"}
PriorityLevelConfiguration: {spec: {limited: "*"}}
ValidatingAdmissionPolicy: {spec: {validations: "*", matchConstraints: {resourceRules: "*"}}}
ValidatingAdmissionPolicyBinding: {spec: {policyName: "*", validationActions: "*"}}
MutatingAdmissionPolicy: {spec: {mutations: "*", reinvocationPolicy: "*", matchConstraints: {resourceRules: "*"}}}
MutatingAdmissionPolicyBinding: {spec: {policyName: "*"}}
ClusterTrustBundle: {spec: "*"}
StorageVersionMigration: {spec: {resource: {resource: "*"}}}
VolumeAttributesClass: {parameters: "*"}
CertificateSigningRequest: {spec: {usages: "*"}}
v1/Event: {involvedObject: {namespace: event}}
events.k8s.io/v1/Event:
  type: Normal
  reason: "*"
  action: "*"
  reportingController: "*"
  reportingInstance: "*"
  regarding: {namespace: event}
APIService:
  metadata: {name: v1.$name.example.com}
  spec: {group: $name.example.com, version: v1}
CustomResourceDefinition:
  metadata: {name: things.$name.example.com}
  spec:
    group: $name.example.com
    names: {plural: things, kind: Thing}
