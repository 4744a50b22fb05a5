//! Which policies and bindings are in force when a request is made.

use super::Hook;
use crate::apiserver::admission::plugin::Plugin;
use crate::apiserver::{Gate, Moment};
use crate::model::value::Value;
use crate::model::{ADMISSION_GROUP, KnownObject, Lookup, Order};

pub struct PolicyKinds {
    pub policy: &'static str,
    pub binding: &'static str,
    pub gate: Gate,
}

/// A binding with its policy. There is more than one possibility where the deploy changes either,
/// and the request may come before the change is in force or after.
pub struct Binding<'a> {
    /// The newest comes last.
    pub hooks: Vec<Hook<'a>>,
    /// The request may also find no such binding, or no such policy.
    pub may_be_absent: bool,
}

const UNKNOWN_POLICIES: &str = "the admission policies";

/// The bindings that may be in force, by name.
pub fn bindings<'a>(plugin: &mut Plugin<'_, 'a>, kinds: &PolicyKinds) -> Vec<Binding<'a>> {
    let (state, id) = (plugin.server.state, plugin.request.id);
    // No policy can stand in the way of its own repair. See `admissionResources`.
    if id.group() == ADMISSION_GROUP && id.kind.contains("AdmissionPolicy") {
        return Vec::new();
    }
    let policies = state.list(ADMISSION_GROUP, kinds.policy, "");
    let bindings = state.list(ADMISSION_GROUP, kinds.binding, "");
    let is_served = plugin.server.kube_version.enables(kinds.gate) || !policies.objects.is_empty();
    let has_no_policies = policies.is_whole && policies.objects.is_empty();
    let mut is_whole = bindings.is_whole || has_no_policies || !is_served;

    let mut found = Vec::with_capacity(bindings.objects.len());
    for known in bindings.objects {
        let (mut hooks, mut may_be_absent) = (Vec::new(), false);
        for binding in versions(plugin, known) {
            is_whole &= binding != Lookup::Unknown;
            let binding = binding.object().unwrap_or_default().field("spec");
            let policy_name = binding.field("policyName").text();
            let position = (policies.objects).binary_search_by_key(&policy_name, |it| it.key.name);
            let Some(policy) = position.ok().and_then(|at| policies.objects.get(at)) else {
                is_whole &= policies.is_whole || binding.is_null();
                may_be_absent = true;
                continue;
            };
            for policy in versions(plugin, policy) {
                is_whole &= policy != Lookup::Unknown;
                may_be_absent |= policy.object().is_none();
                hooks.extend(policy.object().map(|policy| Hook {
                    kind: kinds.policy,
                    policy_name,
                    binding_name: known.key.name,
                    policy: policy.field("spec"),
                    binding,
                }));
            }
        }
        if !hooks.is_empty() {
            found.push(Binding {
                hooks,
                may_be_absent,
            });
        }
    }
    if !is_whole {
        plugin.review.ends_unknown(UNKNOWN_POLICIES);
    }
    found
}

/// The one or two versions of a policy, a binding or a webhook configuration that a request may
/// meet, with the older first.
///
/// The server takes about a second to put a change into force. So a change that is written first
/// is certain to count only if the deployer then pauses.
pub fn versions<'a>(
    plugin: &Plugin<'_, 'a>,
    known: &KnownObject<'a>,
) -> impl Iterator<Item = Lookup<'a>> + use<'a> {
    let (state, resource) = (plugin.server.state, plugin.request.ordered_as());
    let (old, new) = (known.before, known.after());
    let rules = |version: Lookup<'a>| {
        let of = |object: Value<'a>| [object.field("spec"), object.field("webhooks")];
        version.object().map(of)
    };
    let (first, second) = match plugin.request.moment {
        Moment::BeforeDeploy => (old, None),
        Moment::AfterDeploy => (new, None),
        Moment::OwnWrite if known.manifest.is_none() && !known.is_pruned => (old, None),
        // Pruning comes after the writes, and in no certain order.
        Moment::OwnWrite if known.is_pruned => (old, state.is_pruned(resource).then_some(new)),
        Moment::OwnWrite if rules(old) == rules(new) => (old, None),
        Moment::OwnWrite => match state.order_with_pause(known.key, resource) {
            Order::After => (old, None),
            Order::Before => (new, None),
            Order::Unknown => (old, Some(new)),
        },
    };
    [first].into_iter().chain(second)
}
