//! `grants` and `revokes` on a binding: who gains its role, and who loses it.

use std::collections::BTreeSet;

use super::transition::Transition;
use crate::model::value::Value;
use crate::report::{Effect, EffectCode};
use crate::sort::Sort;

/// Subjects share an effect if their names fit in this many bytes.
const SUBJECTS_WIDTH: usize = 80;

pub fn effects(transition: &Transition<'_>) -> Vec<Effect> {
    let namespace = transition.id.namespace;
    let old = Binding::of(transition.before, namespace);
    let new = Binding::of(transition.after, namespace);
    let mut effects = Vec::new();
    for gained in in_phrases(new.subjects_beyond(&old)) {
        let subjects = transition.next().field("subjects");
        effects.push(subjects.effect(EffectCode::Grants, format!("{} to {gained}", new.role)));
    }
    for lost in in_phrases(old.subjects_beyond(&new)) {
        let subjects = transition.old().field("subjects");
        effects.push(subjects.effect(EffectCode::Revokes, format!("{} from {lost}", old.role)));
    }
    effects
}

/// A few subjects share an effect. Many have one each, so that a plan can count those that it leaves
/// out. Kubernetes' own groups come first, since they hold everybody or every ServiceAccount.
fn in_phrases(mut subjects: Vec<&str>) -> Vec<String> {
    const EVERYBODY: [&str; 3] = [
        "Group system:unauthenticated",
        "User system:anonymous",
        "Group system:authenticated",
    ];
    subjects.order_by_key(|it| (!EVERYBODY.contains(it), !it.starts_with("Group system:")));
    let together = subjects.join(", ");
    if subjects.len() > 1 && together.len() <= SUBJECTS_WIDTH {
        return vec![together];
    }
    subjects.into_iter().map(str::to_owned).collect()
}

struct Binding {
    role: String,
    subjects: BTreeSet<String>,
}

impl Binding {
    fn of(binding: Value<'_>, namespace: &str) -> Self {
        let role = binding.field("roleRef");
        let mut subjects = BTreeSet::new();
        for listed in binding.field("subjects").items() {
            subjects.insert(subject(*listed, namespace));
        }
        Self {
            role: format!(
                "{} {}",
                role.field("kind").text(),
                role.field("name").text()
            ),
            subjects,
        }
    }

    /// The subjects that have this binding's role, and do not get it from the other.
    fn subjects_beyond(&self, other: &Self) -> Vec<&str> {
        let mut beyond = Vec::new();
        for subject in &self.subjects {
            if self.role != other.role || !other.subjects.contains(subject) {
                beyond.push(subject.as_str());
            }
        }
        beyond
    }
}

/// The canonical name of a subject. A ServiceAccount can also be written as a User. See
/// `appliesToUser`.
fn subject(subject: Value<'_>, binding_namespace: &str) -> String {
    let (kind, name) = (subject.field("kind").text(), subject.field("name").text());
    let account = match (kind, subject.field("namespace").text()) {
        ("ServiceAccount", "") => Some((binding_namespace, name)),
        ("ServiceAccount", namespace) => Some((namespace, name)),
        ("User", _) => name
            .strip_prefix("system:serviceaccount:")
            .and_then(|account| account.split_once(':')),
        _ => None,
    };
    match account {
        Some((namespace, name)) => format!("ServiceAccount {namespace}/{name}"),
        None => format!("{kind} {name}"),
    }
}
