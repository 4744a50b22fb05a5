apiVersion: v1
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-31T02:09:24Z"
    labels:
      kubernetes.io/metadata.name: default
    name: default
    resourceVersion: "24"
    uid: a27938d2-d8a8-4217-b7ae-80098a60b765
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-31T02:09:24Z"
    labels:
      kubernetes.io/metadata.name: kube-node-lease
    name: kube-node-lease
    resourceVersion: "35"
    uid: 5bce9485-7ca9-41d7-adbf-8260c0798bbc
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-31T02:09:24Z"
    labels:
      kubernetes.io/metadata.name: kube-public
    name: kube-public
    resourceVersion: "15"
    uid: d66a76b1-61b4-4826-8411-38667a3b30a6
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-31T02:09:24Z"
    labels:
      kubernetes.io/metadata.name: kube-system
    name: kube-system
    resourceVersion: "10"
    uid: b420d86a-585f-4201-af7d-a32b126db233
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-31T02:09:45Z"
    labels:
      kubernetes.io/metadata.name: shop
      pod-security.kubernetes.io/enforce: baseline
    name: shop
    resourceVersion: "190"
    uid: 413014f9-ab2c-4421-be6b-a476a2c6313a
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
kind: NamespaceList
metadata:
  selfLink: /api/v1/namespaces
---
apiVersion: apiextensions.k8s.io/v1
items: []
kind: CustomResourceDefinitionList
metadata:
  selfLink: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
---
apiVersion: admissionregistration.k8s.io/v1
items: []
kind: MutatingWebhookConfigurationList
metadata:
  selfLink: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
---
apiVersion: admissionregistration.k8s.io/v1
items: []
kind: ValidatingWebhookConfigurationList
metadata:
  selfLink: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
---
apiVersion: admissionregistration.k8s.io/v1
items:
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata:
    creationTimestamp: "2026-12-31T02:09:45Z"
    generation: 1
    name: pinned-images
    resourceVersion: "192"
    uid: bd818b8a-c26b-42ae-8ce6-c7a2798a1ef1
  spec:
    failurePolicy: Fail
    matchConstraints:
      matchPolicy: Equivalent
      namespaceSelector: {}
      objectSelector: {}
      resourceRules:
      - apiGroups:
        - apps
        apiVersions:
        - v1
        operations:
        - CREATE
        - UPDATE
        resources:
        - deployments
        scope: "*"
    validations:
    - expression: object.spec.template.spec.containers.all(c, !c.image.endsWith(':latest'))
      message: pin each image to a version
  status: {}
kind: ValidatingAdmissionPolicyList
metadata:
  selfLink: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
---
apiVersion: admissionregistration.k8s.io/v1
items:
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata:
    creationTimestamp: "2026-12-31T02:09:46Z"
    generation: 1
    name: pinned-images
    resourceVersion: "193"
    uid: 7642c984-ef5a-4d18-b9c2-837d87c7cecc
  spec:
    policyName: pinned-images
    validationActions:
    - Deny
kind: ValidatingAdmissionPolicyBindingList
metadata:
  selfLink: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
---
apiVersion: admissionregistration.k8s.io/v1
items: []
kind: MutatingAdmissionPolicyList
metadata:
  selfLink: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies
---
apiVersion: admissionregistration.k8s.io/v1
items: []
kind: MutatingAdmissionPolicyBindingList
metadata:
  selfLink: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings
---
apiVersion: v1
items: []
kind: LimitRangeList
metadata:
  selfLink: /api/v1/namespaces/shop/limitranges
---
apiVersion: v1
items: []
kind: ResourceQuotaList
metadata:
  selfLink: /api/v1/namespaces/shop/resourcequotas
---
apiVersion: v1
items:
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-31T02:09:45Z"
    name: default
    namespace: shop
    resourceVersion: "191"
    uid: 697ec80c-717f-41a9-9e31-e28abc82cb29
kind: ServiceAccountList
metadata:
  selfLink: /api/v1/namespaces/shop/serviceaccounts
---
apiVersion: scheduling.k8s.io/v1
items:
- apiVersion: scheduling.k8s.io/v1
  description: Used for system critical pods that must run in the cluster, but can be moved to another node if necessary.
  kind: PriorityClass
  metadata:
    creationTimestamp: "2026-12-31T02:09:24Z"
    generation: 1
    name: system-cluster-critical
    resourceVersion: "34"
    uid: 4a665907-6bd1-4420-80b7-ba659a906a74
  preemptionPolicy: PreemptLowerPriority
  value: 2000000000
- apiVersion: scheduling.k8s.io/v1
  description: Used for system critical pods that must not be moved from their current node.
  kind: PriorityClass
  metadata:
    creationTimestamp: "2026-12-31T02:09:24Z"
    generation: 1
    name: system-node-critical
    resourceVersion: "11"
    uid: 3f5f34eb-6ada-4e5b-88a1-7cf1d0342137
  preemptionPolicy: PreemptLowerPriority
  value: 2000001000
kind: PriorityClassList
metadata:
  selfLink: /apis/scheduling.k8s.io/v1/priorityclasses
---
apiVersion: networking.k8s.io/v1
items: []
kind: IngressClassList
metadata:
  selfLink: /apis/networking.k8s.io/v1/ingressclasses
---
apiVersion: node.k8s.io/v1
items: []
kind: RuntimeClassList
metadata:
  selfLink: /apis/node.k8s.io/v1/runtimeclasses
---
apiVersion: storage.k8s.io/v1
items: []
kind: StorageClassList
metadata:
  selfLink: /apis/storage.k8s.io/v1/storageclasses
---
apiVersion: v1
items: []
kind: ConfigMapList
metadata:
  selfLink: /api/v1/namespaces/shop/configmaps
---
apiVersion: v1
items: []
kind: SecretList
metadata:
  selfLink: /api/v1/namespaces/shop/secrets
---
apiVersion: v1
items: []
kind: PersistentVolumeClaimList
metadata:
  selfLink: /api/v1/namespaces/shop/persistentvolumeclaims
---
apiVersion: v1
items: []
kind: ServiceList
metadata:
  selfLink: /api/v1/namespaces/shop/services
---
apiVersion: networking.k8s.io/v1
items: []
kind: IngressList
metadata:
  selfLink: /apis/networking.k8s.io/v1/namespaces/shop/ingresses
---
apiVersion: networking.k8s.io/v1
items: []
kind: NetworkPolicyList
metadata:
  selfLink: /apis/networking.k8s.io/v1/namespaces/shop/networkpolicies
---
apiVersion: apps/v1
items: []
kind: DeploymentList
metadata:
  selfLink: /apis/apps/v1/namespaces/shop/deployments
---
apiVersion: apps/v1
items: []
kind: StatefulSetList
metadata:
  selfLink: /apis/apps/v1/namespaces/shop/statefulsets
---
apiVersion: apps/v1
items: []
kind: DaemonSetList
metadata:
  selfLink: /apis/apps/v1/namespaces/shop/daemonsets
---
apiVersion: apps/v1
items: []
kind: ReplicaSetList
metadata:
  selfLink: /apis/apps/v1/namespaces/shop/replicasets
---
apiVersion: batch/v1
items: []
kind: JobList
metadata:
  selfLink: /apis/batch/v1/namespaces/shop/jobs
---
apiVersion: batch/v1
items: []
kind: CronJobList
metadata:
  selfLink: /apis/batch/v1/namespaces/shop/cronjobs
---
apiVersion: v1
items: []
kind: ReplicationControllerList
metadata:
  selfLink: /api/v1/namespaces/shop/replicationcontrollers
---
apiVersion: v1
items: []
kind: PodList
metadata:
  selfLink: /api/v1/namespaces/shop/pods
