//! What the controllers do to a workload's pods: `restarts`, `scales` and `image`.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::HashMap;

use super::kind::Kind;
use super::node::Node;
use super::transition::Transition;
use crate::apiserver::equivalent;
use crate::model::Identity;
use crate::model::schema::Type;
use crate::model::value::{Value, zip};
use crate::model::workload::{Workload, is_pod_template};
use crate::report::{Effect, EffectCode};

/// The status can show that no pod is on the live template, but not which template the pods are on.
const UNLESS_IT_RETURNS: &str = ", unless this returns to the template that they run";

pub fn effects(workload: Workload, transition: &Transition<'_>) -> Vec<Effect> {
    if transition.is_creation() || transition.is_deletion() {
        return Vec::new();
    }
    let mut effects = Vec::new();
    effects.extend(restarts(workload, transition));
    effects.extend(scales(workload, transition));
    effects.extend(images(workload, transition));
    effects
}

/// Whether pods that run now go on running, given that the workload does not restart.
pub fn keeps_pods(transition: &Transition<'_>) -> bool {
    let Kind::Workload(workload) = transition.kind else {
        return false;
    };
    if transition.is_creation() || transition.is_replaced {
        return false;
    }
    match workload {
        Workload::CronJob => false,
        Workload::Job => {
            count(transition.status, "active") > 0 && !transition.after.at("spec.suspend").is_true()
        }
        Workload::Pod => !has_finished(transition),
        _ => had_pods(workload, transition) && wants_pods(workload, transition.after),
    }
}

/// Whether a Job or a Pod has run to its end, and will not run again.
pub fn has_finished(transition: &Transition<'_>) -> bool {
    let status = transition.status;
    match transition.kind {
        _ if transition.is_replaced => false,
        Kind::Workload(Workload::Pod) => {
            matches!(status.field("phase").text(), "Succeeded" | "Failed")
        }
        Kind::Workload(Workload::Job) => {
            let mut conditions = status.field("conditions").items().iter();
            conditions.any(|condition| {
                matches!(condition.field("type").text(), "Complete" | "Failed")
                    && condition.field("status").text() == "True"
            })
        }
        _ => false,
    }
}

/// The containers of a pod's spec, init containers and sidecars first.
pub fn containers(pod: Node<'_>) -> Vec<Node<'_>> {
    [pod.each("initContainers"), pod.each("containers")].concat()
}

/// The ordinals of a StatefulSet's pods.
pub fn ordinals(set: Value<'_>) -> Range<i64> {
    let start = count(set, "spec.ordinals.start");
    start..start.saturating_add(replicas(set))
}

/// How many of a StatefulSet's first pods stay on their revision when its template changes.
pub fn held_back(set: Value<'_>) -> i64 {
    if is_on_delete(set) {
        return i64::MAX;
    }
    count(set, "spec.updateStrategy.rollingUpdate.partition")
}

pub fn count(value: Value<'_>, path: &str) -> i64 {
    value.at(path).as_int().unwrap_or(0).max(0)
}

pub fn replicas(object: Value<'_>) -> i64 {
    object.at("spec.replicas").as_int().unwrap_or(1).max(0)
}

fn has_replicas(workload: Workload) -> bool {
    matches!(
        workload,
        Workload::Deployment | Workload::StatefulSet | Workload::ReplicaSet
    )
}

pub fn is_paused(deployment: Value<'_>) -> bool {
    deployment.at("spec.paused").is_true()
}

fn is_on_delete(object: Value<'_>) -> bool {
    object.at("spec.updateStrategy.type").text() == "OnDelete"
}

fn wants_pods(workload: Workload, object: Value<'_>) -> bool {
    !has_replicas(workload) || replicas(object) > 0
}

fn had_pods(workload: Workload, transition: &Transition<'_>) -> bool {
    // A Deployment that was created paused has no ReplicaSet yet.
    let never_started = is_paused(transition.before)
        && is_observed(transition)
        && count(transition.status, "replicas") == 0;
    wants_pods(workload, transition.before) && !never_started
}

/// Whether a controller has written the status.
pub fn is_observed(transition: &Transition<'_>) -> bool {
    count(transition.status, "observedGeneration") > 0
}

/// How many pods the status shows on another template than the live one.
fn outdated_pods(transition: &Transition<'_>, all: &str, updated: &str) -> i64 {
    if !is_observed(transition) {
        return 0;
    }
    count(transition.status, all) - count(transition.status, updated)
}

/// Whether the status shows pods from an earlier template than the live one.
pub fn has_outdated_pods(transition: &Transition<'_>) -> bool {
    match transition.kind {
        Kind::Workload(Workload::Deployment | Workload::StatefulSet) => {
            outdated_pods(transition, "replicas", "updatedReplicas") > 0
        }
        _ => {
            outdated_pods(
                transition,
                "currentNumberScheduled",
                "updatedNumberScheduled",
            ) > 0
        }
    }
}

/// Whether the controller replaces pods that it has made.
pub fn rolls_out(workload: Workload, transition: &Transition<'_>) -> bool {
    !transition.is_creation()
        && !transition.is_deletion()
        && restarts(workload, transition).is_some()
}

pub fn pods(count: i64) -> String {
    match count {
        1 => "1 pod".into(),
        _ => format!("{count} pods"),
    }
}

fn restarts(workload: Workload, transition: &Transition<'_>) -> Option<Effect> {
    if !had_pods(workload, transition) || !wants_pods(workload, transition.after) {
        return None;
    }
    match workload {
        _ if transition.is_replaced => restarts_by_replacement(workload, transition),
        Workload::Deployment => deployment_restarts(transition),
        Workload::StatefulSet => stateful_set_restarts(transition),
        Workload::DaemonSet => daemon_set_restarts(transition),
        // A new template is only for the pods that these make from now on.
        Workload::ReplicaSet | Workload::Job | Workload::CronJob | Workload::Pod => None,
    }
}

/// The garbage collector deletes the pods of the old object, whatever its strategy.
fn restarts_by_replacement(workload: Workload, transition: &Transition<'_>) -> Option<Effect> {
    let after = transition.after;
    let message = match workload {
        Workload::CronJob => return None,
        _ if is_paused(after) || after.at("spec.suspend").is_true() => return None,
        Workload::Job => "the Job runs again",
        Workload::Pod => "the pod starts anew",
        _ => "all its pods at once",
    };
    Some(Effect::new(EffectCode::Restarts, message))
}

/// Whether two templates differ for `Semantic.DeepEqual`, to which 1Gi is 1073741824.
fn differ_in_meaning(transition: &Transition<'_>, old: Value<'_>, new: Value<'_>) -> bool {
    let ty = transition.ty.field("spec").field("template");
    // `equivalent` passes over the fields that the schema lacks, which a newer server may know.
    old != new && (!equivalent(ty, old, new) || differ_in_unknown_fields(ty, old, new))
}

fn differ_in_unknown_fields(ty: Type<'_>, old: Value<'_>, new: Value<'_>) -> bool {
    let mut fields = zip(old, new);
    let mut items = old.items().iter().zip(new.items());
    fields.any(|(key, old, new)| match (ty.known(key), old, new) {
        (Some(ty), Some(old), Some(new)) => differ_in_unknown_fields(ty, old, new),
        _ => old != new,
    }) || items.any(|(old, new)| differ_in_unknown_fields(ty.item(), *old, *new))
}

/// See `syncDeployment` and `EqualIgnoreHash`.
fn deployment_restarts(transition: &Transition<'_>) -> Option<Effect> {
    const HASH_LABEL: &str = "metadata.labels.pod-template-hash";
    let (before, after) = (transition.before, transition.after);
    if is_paused(after) {
        return None;
    }
    let mut message = pods(replicas(before).min(replicas(after)));
    if after.at("spec.strategy.type").text() == "Recreate" && replicas(before) > 1 {
        message += ", all at once";
    }
    let [old, new] = [before, after].map(|deployment| {
        let template = deployment.at("spec.template");
        template.with_path(transition.arena, HASH_LABEL, None)
    });
    let outdated = outdated_pods(transition, "replicas", "updatedReplicas");
    let cause = if differ_in_meaning(transition, old, new) {
        if outdated >= replicas(before) && count(transition.status, "updatedReplicas") == 0 {
            message += UNLESS_IT_RETURNS;
        }
        "spec.template"
    } else if is_paused(before) && outdated > 0 {
        message += ", as the paused rollout resumes";
        "spec.paused"
    } else {
        return None;
    };
    let cause = transition.next().at(cause);
    Some(cause.effect(EffectCode::Restarts, message))
}

/// See `IsPodUpdated`. A template that differs only in formatting, such as of a quantity, gets a
/// new revision. Its generation stays, so its pods do not restart.
fn daemon_set_restarts(transition: &Transition<'_>) -> Option<Effect> {
    let (before, after) = (transition.before, transition.after);
    if is_on_delete(after) {
        return None;
    }
    let (old, new) = (before.at("spec.template"), after.at("spec.template"));
    let outdated = outdated_pods(
        transition,
        "currentNumberScheduled",
        "updatedNumberScheduled",
    );
    let (cause, message) = if differ_in_meaning(transition, old, new) {
        let mut message = "its pod on each node".to_owned();
        if outdated > 0 && count(transition.status, "updatedNumberScheduled") == 0 {
            message += UNLESS_IT_RETURNS;
        }
        ("spec.template", message)
    } else if is_on_delete(before) && outdated > 0 {
        let message = format!("{} that OnDelete held back", pods(outdated));
        ("spec.updateStrategy", message)
    } else {
        return None;
    };
    let cause = transition.next().at(cause);
    Some(cause.effect(EffectCode::Restarts, message))
}

/// See `updateStatefulSet`. Revisions are compared as text, so a reformatted quantity counts as a
/// change.
fn stateful_set_restarts(transition: &Transition<'_>) -> Option<Effect> {
    let (before, after) = (transition.before, transition.after);
    let staying = overlap(&ordinals(before), &ordinals(after));
    let first_updated = ordinals(after).start.saturating_add(held_back(after));
    let updated = overlap(&staying, &(first_updated..i64::MAX));
    let released = overlap(&updated, &outdated_ordinals(transition));
    let effect = |cause, message: String| {
        let cause = transition.next().at(cause);
        Some(cause.effect(EffectCode::Restarts, message))
    };

    if !updated.is_empty() && before.at("spec.template") != after.at("spec.template") {
        let mut message = pods(size(&updated));
        if held_back(after) > 0 {
            message += &format!(", from partition {} up", held_back(after));
        }
        if released == updated {
            message += UNLESS_IT_RETURNS;
        }
        return effect("spec.template", message);
    }
    if !released.is_empty() {
        let message = format!("{} that the strategy held back", pods(size(&released)));
        return effect("spec.updateStrategy", message);
    }
    let renumbered = replicas(before).min(replicas(after)) - size(&staying);
    if renumbered > 0 {
        let message = format!("{}, under other ordinals", pods(renumbered));
        return effect("spec.ordinals.start", message);
    }
    None
}

/// The pods that the live strategy keeps from the live template. The status has only their number.
fn outdated_ordinals(transition: &Transition<'_>) -> Range<i64> {
    let (before, status) = (transition.before, transition.status);
    let all = ordinals(before);
    let not_updated = overlap(
        &all,
        &(all.start..all.start.saturating_add(held_back(before))),
    );
    let outdated =
        outdated_pods(transition, "replicas", "updatedReplicas").clamp(0, size(&not_updated));
    // A rollout goes from the highest ordinal down, and leaves the lowest outdated. If it was
    // undone halfway, the outdated pods are those that it had reached.
    let current = status.field("currentRevision");
    if !current.is_null() && current == status.field("updateRevision") {
        not_updated.end - outdated..not_updated.end
    } else {
        not_updated.start..not_updated.start + outdated
    }
}

fn overlap(one: &Range<i64>, other: &Range<i64>) -> Range<i64> {
    one.start.max(other.start)..one.end.min(other.end)
}

fn size(range: &Range<i64>) -> i64 {
    (range.end - range.start).max(0)
}

fn scales(workload: Workload, transition: &Transition<'_>) -> Option<Effect> {
    let (old, new) = (replicas(transition.before), replicas(transition.after));
    if !has_replicas(workload) || old == new {
        return None;
    }
    let field = transition.next().at("spec.replicas");
    Some(field.effect(EffectCode::Scales, format!("{old} → {new}")))
}

fn images(workload: Workload, transition: &Transition<'_>) -> Vec<Effect> {
    let mut old_images = HashMap::default();
    for container in containers(transition.old().at(workload.pod_spec())) {
        old_images.insert(container.text("name"), container.text("image"));
    }
    let mut effects = Vec::new();
    let delay = LazyCell::new(|| why_images_wait(workload, transition));
    for container in containers(transition.next().at(workload.pod_spec())) {
        let (name, new) = (container.text("name"), container.text("image"));
        if let Some(old) = old_images.get(name).filter(|old| **old != new) {
            let message = format!("{name} {}{}", image_change(old, new), *delay);
            effects.push(container.field("image").effect(EffectCode::Image, message));
        }
    }
    effects
}

/// The end of the message of an image that restarts no pod.
fn why_images_wait(workload: Workload, transition: &Transition<'_>) -> &'static str {
    let after = transition.after;
    match workload {
        _ if restarts(workload, transition).is_some() => "",
        _ if !wants_pods(workload, after) => ", with no replicas to run it",
        Workload::Deployment if is_paused(after) => ", once the paused rollout resumes",
        _ if !keeps_pods(transition) => "",
        Workload::ReplicaSet => ", only as pods are deleted",
        _ if is_on_delete(after) => ", only as pods are deleted (OnDelete)",
        _ if held_back(after) > 0 => ", but the partition holds back the running pods",
        _ => "",
    }
}

/// Leaves out the repository where that stays, as in `1.2 → 1.3`, and a long tag that stays beside a
/// digest that changes.
fn image_change(old: &str, new: &str) -> String {
    let (old_repository, old_version) = split_image(old);
    let (new_repository, new_version) = split_image(new);
    if old_repository != new_repository || old_version.is_empty() || new_version.is_empty() {
        return format!("{} → {}", shortened(old), shortened(new));
    }
    if let (Some((old_tag, old_digest)), Some((new_tag, new_digest))) = (
        old_version.split_once(DIGEST),
        new_version.split_once(DIGEST),
    ) && old_tag == new_tag
    {
        let digits = old_digest.chars().zip(new_digest.chars());
        let same = digits.take_while(|(old, new)| old == new).count();
        let (gap, skipped) = match same {
            ..DIGEST_DIGITS => ("", 0),
            _ => ("…", same - DIGEST_DIGITS / 2),
        };
        let tag = if old_tag.len() > DIGEST_DIGITS {
            ""
        } else {
            old_tag
        };
        let [old, new] = [old_digest, new_digest].map(|digest| {
            let shown = String::from_iter(digest.chars().skip(skipped).take(DIGEST_DIGITS));
            format!("{tag}{DIGEST}{gap}{shown}")
        });
        return format!("{old} → {new}");
    }
    format!("{} → {}", shortened(old_version), shortened(new_version))
}

const DIGEST: &str = "sha256:";
/// Container tools show this many digits of a digest.
const DIGEST_DIGITS: usize = 12;

/// The repository, and the tag and digest. A registry's port is no tag.
fn split_image(image: &str) -> (&str, &str) {
    let last_part = image.rfind('/').unwrap_or(0);
    let mut characters = image.char_indices();
    let end = characters.find(|(at, character)| *at >= last_part && ":@".contains(*character));
    let (repository, version) = image.split_at(end.map_or(image.len(), |(at, _)| at));
    (repository, version.trim_start_matches([':', '@']))
}

/// An image or its version, with only the start of its digest.
fn shortened(version: &str) -> &str {
    let end = version
        .find(DIGEST)
        .map(|at| at + DIGEST.len() + DIGEST_DIGITS);
    end.and_then(|end| version.get(..end)).unwrap_or(version)
}

/// The path of a pod template. A custom resource, such as an Argo Rollout, has one if its
/// `spec.template` has containers. A Pod is its own template, and has no such path.
pub fn pod_template(kind: Kind, object: Value<'_>) -> Option<&'static str> {
    const CUSTOM: &str = "spec.template";
    match kind {
        Kind::Workload(workload) => workload.pod_template(),
        Kind::Other => is_pod_template(Type::any(), object.at(CUSTOM)).then_some(CUSTOM),
        _ => None,
    }
}

pub fn is_owned_by_a_workload(object: Value<'_>) -> bool {
    let mut owners = object.at("metadata.ownerReferences").items().iter();
    owners.any(|it| Workload::of(&Identity::of(*it, *it)).is_some())
}
