//! What the diff could not check, gathered into one entry for each topic.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::{effects_at_stake, effects_of_deleting};
use super::explain::Explained;
use super::pair::{Paired, PairedApplication, Setups};
use super::predict::Predicted;
use super::resource_input::ResourceInput;
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::{
    AnyCode, Apply, Code, Diagnostic, EffectCode, Method, Status, Topic, Unchecked,
};

/// The topics that are unchecked for one manifest.
pub fn topics(
    input: &ResourceInput<'_>,
    predicted: &Predicted<'_>,
    explained: &Explained<'_>,
) -> Vec<Topic> {
    let (plan, server) = (&predicted.plan, input.server());
    let mut topics = plan.unchecked.clone();
    if !plan.writes() {
        return topics;
    }
    let has = |code| {
        explained
            .findings
            .iter()
            .any(|it| it.diagnostic.code == code)
    };
    let is_update = server.live.is_some() && !predicted.is_recreation();

    // Only a record of the last apply can show a field that has left since a dry run was made.
    let has_record = !server.managers.is_empty() || plan.previous.is_some();
    if has(Code::RemovalsUnknown) || (is_update && may_be_stale(input, predicted) && !has_record) {
        topics.push(Topic::Removals);
    }

    let changes = !matches!(explained.status, Status::Unchanged | Status::Error);
    let knows_owners = input.setup.has_cluster && !server.managers.is_empty();
    if is_update && changes && input.applier.apply == Apply::Server && !knows_owners {
        topics.push(Topic::Conflicts);
    }
    topics
}

pub const NODE_PORTS: &str = "the node ports of all namespaces";
const RULES_OF_A_CRD: &str = "what the rules of a CRD say";

/// What keeps the topic `admission` unchecked for one manifest. A dry run leaves nothing.
pub fn of_admission(
    input: &ResourceInput<'_>,
    predicted: &Predicted<'_>,
    explained: &Explained<'_>,
) -> Vec<String> {
    let mut unknown = explained.unknown_to_admission.clone();
    if !predicted.plan.writes() {
        return Vec::new();
    }
    let is_offline = predicted.method == Method::Offline;
    let changes = !matches!(explained.status, Status::Unchanged | Status::Error);
    if explained.unevaluated_rules > 0 || (is_offline && changes && !input.server().has_schema) {
        unknown.push(RULES_OF_A_CRD);
    }
    let mut findings = explained.findings.iter();
    if (is_offline || may_be_stale(input, predicted))
        && findings.any(|it| it.diagnostic.code == Code::DryRunUnreadable)
    {
        unknown.push("what a dry run of these manifests shows");
    }
    unknown.into_iter().map(Into::into).collect()
}

/// A dry run that the user gave may be older than the manifest.
fn may_be_stale(input: &ResourceInput<'_>, predicted: &Predicted<'_>) -> bool {
    predicted.method == Method::DryRun
        && !input.pair.dry_run_was_requested
        && !input.setup.config.is_verbatim
}

/// Gathers the topics of all manifests.
#[derive(Default)]
pub struct UncheckedTopics {
    /// Each entry comes with the number of manifests that it is about. Its message is the name of
    /// the first until [`Self::finish`] words it.
    by_topic: BTreeMap<Topic, (Unchecked, usize)>,
    unknown_to_admission: BTreeSet<String>,
    /// The resources whose pods could not be judged, and what the state lacks for that.
    unjudged_pods: Vec<String>,
    lacking_for_pods: BTreeSet<String>,
}

impl UncheckedTopics {
    pub fn add(&mut self, topic: Topic, id: &Identity<'_>, manifest: Value<'_>) {
        self.add_hiding(topic, id, effects_at_stake(topic, id, manifest));
    }

    /// `effects` are those that may go unseen.
    pub fn add_hiding(&mut self, topic: Topic, id: &Identity<'_>, effects: &[EffectCode]) {
        let first = || (Unchecked::new(topic, id.to_string(), wording(topic).1), 0);
        let (gap, count) = self.by_topic.entry(topic).or_insert_with(first);
        gap.add_codes(effects.iter().copied().map(AnyCode::Effect));
        *count += 1;
    }

    /// A hook that shares its name with another manifest may delete that manifest's object.
    pub fn add_shadowed_hook(&mut self, hook: &Object<'_>) {
        self.add(Topic::Hooks, &hook.id, hook.value);
        if let Some((gap, _)) = self.by_topic.get_mut(&Topic::Hooks) {
            let effects = effects_of_deleting(&hook.id).iter().copied();
            gap.add_codes(effects.map(AnyCode::Effect));
        }
    }

    /// `unknown` is what admission could not know of a write or a deletion.
    pub fn add_admission(&mut self, id: &Identity<'_>, unknown: &[String]) {
        if !unknown.is_empty() {
            self.add(Topic::Admission, id, Value::Null);
        }
        for what in unknown {
            if !self.unknown_to_admission.contains(what) {
                self.unknown_to_admission.insert(what.clone());
            }
        }
    }

    /// `unknown` is what admission would read for a resource's pods, and the state does not show.
    pub fn add_pods(&mut self, id: &Identity<'_>, unknown: &[String]) {
        if !unknown.is_empty() {
            self.unjudged_pods.push(id.to_string());
            self.lacking_for_pods.extend(unknown.iter().cloned());
        }
    }

    /// No dry run shows this, so it may be all that is unchecked of admission.
    fn pods(&self) -> Option<Unchecked> {
        let (first, others) = self.unjudged_pods.split_first()?;
        let names = match others.len() {
            0 => first.clone(),
            count => format!("{first} and {count} more"),
        };
        let lacking = Vec::from_iter(self.lacking_for_pods.iter().map(String::as_str)).join(", ");
        let mut gap = Unchecked::new(
            Topic::Admission,
            format!("pods may be refused for {names}, as the state does not show {lacking}"),
            "Give `clusterState`, which kubedelta snapshot saves.",
        );
        gap.codes = vec![AnyCode::Effect(EffectCode::PodsRefused)];
        Some(gap)
    }

    /// `diagnostics` are the report's own.
    pub fn finish(
        self,
        setups: &Setups<'_>,
        paired: &Paired<'_>,
        diagnostics: &[Diagnostic],
        allowed: &[Topic],
    ) -> Vec<Unchecked> {
        let with_code = |code| diagnostics.iter().find(|it| it.code == code);
        let mut all = Vec::from_iter(deletions(setups, paired, with_code(Code::DeletionsUnknown)));
        let pods = self.pods();
        for (topic, (mut gap, count)) in self.by_topic {
            let (what, _) = wording(topic);
            gap.message = match count {
                1 => format!("{what} {}", gap.message),
                _ => format!("{what} {} and {} more", gap.message, count - 1),
            };
            if topic == Topic::Admission {
                let unknown = Vec::from_iter(self.unknown_to_admission.iter().map(String::as_str));
                gap.message
                    .extend([", as the input does not show ", &unknown.join(", ")]);
            }
            if topic == Topic::Admission && self.unknown_to_admission.contains(RULES_OF_A_CRD) {
                use Code::{ImmutableField, InvalidType, InvalidValue, UnknownField};
                gap.add_codes(
                    [InvalidValue, InvalidType, UnknownField, ImmutableField]
                        .map(AnyCode::Diagnostic),
                );
            }
            if topic == Topic::Admission && self.unknown_to_admission.contains(NODE_PORTS) {
                gap.add_codes([AnyCode::Diagnostic(Code::InvalidValue)]);
            }
            all.push(gap);
        }
        if let Some(pods) = pods {
            match all.iter_mut().find(|it| it.topic == Topic::Admission) {
                Some(gap) => {
                    gap.add_codes(pods.codes);
                    gap.help += " For pods-refused, give the cluster's state.";
                }
                None => all.insert(all.partition_point(|it| it.topic < pods.topic), pods),
            }
        }
        for gap in &mut all {
            gap.allowed = allowed.contains(&gap.topic);
        }
        all
    }
}

/// The start of the message, which the resources' names follow, and the help.
fn wording(topic: Topic) -> (&'static str, &'static str) {
    match topic {
        Topic::Deletions => ("deletions were not looked for beside", LOOK_FOR_DELETIONS),
        Topic::Removals => (
            "fields that left the manifest may not show for",
            "Give `previous`, or fetch the live objects with kubectl get --show-managed-fields.",
        ),
        Topic::Admission => (
            "admission is not fully checked for",
            "Give a server dry run of these manifests, or a whole `clusterState`.",
        ),
        Topic::Children => (
            "the manifests do not show what is deployed by",
            "Add what it deploys to the manifests, with its tracking labels. If that has a diff of \
             its own, allow the topic `children`.",
        ),
        Topic::Hooks => (
            "the input does not show what comes of the hook",
            "Give `previous`, and give no other manifest the hook's name. A changed hook that runs on another occasion has to be read.",
        ),
        Topic::Encrypted => ("SOPS hides values of", "Give the output of sops --decrypt."),
        Topic::Rendering => (
            "the deployer's patches, variables or post-renderers may still alter",
            "Give the manifests as Flux or Argo CD renders them.",
        ),
        Topic::State => (
            "the input does not show all the objects that bear on",
            "Give `clusterState`. What a hook or an operator creates shows only once it has run.",
        ),
        Topic::Conflicts => (
            "no managedFields show who owns the changed fields of",
            "Give live objects that were fetched with kubectl get --show-managed-fields.",
        ),
    }
}

const LOOK_FOR_DELETIONS: &str = "If these are all of the manifests, give `previous`, `release` or \
    `prune`. If the deploy deletes nothing, set `prune` to false.";

/// `diagnostic` is the report's `deletions-unknown`, which knows the deployer or the failed read.
fn deletions(
    setups: &Setups<'_>,
    paired: &Paired<'_>,
    diagnostic: Option<&Diagnostic>,
) -> Option<Unchecked> {
    let needs_live =
        |it: &PairedApplication<'_>| it.setup.searches_live() && !it.setup.knows_history;
    let (message, help) = match diagnostic {
        _ if setups.all().all(|it| it.setup.config.prune == Some(false)) => return None,
        Some(diagnostic) => (
            diagnostic.message.as_str(),
            diagnostic.help.as_deref().unwrap_or(""),
        ),
        None if !setups.in_diff().all(|it| it.setup.looks_for_deletions()) => {
            ("deletions were not looked for", LOOK_FOR_DELETIONS)
        }
        None if paired.lacks_live && setups.in_diff().any(needs_live) => (
            "there are no live objects among which to look for deletions",
            "Give `live` or `previous`. If nothing is deployed yet, set `prune` to false.",
        ),
        None if !paired.all_manifests_read => (
            "deletions were not looked for, because the manifests could not all be read",
            "Fix the errors in the manifests.",
        ),
        None => return None,
    };
    Some(Unchecked::new(Topic::Deletions, message, help))
}
