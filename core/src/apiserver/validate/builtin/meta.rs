//! What every object has: a name, labels, annotations, owners and finalizers.
//! Label selectors are here too.

use super::*;

/// `TotalAnnotationSizeLimitB`
pub const MAX_ANNOTATION_BYTES: usize = 256 * 1024;

/// `ValidateObjectMeta`
pub fn object_meta(metadata: Field<'_>, name_format: &Format) {
    let generate_name = metadata.at("generateName").optional();
    if metadata.is_update() {
        name_prefix(generate_name, PATH_SEGMENT);
    } else {
        metadata.at("name").optional().is(name_format);
        name_prefix(generate_name, name_format);
    }
    metadata.at("labels").check(labels);
    metadata.at("annotations").check(annotations);
    metadata.at("ownerReferences").check(owner_references);
    metadata.at("finalizers").check(finalizers);
}

/// Checks a name that the server may add to, so that it may end in a dash: `maskTrailingDash`.
pub fn name_prefix(prefix: Field<'_>, format: &Format) {
    let mut kept = prefix.text().chars();
    if prefix.text().len() > 1 && kept.next_back() == Some('-') {
        kept.next_back();
        let masked: &str = prefix.arena().alloc_str(&format!("{}a", kept.as_str()));
        prefix.holding(masked).is(format);
    } else if !matches!(prefix.text(), "." | "..") {
        prefix.is(format);
    }
}

/// `ValidateLabels`
pub fn labels(labels: Field<'_>) {
    for label in labels.entries() {
        if label.changed() {
            label.as_parent().key_is(QUALIFIED_NAME).is(LABEL_VALUE);
        }
    }
}

/// `ValidateAnnotations`
pub fn annotations(annotations: Field<'_>) {
    for annotation in annotations.entries() {
        annotation.as_parent().key_is(QUALIFIED_NAME_IN_ANY_CASE);
    }
    if text_bytes(annotations.value()) > MAX_ANNOTATION_BYTES {
        annotations.refuse_with(
            "is larger than 256 KiB",
            "Move large values to a ConfigMap.",
        );
    }
}

/// The size of a map of strings, keys included.
pub fn text_bytes(map: Value<'_>) -> usize {
    map.entries()
        .iter()
        .map(|(key, value)| key.len() + value.text().len())
        .sum()
}

/// `ValidateOwnerReferences`
fn owner_references(owners: Field<'_>) {
    let mut controllers = 0;
    for owner in owners.items() {
        let owner = if owner.since(36) {
            *owner
        } else {
            owner.as_parent()
        };
        owner.require(&["kind", "name", "uid"]);
        let api_version = owner.at("apiVersion").required().is(API_VERSION);
        if api_version.text().ends_with('/') {
            api_version.refuse("has no version");
        }
        if api_version.text() == "v1" && owner.text_of("kind") == "Event" {
            owner.refuse("is an Event, which may not own anything");
        }
        controllers += usize::from(owner.at("controller").is_true());
    }
    if controllers > 1 {
        owners.refuse("may have only one controller");
    }
}

/// `ValidateFinalizers`
fn finalizers(finalizers: Field<'_>) {
    for finalizer in finalizers.items() {
        finalizer.as_parent().is(QUALIFIED_NAME);
    }
    if finalizers.contains("orphan") && finalizers.contains("foregroundDeletion") {
        finalizers.refuse("may not have both orphan and foregroundDeletion");
    }
}

/// `validateKubeFinalizerName`
pub fn finalizer_name(finalizer: Field<'_>) {
    let name = finalizer.text();
    if !name.contains('/') && !matches!(name, "kubernetes" | "orphan" | "foregroundDeletion") {
        finalizer.refuse_with("has no domain", "Write it like example.com/cleanup.");
    }
}

/// `ValidateLabelSelector`
pub fn label_selector(selector: Field<'_>) {
    selector.at("matchLabels").check(labels);
    for requirement in selector.at("matchExpressions").items() {
        requirement.at("key").is(QUALIFIED_NAME);
        requirement
            .at("operator")
            .one_of(&["In", "NotIn", "Exists", "DoesNotExist"]);
        values_fit_operator(*requirement);
        requirement.at("values").each_is(LABEL_VALUE);
    }
}

/// The part that the requirements of label, node and scope selectors share.
pub fn values_fit_operator(requirement: Field<'_>) {
    let values = requirement.at("values");
    match requirement.text_of("operator") {
        "In" | "NotIn" => _ = values.required(),
        "Exists" | "DoesNotExist" => values.optional().forbidden("with this operator"),
        _ => {}
    }
}
