//! CustomResourceDefinitions, from apiextensions-apiserver's `pkg/apis/apiextensions/validation`.

use super::*;

/// `ValidateCustomResourceDefinition`
pub fn definition(definition: Field<'_>) {
    let (metadata, spec) = (definition.at("metadata"), definition.at("spec"));
    let group = spec.at("group").required().is(DNS_SUBDOMAIN);
    if group.exists() && !group.text().contains('.') {
        group.refuse("must have at least one dot");
    }
    let name = metadata.at("name");
    if name.text() != format!("{}.{}", spec.at("names").text_of("plural"), group.text()) {
        name.refuse("must be spec.names.plural, a dot and spec.group");
    }
    api_approval(metadata.at("annotations"), group.text());
    spec.at("scope").one_of(&["Cluster", "Namespaced"]);
    spec.at("names").check(names);
    spec.at("conversion").check(conversion);
    if spec.at("preserveUnknownFields").is_true() {
        let help = "Use x-kubernetes-preserve-unknown-fields in each version's schema.";
        spec.at("preserveUnknownFields")
            .refuse_with("may not be true", help);
    }

    let versions = spec.at("versions");
    if versions
        .items()
        .iter()
        .filter(|version| version.at("storage").is_true())
        .count()
        != 1
    {
        versions.refuse("must have exactly one version for storage");
    }
    if !versions.repeats(&["name"]).is_empty() {
        versions.refuse("has two versions with one name");
    }
    let all = versions.value().items();
    let mut shared = vec![
        "schema",
        "subresources",
        "additionalPrinterColumns",
        "selectableFields",
    ];
    shared.retain(|name| {
        all.iter()
            .zip(all.iter().skip(1))
            .all(|(one, next)| one.field(name) == next.field(name))
    });
    for version in versions.items() {
        if version.changed() {
            self::version(*version, &shared);
        }
    }
}

/// `validateAPIApproval`
fn api_approval(annotations: Field<'_>, group: &str) {
    let dotted = format!(".{group}");
    if dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io") {
        let approval = annotations.key("api-approved.kubernetes.io");
        if !approval.text().starts_with("unapproved") && !approval.text().contains("://") {
            approval
                .refuse("must be a URL, or start with \"unapproved\", in a group of Kubernetes");
        }
    }
}

/// `ValidateCustomResourceDefinitionNames`
fn names(names: Field<'_>) {
    names.at("plural").required().is(DNS_1035_LABEL);
    names.at("singular").is(DNS_1035_LABEL);
    names.at("shortNames").each_is(DNS_1035_LABEL);
    names.at("categories").each_is(DNS_1035_LABEL);
    let kind = names.at("kind").required().is(KIND);
    let list_kind = names.at("listKind").is(KIND);
    if kind.exists() && list_kind.value() == kind.value() {
        list_kind.refuse("may not be the same as kind");
    }
}

/// `validateCustomResourceConversion`
fn conversion(conversion: Field<'_>) {
    let webhook = conversion.at("webhook").as_parent();
    let config = webhook.at("clientConfig").spelt("webhookClientConfig");
    let versions = webhook.at("conversionReviewVersions");
    if conversion
        .at("strategy")
        .one_of(&["None", "Webhook"])
        .text()
        == "Webhook"
    {
        admission::client_config(config.must_exist());
        admission::review_versions(versions);
    } else {
        config.forbidden("unless the strategy is Webhook");
        versions
            .optional()
            .forbidden("unless the strategy is Webhook");
    }
}

/// `validateCustomResourceDefinitionVersion`
fn version<'a>(version: Field<'a>, shared: &[&str]) {
    // What all versions share the server moves up into the spec, and names there.
    let part = |name: &'a str, when_shared: &'a str| {
        let own = version.at(name);
        if shared.contains(&name) && own.exists() {
            own.spelt_from_root(when_shared)
        } else {
            own
        }
    };
    version.at("name").is(DNS_1035_LABEL);
    let warning = version.at("deprecationWarning");
    if version.at("deprecated").is_true() {
        warning.check(|it| admission::one_line(it.max_bytes(256)));
    } else {
        warning.forbidden("unless the version is deprecated");
    }

    version.at("schema").at("openAPIV3Schema").must_exist();
    let schema = part("schema", "spec.validation").at("openAPIV3Schema");
    schema.check(structural::root);
    let subresources = part("subresources", "spec.subresources");
    if subresources.has("status") {
        structural::root_with_status(schema);
    }
    subresources.at("scale").check(scale);
    part("additionalPrinterColumns", "spec.additionalPrinterColumns").each(column);
    selectable_fields(
        part("selectableFields", "spec.selectableFields"),
        schema.value(),
    );
}

/// `ValidateCustomResourceDefinitionSubresources`
fn scale(scale: Field<'_>) {
    let must_lie_under = |path: Field<'_>, parents: &[&str]| {
        if path.exists() && !parents.iter().any(|parent| path.text().starts_with(parent)) {
            path.refuse(&format!("must start with {}", either(parents)));
        }
    };
    must_lie_under(scale.at("specReplicasPath").required(), &[".spec."]);
    must_lie_under(scale.at("statusReplicasPath").required(), &[".status."]);
    must_lie_under(
        scale.at("labelSelectorPath").optional(),
        &[".spec.", ".status."],
    );
}

/// `ValidateCustomResourceColumnDefinition`
fn column(column: Field<'_>) {
    const FORMATS: &[&str] = &[
        "int32",
        "int64",
        "float",
        "double",
        "byte",
        "date",
        "date-time",
        "password",
    ];
    column.at("name").required();
    column
        .at("type")
        .one_of(&["integer", "number", "string", "boolean", "date"]);
    column.at("format").one_of(FORMATS);
    if !column.text_of("jsonPath").starts_with('.') {
        column
            .at("jsonPath")
            .spelt("JSONPath")
            .refuse("must start with a dot");
    }
}

/// `ValidateCustomResourceSelectableFields`
fn selectable_fields<'a>(fields: Field<'a>, schema: Value<'a>) {
    for field in fields.max_items(8).unique_by("jsonPath").items() {
        let path = field.at("jsonPath");
        let selected = structural::schema_at(schema, path.text()).field("type");
        if !matches!(selected.text(), "string" | "integer" | "boolean")
            || path.text().starts_with(".metadata.")
        {
            path.refuse("must lead to a string, an integer or a boolean outside metadata");
        }
    }
}
