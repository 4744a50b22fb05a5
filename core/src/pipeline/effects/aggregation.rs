//! ClusterRoles that take their rules from others. A controller overwrites the rules of such a
//! role with those of the roles that its selectors match. See `syncClusterRole`.

use foldhash::HashSet;

use super::kind::Kind;
use super::permissions::{Permissions, difference};
use super::transition::{Transition, without_masked_values};
use super::{DiffInput, ReportEntry};
use crate::input::read::Object;
use crate::model::label_index::LabelIndex;
use crate::model::label_selector::describe;
use crate::model::value::{Value, json};
use crate::pipeline::mask::Masks;
use crate::pipeline::prune::Pruned;
use crate::report::{Effect, EffectCode};

const SELECTORS: &str = "aggregationRule.clusterRoleSelectors";

/// The labels by which every cluster's own roles take in others, and the roles that each reaches.
const BUILT_IN: [(&str, &[&str]); 3] = [
    (
        "rbac.authorization.k8s.io/aggregate-to-view",
        &["view", "edit", "admin"],
    ),
    (
        "rbac.authorization.k8s.io/aggregate-to-edit",
        &["edit", "admin"],
    ),
    ("rbac.authorization.k8s.io/aggregate-to-admin", &["admin"]),
];

/// How many roles may be selected and permissions copied in one diff. Roles that all select one
/// another would otherwise take cubic time.
const MAX_STEPS: usize = 5_000_000;

const MAX_CHAIN_LENGTH: usize = 16;

pub fn aggregates(transition: &Transition<'_>) -> bool {
    is_aggregated(transition.before) || is_aggregated(transition.after)
}

fn is_aggregated(role: Value<'_>) -> bool {
    !role.field("aggregationRule").is_null()
}

#[derive(Default)]
pub struct ClusterRoles<'a> {
    roles: Vec<ClusterRole<'a>>,
    any_differs: bool,
}

#[derive(Clone, Copy)]
struct ClusterRole<'a> {
    name: &'a str,
    /// This is `None` for a role that the deploy does not write, and so has no effects.
    position: Option<usize>,
    /// The role's deployed object and manifest, which determine its masks.
    given: [Option<&'a Object<'a>>; 2],
    before: Value<'a>,
    after: Value<'a>,
}

/// A ClusterRole that the deploy writes.
#[derive(Clone)]
pub struct RoleFacts {
    /// The prediction as JSON, which outlives its scratch arena. It is `None` if nothing changes.
    after: Option<String>,
}

impl RoleFacts {
    pub fn of(transition: &Transition<'_>, differs: bool) -> Self {
        Self {
            after: differs.then(|| transition.after.to_text()),
        }
    }
}

impl<'a> ClusterRoles<'a> {
    pub fn note(&mut self, diff: DiffInput<'a>, entry: ReportEntry<'a>, facts: RoleFacts) {
        let deployed = diff.deployed(entry.pair);
        let before = deployed.map_or(Value::Null, |object| object.value);
        let mut after = before;
        if let Some(text) = facts.after {
            let text = diff.arena.alloc_str(&text);
            after = json::parse(diff.arena, text).unwrap_or(entry.pair.manifest.value);
            self.any_differs = true;
        }
        self.roles.push(ClusterRole {
            name: entry.pair.manifest.id.name,
            position: Some(entry.position),
            given: [deployed, Some(&entry.pair.manifest)],
            before,
            after,
        });
    }

    pub fn note_pruned(&mut self, position: usize, pruned: &Pruned<'a>) {
        self.any_differs = true;
        self.roles.push(ClusterRole {
            name: pruned.id.name,
            position: Some(position),
            given: [pruned.object, None],
            before: pruned.object.map_or(Value::Null, |object| object.value),
            after: Value::Null,
        });
    }

    pub fn aggregated(mut self, diff: DiffInput<'a>) -> Vec<(usize, Effect)> {
        if !self.any_differs {
            return Vec::new();
        }
        self.add_unwritten_roles(diff);
        let mut effects = effects_of(&self.roles);
        if effects.iter().any(|of_role| !of_role.is_empty())
            && let Some(masked) = self.masked(diff)
        {
            let pairs = effects.into_iter().zip(effects_of(&masked));
            let shown = pairs.map(|(real, masked)| without_masked_values(real, &masked));
            effects = shown.collect();
        }
        let mut found = Vec::new();
        for (role, effects) in self.roles.iter().zip(effects) {
            if let Some(position) = role.position {
                found.extend(effects.into_iter().map(|effect| (position, effect)));
            }
        }
        found
    }

    /// The roles of the input that stay as they are, since they are refused or have no manifest.
    fn add_unwritten_roles(&mut self, diff: DiffInput<'a>) {
        let mut known: HashSet<_> = self.roles.iter().map(|role| role.name).collect();
        let paired = diff.paired;
        let deployed = paired.pairs.iter().filter_map(|pair| diff.deployed(pair));
        for object in deployed.chain(&paired.extraneous) {
            if Kind::of(&object.id) == Kind::ClusterRole && known.insert(object.id.name) {
                self.roles.push(ClusterRole {
                    name: object.id.name,
                    position: None,
                    given: [Some(object), None],
                    before: object.value,
                    after: object.value,
                });
            }
        }
    }

    /// The masked roles, or `None` if no mask applies to any of them.
    fn masked(&self, diff: DiffInput<'a>) -> Option<Vec<ClusterRole<'a>>> {
        let mut roles = self.roles.clone();
        let mut any_masked = false;
        for role in &mut roles {
            for object in role.given.into_iter().flatten() {
                let transition = Transition {
                    before: role.before,
                    after: role.after,
                    ..Transition::empty(diff, object.id)
                };
                let masks = Masks::of_object(diff.secrets, diff.arena, transition.ty, object);
                if let Some(masked) = transition.masked(&masks) {
                    (role.before, role.after) = (masked.before, masked.after);
                    any_masked = true;
                }
            }
        }
        any_masked.then_some(roles)
    }
}

/// The effects of aggregation on each role, in the order of `roles`.
fn effects_of(roles: &[ClusterRole<'_>]) -> Vec<Vec<Effect>> {
    let old = RoleSet::new(roles.iter().map(|role| role.before).collect());
    let new = RoleSet::new(roles.iter().map(|role| role.after).collect());
    let affected = affected(roles);
    let mut steps = 0;
    let mut all = Vec::new();
    for (index, role) in roles.iter().enumerate() {
        let mut effects = Vec::new();
        if role.position.is_some() {
            if affected.contains(&index)
                && (is_aggregated(role.before) || is_aggregated(role.after))
            {
                effects = through_selectors(role, index, [&old, &new], &mut steps);
            }
            effects.extend(through_built_in_roles(role));
        }
        all.push(effects);
    }
    all
}

/// The roles whose permissions may change: those that differ in what aggregation reads, and those
/// that select an affected one.
fn affected(roles: &[ClusterRole<'_>]) -> HashSet<usize> {
    let differs = |role: &ClusterRole<'_>| {
        ["rules", "aggregationRule", "metadata.labels"]
            .iter()
            .any(|it| role.before.at(it) != role.after.at(it))
    };
    let mut newest = Vec::from_iter(roles.iter().enumerate().filter(|(_, it)| differs(it)));
    let mut affected: HashSet<_> = newest.iter().map(|(at, _)| *at).collect();
    // Real chains are short, as from `view` to `edit` to `admin`. After a long one, any role counts.
    for _ in 0..MAX_CHAIN_LENGTH {
        let versions = newest
            .iter()
            .flat_map(|(_, role)| [role.before, role.after]);
        let index = RoleSet::new(versions.collect()).index;
        newest.clear();
        for (at, role) in roles.iter().enumerate() {
            let mut selectors = role.after.at(SELECTORS).items().iter();
            if !affected.contains(&at) && selectors.any(|it| !index.selected_by(*it).is_empty()) {
                affected.insert(at);
                newest.push((at, role));
            }
        }
        if newest.is_empty() {
            return affected;
        }
    }
    (0..roles.len()).collect()
}

/// All ClusterRoles, either before or after the deploy.
struct RoleSet<'a> {
    roles: Vec<Value<'a>>,
    index: LabelIndex<'a>,
}

impl<'a> RoleSet<'a> {
    fn new(roles: Vec<Value<'a>>) -> Self {
        let labels = roles
            .iter()
            .map(|it| (!it.is_null()).then(|| it.at("metadata.labels")));
        Self {
            index: LabelIndex::new(labels.collect()),
            roles,
        }
    }

    /// What a role allows, as far as the roles of the input tell. It is `None` once the steps are
    /// used up.
    fn permissions(&self, role: usize, steps: &mut usize) -> Option<Permissions<'a>> {
        let mut permissions = Permissions::default();
        let mut seen = HashSet::from_iter([role]);
        let mut pending = vec![role];
        while let Some(index) = pending.pop() {
            let role = self.roles.get(index)?;
            let selectors = role.at(SELECTORS).items();
            if !is_aggregated(*role) {
                let own = Permissions::of(role.field("rules"));
                *steps += own.len();
                permissions.add(&own);
            }
            for selector in selectors {
                if *steps > MAX_STEPS {
                    break;
                }
                let selected = self.index.selected_by(*selector);
                *steps += selected.len();
                pending.extend(selected.into_iter().filter(|it| seen.insert(*it)));
            }
            if *steps > MAX_STEPS {
                return None;
            }
        }
        Some(permissions)
    }
}

fn through_selectors<'a>(
    role: &ClusterRole<'a>,
    index: usize,
    states: [&RoleSet<'a>; 2],
    steps: &mut usize,
) -> Vec<Effect> {
    let [Some(mut old), Some(mut new)] = states.map(|state| state.permissions(index, steps)) else {
        let message = "possibly more permissions: too many roles aggregate to check them all";
        return vec![Effect::new(EffectCode::Grants, message)];
    };
    // The live rules that no known role accounts for come from roles outside the input.
    if is_aggregated(role.before) {
        let mut from_others = Permissions::of(role.before.field("rules"));
        from_others.remove(&old);
        old.add(&from_others);
        if is_aggregated(role.after) {
            new.add(&from_others);
        }
    }
    let mut effects = difference(&old, &new);
    for (code, own, other) in [
        (EffectCode::Grants, role.after, role.before),
        (EffectCode::Revokes, role.before, role.after),
    ] {
        let others: HashSet<_> = other.at(SELECTORS).items().iter().collect();
        for selector in own.at(SELECTORS).items() {
            if !others.contains(selector) {
                let message = format!("the rules of any ClusterRole {}", selected(*selector));
                effects.push(Effect {
                    path: Some(format!(".{SELECTORS}")),
                    ..Effect::new(code, message)
                });
            }
        }
    }
    effects
}

fn selected(selector: Value<'_>) -> String {
    match describe(selector).as_str() {
        "" => "at all".into(),
        terms => format!("with {terms}"),
    }
}

/// `admin`, `edit` and `view` are seldom among the manifests, so the effect is reported on the role
/// that joins or leaves them.
fn through_built_in_roles(role: &ClusterRole<'_>) -> Option<Effect> {
    let [old, new] = [role.before, role.after].map(|version| {
        let has_rules = is_aggregated(version) || !version.field("rules").items().is_empty();
        let labels = version.at("metadata.labels");
        let mut choices = BUILT_IN.iter();
        let widest = choices.find(|(label, _)| has_rules && labels.field(label).text() == "true");
        widest.map_or(&[][..], |(_, reached)| reached)
    });
    let (code, direction, longer, shorter) = if new.len() > old.len() {
        (EffectCode::Grants, "to", new, old)
    } else {
        (EffectCode::Revokes, "from", old, new)
    };
    let names = longer.strip_suffix(shorter).filter(|it| !it.is_empty())?;
    let message = format!("its rules {direction} the built-in {}", names.join(", "));
    Some(Effect {
        path: Some(".metadata.labels".into()),
        ..Effect::new(code, message)
    })
}
