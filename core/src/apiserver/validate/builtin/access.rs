//! Roles and bindings from `pkg/apis/rbac/validation`, and requests for certificates.

use super::*;
use crate::model::bytes::decode_bytes;

const RBAC: &str = "rbac.authorization.k8s.io";

/// `ValidateRole`
pub fn role(role: Field<'_>) {
    role.at("rules").each(|rule| {
        policy_rule(rule);
        rule.at("nonResourceURLs")
            .forbidden("outside a ClusterRole");
    });
}

/// `ValidateClusterRole`
pub fn cluster_role(role: Field<'_>) {
    role.at("rules").each(policy_rule);
    role.at("aggregationRule").check(|rule| {
        rule.at("clusterRoleSelectors")
            .required()
            .each(meta::label_selector)
    });
}

/// `ValidatePolicyRule`
fn policy_rule(rule: Field<'_>) {
    rule.at("verbs").required();
    if !rule.has("nonResourceURLs") {
        rule.require(&["apiGroups", "resources"]);
    } else if rule.count_of(&["apiGroups", "resources", "resourceNames"]) > 0 {
        rule.at("nonResourceURLs")
            .forbidden("in a rule for resources");
    }
}

/// `ValidateRoleBinding`
pub fn role_binding(binding: Field<'_>) {
    role_reference(binding.at("roleRef"), &["Role", "ClusterRole"]);
    binding.at("subjects").each(subject);
}

/// `ValidateClusterRoleBinding`
pub fn cluster_role_binding(binding: Field<'_>) {
    role_reference(binding.at("roleRef"), &["ClusterRole"]);
    binding.at("subjects").each(|bound| {
        subject(bound);
        if bound.text_of("kind") == "ServiceAccount" {
            bound.at("namespace").required();
        }
    });
}

fn role_reference(reference: Field<'_>, kinds: &[&str]) {
    reference.at("apiGroup").one_of(&[RBAC]);
    reference.at("kind").one_of(kinds);
    reference.at("name").required().is(PATH_SEGMENT);
}

/// `ValidateRoleBindingSubject`
fn subject(subject: Field<'_>) {
    let name = subject.at("name").required();
    match subject
        .at("kind")
        .one_of(&["ServiceAccount", "User", "Group"])
        .text()
    {
        "ServiceAccount" => {
            name.is(DNS_SUBDOMAIN);
            subject.at("apiGroup").forbidden("for a ServiceAccount");
        }
        _ => _ = subject.at("apiGroup").one_of(&[RBAC]),
    }
}

/// `validateCertificateSigningRequest`. What the request's PEM block holds is not looked into.
pub fn signing_request(request: Field<'_>) {
    let spec = request.at("spec");
    let pem = decode_bytes(spec.text_of("request"));
    if pem.is_some_and(|it| {
        !String::from_utf8_lossy(&it).contains("-----BEGIN CERTIFICATE REQUEST-----")
    }) {
        spec.at("request")
            .refuse("must hold a CERTIFICATE REQUEST in PEM");
    }
    let signer = spec.at("signerName").required().is(SIGNER_NAME);
    if signer.text() == "kubernetes.io/legacy-unknown" {
        signer.refuse("names the legacy signer, which this API version does not allow");
    }
    spec.at("usages")
        .required()
        .each_one_of(CERTIFICATE_SIGNING_REQUEST_SPEC_USAGES)
        .unique();
    spec.at("expirationSeconds").at_least(600);
}

/// `ValidateClusterTrustBundle`. The certificates themselves are not looked into.
pub fn trust_bundle(bundle: Field<'_>) {
    let spec = bundle.at("spec");
    let signer = spec.at("signerName").is(SIGNER_NAME);
    let prefix = if signer.exists() {
        signer.text().replace('/', ":") + ":"
    } else {
        String::new()
    };
    let name = bundle.at("metadata").at("name");
    match name.text().strip_prefix(&prefix) {
        Some(rest) => _ = name.holding(rest).is(DNS_SUBDOMAIN),
        None => name.refuse("must start with the signer's name, with : for its / and after it"),
    }
    if !spec
        .text_of("trustBundle")
        .contains("-----BEGIN CERTIFICATE-----")
    {
        spec.at("trustBundle")
            .refuse("must hold a CERTIFICATE in PEM");
    }
}

/// `ValidatePodCertificateRequestCreate`, but for the key and the proof of its possession.
pub fn pod_certificate_request(request: Field<'_>) {
    let spec = request.at("spec");
    spec.at("signerName").required().is(SIGNER_NAME);
    for name in ["podName", "serviceAccountName", "nodeName"] {
        spec.at(name).required().is(DNS_SUBDOMAIN);
    }
    for name in ["podUID", "serviceAccountUID", "nodeUID"] {
        spec.at(name).required().max_bytes(128);
    }
    spec.at("maxExpirationSeconds")
        .between(3600, 91 * 24 * 3600);
}
