//! `grants` and `revokes` on a binding: who gains its role, and who loses it.

use std::collections::BTreeSet;

use super::transition::Transition;
use crate::model::value::Value;
use crate::report::{Effect, EffectCode};

pub fn effects(transition: &Transition<'_>) -> Vec<Effect> {
    let namespace = transition.id.namespace;
    let old = Binding::of(transition.before, namespace);
    let new = Binding::of(transition.after, namespace);
    let mut effects = Vec::new();
    if let Some(gained) = new.subjects_beyond(&old) {
        let subjects = transition.next().field("subjects");
        effects.push(subjects.effect(EffectCode::Grants, format!("{} to {gained}", new.role)));
    }
    if let Some(lost) = old.subjects_beyond(&new) {
        let subjects = transition.old().field("subjects");
        effects.push(subjects.effect(EffectCode::Revokes, format!("{} from {lost}", old.role)));
    }
    effects
}

struct Binding {
    role: String,
    subjects: BTreeSet<String>,
}

impl Binding {
    fn of(binding: Value<'_>, namespace: &str) -> Self {
        let role = binding.field("roleRef");
        let subjects = binding.field("subjects").items().iter();
        Self {
            role: format!(
                "{} {}",
                role.field("kind").text(),
                role.field("name").text()
            ),
            subjects: subjects.map(|it| subject(*it, namespace)).collect(),
        }
    }

    /// The subjects that have this binding's role, and do not get it from the other.
    fn subjects_beyond(&self, other: &Self) -> Option<String> {
        let mut beyond = Vec::new();
        for subject in &self.subjects {
            if self.role != other.role || !other.subjects.contains(subject) {
                beyond.push(subject.as_str());
            }
        }
        (!beyond.is_empty()).then(|| beyond.join(", "))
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
