//! The smaller kinds that describe a cluster.

use super::*;

/// `ValidateNamespace`
pub fn namespace(namespace: Field<'_>) {
    for finalizer in namespace.at("spec").at("finalizers").items() {
        meta::finalizer_name(finalizer.as_parent().is(QUALIFIED_NAME));
    }
}

/// `ValidateNode` and `validateNodeTaints`.
pub fn node(node: Field<'_>) {
    let spec = node.at("spec");
    let taints = spec.at("taints").spelt_from_root("metadata.taints");
    taints.unique_items_by(&["key", "effect"]).each(|taint| {
        taint.at("key").is(QUALIFIED_NAME);
        taint.at("value").is(LABEL_VALUE);
        taint.at("effect").one_of(TAINT_EFFECT);
    });
    spec.at("podCIDRs").each(cidr);
    networking::one_range_for_each_family(spec.at("podCIDRs"));
}

/// `ValidateRuntimeClass`
pub fn runtime_class(class: Field<'_>) {
    class.at("handler").is(DNS_LABEL);
    let fixed = class.at("overhead").at("podFixed");
    resources::resource_list(fixed.spelt("limits"));
    let scheduling = class.at("scheduling");
    scheduling.at("nodeSelector").check(meta::labels);
    let tolerations = scheduling.at("tolerations");
    let spelt = if class.before(37) {
        "tolerations.tolerations"
    } else {
        "tolerations"
    };
    tolerations.spelt(spelt).each(scheduling::toleration);
    tolerations.unique_items_by(&["key", "operator", "value", "effect"]);
}

/// `ValidatePriorityClass`
pub fn priority_class(class: Field<'_>) {
    let name = class.at("metadata").at("name");
    match name.text() {
        "system-cluster-critical" | "system-node-critical" => {}
        text if text.starts_with("system-") => name.refuse("may not start with system-"),
        _ => _ = class.at("value").between(i32::MIN.into(), 1_000_000_000),
    }
    class
        .at("preemptionPolicy")
        .one_of(PRIORITY_CLASS_PREEMPTION_POLICY);
}

/// `ValidateLeaseSpec`
pub fn lease(lease: Field<'_>) {
    let spec = lease.at("spec");
    spec.at("leaseDurationSeconds").at_least(1);
    spec.at("leaseTransitions").at_least(0);
    let strategy = spec.at("strategy");
    if strategy.text().contains('/') {
        strategy.is(QUALIFIED_NAME);
    } else {
        strategy.one_of(&["OldestEmulationVersion"]);
    }
    if strategy.is_empty() {
        spec.at("preferredHolder")
            .optional()
            .forbidden("without a strategy");
    }
}

/// `ValidateAPIService`
pub fn api_service(service: Field<'_>) {
    let spec = service.at("spec");
    let name = service.at("metadata").at("name");
    if name.text().split_once('.') != Some((spec.text_of("version"), spec.text_of("group"))) {
        name.refuse("must be spec.version, a dot and spec.group");
    }
    if spec.text_of("version") != "v1" {
        spec.at("group").required();
    }
    spec.at("group").is(DNS_SUBDOMAIN);
    spec.at("version").required().is(DNS_1035_LABEL);
    spec.at("groupPriorityMinimum").between(1, 20_000);
    spec.at("versionPriority").between(1, 1000);
    let backend = spec.at("service");
    backend.require(&["namespace", "name"]);
    port_number(backend.at("port"));
    if !backend.exists() {
        spec.forbid(&["caBundle", "insecureSkipTLSVerify"], "without a service");
    } else if spec.has("caBundle") {
        spec.at("insecureSkipTLSVerify")
            .forbidden("beside caBundle");
    }
}

/// `legacyValidateEvent`
pub fn core_event(event: Field<'_>) {
    let involved = event.at("involvedObject").at("namespace");
    if event.has("eventTime") {
        timed_event(event, involved, ["reportingComponent", "message"]);
    } else if let Some(own) = event.at("metadata").at("namespace").value().as_str()
        && involved.text() != own
        && (involved.exists() || own != "default")
    {
        involved.refuse("differs from the Event's namespace");
    }
}

/// `ValidateEventCreate`, for events.k8s.io.
pub fn event(event: Field<'_>) {
    let regarding = event
        .at("regarding")
        .spelt("involvedObject")
        .at("namespace");
    if event.has("eventTime") {
        timed_event(event, regarding, ["reportingController", "note"]);
    }
    event.at("series").check(|series| {
        series.at("count").at_least(2);
        series.at("lastObservedTime").must_exist();
    });
    if !event.is_update() {
        event.at("eventTime").must_exist();
        event.at("type").required().one_of(&["Normal", "Warning"]);
        for (name, spelt) in [
            ("deprecatedCount", "count"),
            ("deprecatedFirstTimestamp", "firstTimestamp"),
            ("deprecatedLastTimestamp", "lastTimestamp"),
            ("deprecatedSource", "source"),
        ] {
            event
                .at(name)
                .spelt(spelt)
                .optional()
                .forbidden("on a new Event");
        }
    }
}

/// The two API versions have their own names for the fields `controller` and `message`.
fn timed_event<'a>(event: Field<'a>, involved: Field<'a>, [controller, message]: [&'a str; 2]) {
    let own = event.at("metadata").text_of("namespace");
    if !involved.exists() && !matches!(own, "" | "default" | "kube-system") {
        involved.refuse("is required outside the namespaces default and kube-system");
    }
    event.at(controller).required().is(QUALIFIED_NAME);
    for name in ["reportingInstance", "action", "reason"] {
        event.at(name).required().max_bytes(128);
    }
    event.at(message).spelt("message").max_bytes(1024);
}

/// `ValidateStorageVersionMigration`
pub fn migration(migration: Field<'_>) {
    let resource = migration.at("spec").at("resource");
    resource.at("resource").required().is(DNS_1035_LABEL);
    resource.at("group").optional().is(DNS_SUBDOMAIN);
}
