//! API priority and fairness, from `pkg/apis/flowcontrol/validation`.

use super::admission::wildcard_stands_alone;
use super::*;

/// `ValidateFlowSchemaSpec`
pub fn flow_schema(schema: Field<'_>) {
    let spec = schema.at("spec");
    let least = if schema.at("metadata").text_of("name") == "exempt" {
        1
    } else {
        2
    };
    spec.at("matchingPrecedence").between(least, 10_000);
    spec.at("distinguisherMethod")
        .at("type")
        .one_of(&["ByUser", "ByNamespace"]);
    spec.at("priorityLevelConfiguration")
        .at("name")
        .required()
        .is(DNS_SUBDOMAIN);
    spec.at("rules").each(|rule| {
        rule.at("subjects").required().each(subject);
        if rule.count_of(&["resourceRules", "nonResourceRules"]) == 0 {
            rule.refuse("must have resourceRules or nonResourceRules");
        }
        rule.at("resourceRules").each(resource_rule);
        rule.at("nonResourceRules").each(non_resource_rule);
    });
}

/// `ValidateFlowSchemaSubject`
fn subject(subject: Field<'_>) {
    let own = match subject
        .at("kind")
        .one_of(&["ServiceAccount", "User", "Group"])
        .text()
    {
        "ServiceAccount" => "serviceAccount",
        "User" => "user",
        "Group" => "group",
        _ => return,
    };
    for name in ["serviceAccount", "user", "group"] {
        if name != own {
            subject.at(name).forbidden("for this kind of subject");
        }
    }
    subject.at(own).must_exist().require(&["name"]);
    subject.at("serviceAccount").check(|account| {
        account.at("namespace").required().is(DNS_LABEL);
        if account.text_of("name") != "*" {
            account.at("name").optional().is(DNS_SUBDOMAIN);
        }
    });
}

fn verbs(rule: Field<'_>) {
    const VERBS: &[&str] = &[
        "*",
        "get",
        "list",
        "watch",
        "create",
        "update",
        "patch",
        "delete",
        "deletecollection",
        "proxy",
    ];
    for verb in wildcard_stands_alone(rule.at("verbs")).items() {
        verb.as_parent().one_of(VERBS);
    }
}

/// `ValidateFlowSchemaResourcePolicyRule`
fn resource_rule(rule: Field<'_>) {
    verbs(rule);
    wildcard_stands_alone(rule.at("apiGroups"));
    wildcard_stands_alone(rule.at("resources"));
    let namespaces = rule.at("namespaces");
    if namespaces.exists() || !rule.at("clusterScope").is_true() {
        wildcard_stands_alone(namespaces);
    }
    if !namespaces.contains("*") {
        namespaces.each_is(DNS_LABEL);
    }
}

/// `ValidateFlowSchemaNonResourcePolicyRule` and `ValidateNonResourceURLPath`.
fn non_resource_rule(rule: Field<'_>) {
    verbs(rule);
    for url in wildcard_stands_alone(rule.at("nonResourceURLs")).items() {
        let path = url.text();
        let is_plain =
            !path.contains("//") && !path.strip_suffix("/*").unwrap_or(path).contains([' ', '*']);
        if path != "*" && !(path.starts_with('/') && is_plain) {
            url.refuse("must start with a slash, and have * only as its last segment");
        }
    }
}

/// `ValidatePriorityLevelConfigurationSpec`
pub fn priority_level(level: Field<'_>) {
    let spec = level.at("spec");
    let is_exempt = level.at("metadata").text_of("name") == "exempt";
    let (own, other) = if is_exempt {
        ("exempt", "limited")
    } else {
        ("limited", "exempt")
    };
    spec.at("type")
        .one_of(if is_exempt { &["Exempt"] } else { &["Limited"] });
    spec.at(other).forbidden("for this type");
    let shares = spec.at(own);
    shares.at("nominalConcurrencyShares").at_least(0);
    shares.at("lendablePercent").between(0, 100);
    shares.at("borrowingLimitPercent").at_least(0);
    if !is_exempt && shares.must_exist().exists() {
        limit_response(shares.at("limitResponse"));
    }
}

/// `ValidateLimitResponse` and `ValidatePriorityLevelQueuingConfiguration`.
fn limit_response(response: Field<'_>) {
    let queuing = response.at("queuing");
    if response.at("type").one_of(&["Queue", "Reject"]).text() != "Queue" {
        return queuing.forbidden("unless the type is Queue");
    }
    queuing.must_exist().at("queueLengthLimit").at_least(1);
    let queues = queuing.at("queues").between(1, 10_000_000).int();
    let hand = queuing.at("handSize").between(1, queues.max(1));
    if (queues as f64).log2() * hand.int() as f64 > 60.0 {
        hand.refuse("needs more than 60 bits of entropy for this many queues");
    }
}
