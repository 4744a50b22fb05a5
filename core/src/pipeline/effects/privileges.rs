//! `privileges`: a workload's pods gain what the baseline level of Pod Security forbids.

use foldhash::{HashMap, HashSet};

use super::kind::Kind;
use super::node::Node;
use super::transition::Transition;
use super::workload::pod_template;
use crate::apiserver::{KubernetesVersion, Level, Standard};
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::report::{Effect, EffectCode};

/// A privilege is gained if more of the pod's containers have it, and not if it only moves.
pub fn effects(transition: &Transition<'_>, version: &KubernetesVersion) -> Vec<Effect> {
    let template = pod_template(transition.kind, transition.after);
    if template.is_none() && transition.kind != Kind::Workload(Workload::Pod) {
        return Vec::new();
    }
    if template.is_some_and(|path| transition.before.at(path) == transition.after.at(path)) {
        return Vec::new();
    }
    let baseline = Standard::new(Level::Baseline, u8::MAX, version);
    let mut gained = privileges(baseline, template, transition.next());
    if !gained.is_empty() {
        let old = privileges(baseline, template, transition.old());
        let mut had: HashMap<String, usize> = HashMap::default();
        for (name, _) in old {
            *had.entry(name).or_default() += 1;
        }
        let mut named = HashSet::default();
        gained.retain(|(name, _)| match had.get_mut(name) {
            // Any container may mount a volume, so a second one for the same path adds nothing.
            Some(_) if name.starts_with("hostPath") => false,
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => named.insert(name.clone()),
        });
    }
    let effects = gained.into_iter();
    effects
        .map(|(name, field)| field.effect(EffectCode::Privileges, name))
        .collect()
}

/// Each privilege in words, such as `hostPath /var/log`, with its field.
fn privileges<'a>(
    baseline: Standard,
    template: Option<&'static str>,
    object: Node<'a>,
) -> Vec<(String, Node<'a>)> {
    let pod = template.map_or(object, |path| object.at(path));
    let mut found = Vec::new();
    for violation in baseline.violations(pod) {
        let (control, value) = (violation.control, violation.field.value);
        let name = match (control, value) {
            ("hostPath", _) => {
                let path = value.field("path").text();
                let trimmed = path.strip_suffix('/').filter(|it| !it.is_empty());
                format!("hostPath {}", trimmed.unwrap_or(path))
            }
            ("capabilities", _) => format!("capability {}", value.text()),
            // An annotation and a field write the same profile in different cases.
            ("appArmorProfile" | "seccompProfile", _) => {
                format!("{control} {}", value.text().to_ascii_lowercase())
            }
            (_, Value::Str(text)) => format!("{control} {text}"),
            (_, Value::Int(number)) => format!("{control} {number}"),
            _ => control.to_owned(),
        };
        found.push((name, violation.field));
    }
    found
}
