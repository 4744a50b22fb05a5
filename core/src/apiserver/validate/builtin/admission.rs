//! Webhooks and admission policies, from `pkg/apis/admissionregistration/validation`.

use super::expressions::of_admission as expression;
use super::*;

/// `validateValidatingWebhookConfiguration` and `validateMutatingWebhookConfiguration`.
pub fn webhook_configuration(configuration: Field<'_>) {
    configuration
        .at("webhooks")
        .unique_by("name")
        .each(|webhook| {
            webhook.at("name").required().is(FULLY_QUALIFIED_NAME);
            webhook.at("rules").each(rule);
            matching(webhook);
            webhook
                .at("failurePolicy")
                .one_of(VALIDATING_WEBHOOK_FAILURE_POLICY);
            webhook
                .at("sideEffects")
                .must_exist()
                .one_of(&["None", "NoneOnDryRun"]);
            webhook
                .at("reinvocationPolicy")
                .one_of(MUTATING_WEBHOOK_REINVOCATION_POLICY);
            webhook.at("timeoutSeconds").between(1, 30);
            webhook.at("matchConditions").check(match_conditions);
            client_config(webhook.at("clientConfig"));
            review_versions(webhook.at("admissionReviewVersions"));
        });
}

/// `validateAdmissionReviewVersions`, and its twin for conversion webhooks.
pub fn review_versions(versions: Field<'_>) {
    versions.unique().each_is(DNS_1035_LABEL);
    if !versions.contains("v1") && !versions.contains("v1beta1") {
        versions.refuse("must have v1 or v1beta1");
    }
}

/// `ValidateWebhookURL` and `ValidateWebhookService`.
pub fn client_config(config: Field<'_>) {
    config.exactly_one_of(&["url", "service"]);
    config.at("url").is(WEBHOOK_URL);
    config.at("service").check(|service| {
        // The server's causes have these two the wrong way round.
        service.at("name").spelt("namespace").required();
        service.at("namespace").spelt("name").required();
        port_number(service.at("port"));
        service.at("path").is(WEBHOOK_PATH);
    });
}

static WEBHOOK_URL: &Format = &Format {
    name: "a webhook's URL",
    help: "Write it like https://example.com/path, with no user, query or fragment.",
    accepts: |url| {
        let Some((scheme, rest)) = url.split_once("://") else {
            return false;
        };
        let host = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        let has_extras = rest.trim_end_matches(['?', '#']).contains(['?', '#']);
        scheme.eq_ignore_ascii_case("https")
            && !host.is_empty()
            && !host.contains(['@', ' '])
            && !has_extras
    },
};

static WEBHOOK_PATH: &Format = &Format {
    name: "a webhook's path",
    help: "Start it with a slash, and use lower-case letters, digits, dashes and dots.",
    accepts: |path| match path.strip_prefix('/') {
        Some("") => true,
        Some(steps) => steps
            .strip_suffix('/')
            .unwrap_or(steps)
            .split('/')
            .all(is_dns_subdomain),
        None => path.is_empty(),
    },
};

/// The fields that a webhook and a policy's `MatchResources` share.
fn matching(holder: Field<'_>) {
    holder
        .at("matchPolicy")
        .one_of(MATCH_RESOURCES_MATCH_POLICY);
    holder.at("namespaceSelector").check(meta::label_selector);
    holder.at("objectSelector").check(meta::label_selector);
}

/// Refuses a list that is empty, or that has `*` and more.
pub fn wildcard_stands_alone(list: Field<'_>) -> Field<'_> {
    if list.required().count() > 1 && list.contains("*") {
        list.refuse("may have nothing else beside *");
    }
    list
}

/// `validateRuleWithOperations` and `validateNamedRuleWithOperations`.
fn rule(rule: Field<'_>) {
    wildcard_stands_alone(rule.at("operations")).each_one_of(RULE_WITH_OPERATIONS_OPERATIONS);
    wildcard_stands_alone(rule.at("apiGroups"));
    for version in wildcard_stands_alone(rule.at("apiVersions")).items() {
        version.required();
    }
    rule_resources(rule.at("resources").required());
    rule.at("scope").one_of(RULE_WITH_OPERATIONS_SCOPE);
    rule.at("resourceNames").unique().each_is(PATH_SEGMENT);
}

/// `validateResources`, which lets a wildcard pass if it comes after what it covers.
fn rule_resources(resources: Field<'_>) {
    let mut earlier = foldhash::HashSet::default();
    let mut last_without_subresource = "";
    for resource in resources.items() {
        let text = resource.required().text();
        match text.split_once('/') {
            Some((parent, subresource)) => {
                if earlier.contains(&(parent, "*")) || earlier.contains(&("*", subresource)) {
                    resource.refuse("is covered by an earlier wildcard");
                }
                earlier.insert((parent, subresource));
            }
            None => last_without_subresource = text,
        }
    }
    if resources.count() > 1 && resources.contains("*/*") {
        resources.refuse("may have nothing else beside */*");
    } else if resources.contains("*") && last_without_subresource != "*" {
        resources.refuse("may have only subresources beside *");
    }
}

/// `validateMatchConditions`
fn match_conditions(conditions: Field<'_>) {
    for condition in conditions.max_items(64).unique_by("name").items() {
        condition.at("name").required().is(QUALIFIED_NAME);
        expression(condition.at("expression"));
    }
}

/// `validateMatchResources`
fn match_resources(resources: Field<'_>) {
    matching(resources);
    resources.at("resourceRules").each(rule);
    resources.at("excludeResourceRules").each(rule);
}

/// What validating and mutating policies share.
fn policy_spec(spec: Field<'_>) {
    spec.at("failurePolicy")
        .one_of(VALIDATING_ADMISSION_POLICY_SPEC_FAILURE_POLICY);
    spec.at("paramKind").check(param_kind);
    let constraints = spec.at("matchConstraints").must_exist();
    constraints.check(match_resources);
    constraints.require(&["resourceRules"]);
    spec.at("matchConditions").check(match_conditions);
    spec.at("variables").each(|variable| {
        variable.at("name").required().is(IDENTIFIER);
        expression(variable.at("expression"));
    });
}

/// `validateParamKind`
fn param_kind(kind: Field<'_>) {
    kind.at("kind").required().is(KIND);
    let api_version = kind.at("apiVersion").required();
    let (group, version) = api_version
        .text()
        .split_once('/')
        .unwrap_or(("", api_version.text()));
    api_version.holding(group).optional().is(DNS_SUBDOMAIN);
    if api_version.exists() {
        api_version.holding(version).is(DNS_1035_LABEL);
    }
}

/// `validateValidatingAdmissionPolicySpec`
pub fn validating_policy(policy: Field<'_>) {
    let spec = policy.at("spec");
    policy_spec(spec);
    if spec.count_of(&["validations", "auditAnnotations"]) == 0 {
        spec.at("validations")
            .refuse("or auditAnnotations is required");
    }
    spec.at("validations").each(|validation| {
        expression(validation.at("expression"));
        validation.at("messageExpression").check(expression);
        validation.at("message").check(one_line);
        let reasons = [
            "Unauthorized",
            "Forbidden",
            "Invalid",
            "RequestEntityTooLarge",
        ];
        validation.at("reason").one_of(&reasons);
    });
    spec.at("auditAnnotations")
        .max_items(20)
        .unique_by("key")
        .each(|annotation| {
            // The policy's name goes before the key, as its prefix.
            let key = annotation.at("key").is(QUALIFIED_NAME);
            if key.text().contains('/') {
                key.refuse("may not have a slash");
            }
            expression(annotation.at("valueExpression"));
        });
}

/// Checks the message of a CEL rule.
pub fn one_line(message: Field<'_>) {
    let text = message.text().trim();
    if text.is_empty() || text.contains('\n') {
        message.refuse("must be one line that is not blank");
    }
}

/// What the bindings of validating and mutating policies share.
fn binding_spec(spec: Field<'_>) {
    spec.at("policyName").required().is(DNS_SUBDOMAIN);
    spec.at("matchResources").check(match_resources);
    // `validateParamRef`
    spec.at("paramRef").check(|reference| {
        let name = reference.at("name").is(PATH_SEGMENT);
        if reference.has("selector") {
            name.forbidden("beside selector");
        } else if !name.exists() {
            reference.refuse("must have name or selector");
        }
        reference.at("selector").check(meta::label_selector);
        reference
            .at("parameterNotFoundAction")
            .required()
            .one_of(&["Allow", "Deny"]);
    });
}

/// `validateValidatingAdmissionPolicyBindingSpec`
pub fn validating_binding(binding: Field<'_>) {
    let spec = binding.at("spec");
    binding_spec(spec);
    let actions = spec.at("validationActions").required().unique();
    actions.each_one_of(VALIDATING_ADMISSION_POLICY_BINDING_SPEC_VALIDATION_ACTIONS);
    if actions.contains("Deny") && actions.contains("Warn") {
        actions.refuse("may not have both Deny and Warn");
    }
}

/// `validateMutatingAdmissionPolicySpec` and `validateMutation`.
pub fn mutating_policy(policy: Field<'_>) {
    let spec = policy.at("spec");
    policy_spec(spec);
    spec.at("matchConstraints")
        .at("resourceRules")
        .each(spares_deletions);
    spec.at("reinvocationPolicy")
        .required()
        .one_of(MUTATING_ADMISSION_POLICY_SPEC_REINVOCATION_POLICY);
    spec.at("mutations").required().each(|mutation| {
        let (own, other) = match mutation.at("patchType").one_of(MUTATION_PATCH_TYPE).text() {
            "JSONPatch" => ("jsonPatch", "applyConfiguration"),
            "ApplyConfiguration" => ("applyConfiguration", "jsonPatch"),
            _ => return,
        };
        mutation
            .at(own)
            .must_exist()
            .check(|patch| expression(patch.at("expression")));
        mutation.at(other).forbidden("for this patchType");
    });
}

/// `validateMutatingAdmissionPolicyBindingSpec`
pub fn mutating_binding(binding: Field<'_>) {
    let spec = binding.at("spec");
    binding_spec(spec);
    spec.at("matchResources")
        .at("resourceRules")
        .each(spares_deletions);
}

fn spares_deletions(rule: Field<'_>) {
    for operation in rule.at("operations").items() {
        if operation.text() == "DELETE" {
            operation.refuse("may not be DELETE, which leaves nothing to mutate");
        }
    }
}
