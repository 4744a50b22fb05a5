//! `exposes` and `isolates` where a Namespace's labels change, so that a NetworkPolicy's
//! `namespaceSelector` takes it in or leaves it out.

use foldhash::HashSet;

use super::flows::{Direction, NAME_LABEL};
use crate::model::label_selector::{keys_of, selects};
use crate::model::value::{Value, zip};
use crate::pipeline::effects::kind::Kind;
use crate::pipeline::effects::objects::{Action, Findings, Objects};
use crate::report::{Effect, EffectCode};

const DIRECTIONS: [Direction; 2] = [Direction::Ingress, Direction::Egress];

pub fn check<'a>(objects: Objects<'_, 'a>, findings: &mut Findings<'a>) {
    let (arena, state) = (objects.diff.arena, objects.diff.state);
    let changed = objects.select(&|it| {
        it.kind == Kind::Namespace && it.action == Action::Changes && !it.before.is_null()
    });
    if changed.is_empty() {
        return;
    }
    let policies = objects.select(&|it| it.kind == Kind::NetworkPolicy && !it.after.is_null());
    let all_selectors = policies
        .iter()
        .flat_map(|policy| DIRECTIONS.map(|direction| selectors(policy.after, direction)));
    let keys: HashSet<_> = all_selectors.flatten().flat_map(keys_of).collect();

    for namespace in changed {
        let name = namespace.id.name;
        let [old, new] = [
            state.before(namespace.id.key()),
            state.after(namespace.id.key()),
        ]
        .map(|it| {
            let labels = it.object().unwrap_or_default().at("metadata.labels");
            labels.with(arena, NAME_LABEL, name.into())
        });
        if !zip(old, new).any(|(key, old, new)| old != new && keys.contains(key)) {
            continue;
        }
        for policy in &policies {
            for direction in DIRECTIONS {
                let selectors = selectors(policy.after, direction);
                let takes_in = |labels| selectors.iter().any(|it| selects(*it, labels));
                let (code, verb) = match (takes_in(old), takes_in(new)) {
                    (false, true) => (EffectCode::Exposes, "now match"),
                    (true, false) => (EffectCode::Isolates, "no longer match"),
                    _ => continue,
                };
                let (field, (preposition, _)) = (direction.field(), direction.prepositions());
                let id = policy.id;
                let message = format!(
                    "{field} {preposition} namespace {name}, whose labels {verb} NetworkPolicy {}/{}",
                    id.namespace, id.name
                );
                let cause = if policy.position.is_some() {
                    policy
                } else {
                    namespace
                };
                findings.add(cause, Effect::new(code, message));
            }
        }
    }
}

/// The selectors by which a policy picks the namespaces of its peers in one direction.
fn selectors(policy: Value<'_>, direction: Direction) -> Vec<Value<'_>> {
    let spec = policy.field("spec");
    let rules = spec.field(direction.field()).items().iter();
    let peers = rules.flat_map(|rule| rule.field(direction.prepositions().0).items());
    let selectors = peers.map(|peer| peer.field("namespaceSelector"));
    let is_in_force = direction.is_limited_by(spec);
    selectors.filter(|it| is_in_force && it.is_map()).collect()
}
