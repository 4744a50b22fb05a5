//! Pods and pod templates, from `pkg/apis/core/validation`.

use super::container::{self, PodContext};
use super::*;

/// `ValidatePodCreate`, and `validatePodMetadataAndSpec` for an update.
pub fn pod(pod: Field<'_>) {
    let spec = pod.at("spec");
    let annotations = pod.at("metadata").at("annotations");
    pod_annotations(annotations, spec);
    pod_spec(spec, Value::Null);
    for container in all_containers(spec) {
        let image = container.at("image");
        if image.text().trim() != image.text() {
            image.refuse("may not start or end with white space");
        }
    }
    if !pod.is_update() {
        security::profiles_match_annotations(spec, annotations);
        spec.at("ephemeralContainers").forbidden("on a new pod");
        if spec.has("schedulingGates") {
            spec.at("nodeName")
                .forbidden("while there are schedulingGates");
        }
    }
}

/// `ValidatePodTemplateSpec`
pub fn template(template: Field<'_>) {
    template_with_claims(template, Value::Null);
}

/// The same for a StatefulSet, whose list of `volumeClaimTemplates` are volumes too.
pub fn template_with_claims<'a>(template: Field<'a>, claim_templates: Value<'a>) {
    let spec = template.at("spec");
    let annotations = template_metadata(template);
    pod_spec(spec, claim_templates);
    security::profiles_match_annotations(spec, annotations);
    spec.at("ephemeralContainers").forbidden("in a template");
}

/// Checks a template's labels and annotations, and returns the annotations.
pub fn template_metadata(template: Field<'_>) -> Field<'_> {
    let metadata = template.at("metadata").as_parent();
    let annotations = metadata.at("annotations");
    metadata.at("labels").check(meta::labels);
    annotations.check(meta::annotations);
    pod_annotations(annotations, template.at("spec"));
    annotations
}

pub fn all_containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let (init, regular) = (
        spec.at("initContainers").items(),
        spec.at("containers").items(),
    );
    init.iter().chain(regular).copied()
}

/// `ValidatePodSpecificAnnotations`
fn pod_annotations<'a>(annotations: Field<'a>, spec: Field<'a>) {
    for annotation in annotations.entries() {
        let text = annotation.text();
        match annotation.name() {
            "kubernetes.io/config.mirror" if !spec.has("nodeName") => {
                annotation.forbidden("without spec.nodeName");
            }
            "controller.kubernetes.io/pod-deletion-cost" => {
                let is_padded = text.starts_with('+') || (text.starts_with('0') && text != "0");
                if is_padded || text.parse::<i32>().is_err() {
                    annotation.refuse("must be a whole number of 32 bits");
                }
            }
            _ => security::profile_annotation(*annotation, spec),
        }
    }
}

/// `ValidatePodSpec`
fn pod_spec<'a>(spec: Field<'a>, claim_templates: Value<'a>) {
    volumes::pod_volumes(spec.at("volumes"), claim_templates);
    spec.at("resourceClaims").check(resource_claims);
    container::containers(&PodContext::new(spec, claim_templates));
    resources::pod_resources(spec);
    spec.at("overhead")
        .spelt("overhead.limits")
        .check(resources::resource_list);

    spec.at("restartPolicy").one_of(POD_SPEC_RESTART_POLICY);
    spec.at("preemptionPolicy")
        .one_of(POD_SPEC_PREEMPTION_POLICY);
    spec.at("activeDeadlineSeconds").between(1, MAX_INT32);
    for name in [
        "serviceAccountName",
        "nodeName",
        "priorityClassName",
        "runtimeClassName",
    ] {
        spec.at(name).is(DNS_SUBDOMAIN);
    }
    spec.at("readinessGates")
        .each(|gate| _ = gate.at("conditionType").is(QUALIFIED_NAME));
    // A StatefulSet's controller sets these two itself.
    if claim_templates.is_null() {
        spec.at("hostname").is(DNS_LABEL);
        spec.at("subdomain").is(DNS_LABEL);
    }
    names_and_dns(spec);
    scheduling::pod_scheduling(spec);
    security::pod_security(spec);
}

/// `validatePodResourceClaims`
fn resource_claims(claims: Field<'_>) {
    const SOURCES: &[&str] = &["resourceClaimName", "resourceClaimTemplateName"];
    for claim in claims.unique_by("name").items() {
        claim.at("name").required().is(DNS_LABEL);
        // Before 1.31 the two names lay in a field `source`.
        let source = if claim.has("source") {
            claim.at("source")
        } else {
            *claim
        };
        source.exactly_one_of(SOURCES);
        for name in SOURCES {
            source.at(name).is(DNS_SUBDOMAIN);
        }
    }
}

/// `validatePodDNSConfig`, `ValidateHostAliases` and `validateHostnameOverride`.
fn names_and_dns(spec: Field<'_>) {
    let hostname_override = spec.at("hostnameOverride").max_bytes(64).is(DNS_SUBDOMAIN);
    if hostname_override.exists() {
        for name in ["setHostnameAsFQDN", "hostNetwork"] {
            if spec.at(name).is_true() {
                hostname_override.forbidden(&format!("with {name}"));
            }
        }
    }
    spec.at("hostAliases").each(|alias| {
        ip(alias.at("ip").must_exist());
        alias.at("hostnames").each_is(DNS_SUBDOMAIN);
    });

    let config = spec.at("dnsConfig");
    if spec.at("dnsPolicy").one_of(POD_SPEC_DNS_POLICY).text() == "None" {
        config.must_exist().require(&["nameservers"]);
    }
    config.check(dns_config);
}

fn dns_config(config: Field<'_>) {
    config.at("nameservers").max_items(3).each(ip);
    let searches = config.at("searches").max_items(32);
    let is_strict = config.gate_is_off(Gate::RelaxedDNSSearchValidation);
    let mut bytes = 0;
    for search in searches.items() {
        let text = search.text();
        let domain = search.holding(text.strip_suffix('.').unwrap_or(text));
        if is_strict {
            domain.is(DNS_SUBDOMAIN);
        } else if text != "." {
            domain.is(SEARCH_DOMAIN);
        }
        bytes += text.len() + 1;
    }
    if bytes > 2048 + 1 {
        searches.refuse("is longer than 2048 bytes in all");
    }
    config
        .at("options")
        .each(|option| _ = option.at("name").as_parent().required());
}
