//! Dynamic resource allocation, from `pkg/apis/resource/validation`.

use super::*;
use crate::model::value::KeyIndex;

/// `ValidateDeviceClass`
pub fn device_class(class: Field<'_>) {
    let spec = class.at("spec");
    spec.at("selectors").check(selectors);
    spec.at("config").max_items(32).each(configuration);
    spec.at("extendedResourceName").check(|name| {
        let text = name.is(QUALIFIED_NAME).text();
        if !text.contains('/') || text.contains("kubernetes.io/") {
            name.refuse("must have a domain other than kubernetes.io");
        }
    });
}

/// `validateSelector`
fn selectors(selectors: Field<'_>) {
    for selector in selectors.max_items(32).items() {
        selector.at("cel").must_exist().check(|cel| {
            expressions::syntax(cel.at("expression").max_bytes(10 * 1024));
        });
    }
}

/// `validateDeviceConfiguration`
fn configuration(configuration: Field<'_>) {
    configuration.at("opaque").must_exist().check(|opaque| {
        opaque.at("driver").required().is(DRIVER_NAME);
        let parameters = opaque.at("parameters").must_exist();
        if parameters.exists() && !parameters.value().is_map() {
            parameters.refuse("must be a map");
        }
    });
}

/// `ValidateResourceClaimTemplate`
pub fn claim_template(template: Field<'_>) {
    let spec = template.at("spec");
    spec.at("metadata").at("labels").check(meta::labels);
    spec.at("metadata")
        .at("annotations")
        .check(meta::annotations);
    claim(spec);
}

/// `validateDeviceClaim`
pub fn claim(claim: Field<'_>) {
    let devices = claim.at("spec").at("devices");
    let requests = unique_names(devices.at("requests").max_items(32));
    requests.each(request);
    let names = requests.index_by(&["name"]);
    for constraint in devices.at("constraints").max_items(32).items() {
        request_references(constraint.at("requests"), requests, &names);
        let is_distinct = constraint.has("distinctAttribute") && !constraint.has("matchAttribute");
        let attribute = constraint.at(if is_distinct {
            "distinctAttribute"
        } else {
            "matchAttribute"
        });
        attribute.must_exist().is(ATTRIBUTE_WITH_DOMAIN);
    }
    for item in devices.at("config").max_items(32).items() {
        request_references(item.at("requests"), requests, &names);
        configuration(*item);
    }
}

/// `validateSet`, which has blamed the whole item since the group's rules became declarative.
fn unique_names(list: Field<'_>) -> Field<'_> {
    if list.before(35) {
        list.unique_by("name")
    } else {
        list.unique_items_by(&["name"])
    }
}

/// `validateRequestNameRef`
fn request_references<'a>(references: Field<'a>, requests: Field<'a>, names: &KeyIndex<'a>) {
    for reference in references.max_items(32).unique().items() {
        let (name, alternative) = match reference.text().split_once('/') {
            Some((name, alternative)) => (name, Some(alternative)),
            None => (reference.text(), None),
        };
        let exists = names.first(name.into()).is_some_and(|index| {
            let alternatives = requests.item(index).at("firstAvailable").items();
            alternative.is_none_or(|name| alternatives.iter().any(|it| it.text_of("name") == name))
        });
        if !exists {
            reference.refuse("names no request of the claim");
        }
    }
}

/// `validateDeviceRequest`
fn request(request: Field<'_>) {
    request.at("name").is(DNS_LABEL);
    request.exactly_one_of(&["exactly", "firstAvailable"]);
    request.at("exactly").check(exact_request);
    unique_names(request.at("firstAvailable").max_items(8)).each(|alternative| {
        alternative.at("name").is(DNS_LABEL);
        exact_request(alternative);
    });
}

/// `validateExactDeviceRequest`
fn exact_request(request: Field<'_>) {
    request.at("deviceClassName").required().is(DNS_SUBDOMAIN);
    request.at("selectors").check(selectors);
    match request
        .at("allocationMode")
        .one_of(EXACT_DEVICE_REQUEST_ALLOCATION_MODE)
        .text()
    {
        "All" => request.at("count").forbidden("when allocationMode is All"),
        _ => _ = request.at("count").at_least(1),
    }
    request.at("tolerations").max_items(16).each(|toleration| {
        toleration.at("key").is(QUALIFIED_NAME);
        toleration.at("effect").one_of(DEVICE_TOLERATION_EFFECT);
        match toleration
            .at("operator")
            .one_of(DEVICE_TOLERATION_OPERATOR)
            .text()
        {
            "Exists" => toleration
                .at("value")
                .forbidden("when the operator is Exists"),
            _ => _ = toleration.at("value").is(LABEL_VALUE),
        }
    });
}

/// `validateQualifiedName` of this group.
static ATTRIBUTE: &Format = &Format {
    name: "an attribute's name",
    help: "Use an identifier of up to 32 characters. A domain and a slash may go before it.",
    accepts: |text| {
        let is_name = |name: &str| name.len() <= 32 && is_identifier(name);
        match text.split_once('/') {
            // The server has no rule for a name with two slashes.
            Some((_, name)) if name.contains('/') => true,
            Some((domain, name)) => (DRIVER_NAME.accepts)(domain) && is_name(name),
            None => is_name(text),
        }
    },
};

/// `validateFullyQualifiedName`
static ATTRIBUTE_WITH_DOMAIN: &Format = &Format {
    name: "an attribute's name with its domain",
    help: "Write it like example.com/model.",
    accepts: |text| text.contains('/') && (ATTRIBUTE.accepts)(text),
};

/// `validateResourceSliceSpec`
pub fn slice(slice: Field<'_>) {
    let spec = slice.at("spec");
    spec.at("driver").required().is(DRIVER_NAME);
    let pool = spec.at("pool");
    pool.at("name").required().is(POOL_NAME);
    pool.at("generation").at_least(0);
    pool.at("resourceSliceCount").at_least(1);
    spec.exactly_one_of(&[
        "nodeName",
        "nodeSelector",
        "allNodes",
        "perDeviceNodeSelection",
    ]);
    nodes(spec);
    for device in unique_names(spec.at("devices").max_items(128)).items() {
        device.check(self::device);
    }
}

fn nodes(holder: Field<'_>) {
    holder.at("nodeName").is(DNS_SUBDOMAIN);
    holder.at("nodeSelector").check(scheduling::node_selector);
    holder
        .at("nodeSelector")
        .at("nodeSelectorTerms")
        .max_items(1);
    for name in ["allNodes", "perDeviceNodeSelection"] {
        if holder.at(name).value() == Value::Bool(false) {
            holder.at(name).refuse("must be true, or left out");
        }
    }
}

/// `validateDevice`
fn device(device: Field<'_>) {
    device.at("name").is(DNS_LABEL);
    nodes(device);
    let (attributes, capacity) = (device.at("attributes"), device.at("capacity"));
    if attributes.count() + capacity.count() > 32 {
        device.refuse("has more than 32 attributes and capacities");
    }
    for attribute in attributes.entries() {
        if attribute.key_is(ATTRIBUTE).count() != 1 {
            attribute.refuse("must have exactly one value");
        }
        attribute.at("string").max_bytes(64);
        attribute.at("version").max_bytes(64).is(SEMANTIC_VERSION);
    }
    for amount in capacity.entries() {
        amount.key_is(ATTRIBUTE);
        if !device.at("allowMultipleAllocations").is_true() {
            amount
                .at("requestPolicy")
                .forbidden("without allowMultipleAllocations");
        }
    }
    for consumption in device
        .at("consumesCounters")
        .unique_items_by(&["counterSet"])
        .items()
    {
        consumption.at("counterSet").required().is(DNS_LABEL);
        consumption.at("counters").required();
    }
    device.at("taints").each(taint);
}

/// `validateDeviceTaint`
fn taint(taint: Field<'_>) {
    taint.at("key").is(QUALIFIED_NAME);
    taint.at("value").is(LABEL_VALUE);
    taint.at("effect").one_of(DEVICE_TAINT_EFFECT);
}

/// `validateDeviceTaintRuleSpec`
pub fn taint_rule(rule: Field<'_>) {
    let spec = rule.at("spec");
    spec.at("taint").check(taint);
    let selector = spec.at("deviceSelector");
    selector.at("driver").is(DRIVER_NAME);
    selector.at("pool").is(POOL_NAME);
    selector.at("device").is(DNS_LABEL);
}

/// `validatePoolName`
static POOL_NAME: &Format = &Format {
    name: "a pool's name",
    help: "Use up to 253 characters: DNS subdomains with slashes between them.",
    accepts: |text| text.len() <= 253 && text.split('/').all(is_dns_subdomain),
};

static SEMANTIC_VERSION: &Format = &Format {
    name: "a semantic version",
    help: "Write it like 1.2.3.",
    accepts: |text| {
        let numbers = text.split(['-', '+']).next().unwrap_or(text);
        numbers.split('.').count() == 3
            && numbers.split('.').all(is_digits)
            && is_made_of(text, b".-+")
            && !text.ends_with(['-', '+', '.'])
    },
};
