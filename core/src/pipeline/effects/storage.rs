//! `loses-data`: deleting an object deletes the data in it.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::DiffInput;
use super::kind::Kind;
use super::transition::Transition;
use super::workload::ordinals;
use crate::deployer::Moment;
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::report::{Effect, EffectCode};

#[derive(Default)]
pub struct DataLossCheck<'a> {
    /// The losses that no reclaim policy prevents.
    certain: Vec<(usize, Effect)>,
    deleted_claims: Vec<(usize, DeletedClaims, Moment)>,
    /// For each volume that the deploy writes, whether it will keep its data without its claim.
    written_volumes: HashMap<&'a str, bool>,
}

/// What one object's change means for data.
#[derive(Clone, Default)]
pub struct StorageFacts {
    certain_loss: Option<&'static str>,
    deleted_claims: Option<DeletedClaims>,
    /// For a volume that is written, whether it will keep its data without its claim.
    retains: Option<bool>,
}

/// Claims that are deleted. Their volumes' reclaim policies decide whether the data is deleted too.
#[derive(Clone)]
struct DeletedClaims {
    /// The message's start, which says what is deleted.
    what: &'static str,
    path: Option<String>,
    claims: Vec<Claim>,
}

#[derive(Clone)]
struct Claim {
    /// Its namespace and name, for a claim that is an object of its own.
    id: Option<(String, String)>,
    volume: String,
    class: String,
    /// For a StatefulSet's template, the claims that were made from it.
    instances: Option<Instances>,
}

/// The claims named `PREFIX-ORDINAL`.
#[derive(Clone)]
struct Instances {
    namespace: String,
    prefix: String,
    /// The ordinals of the StatefulSet's pods before the deploy, and those that it keeps.
    ordinals: Range<i64>,
    kept: Range<i64>,
}

impl Claim {
    fn of(claim: Value<'_>) -> Self {
        Self {
            id: None,
            instances: None,
            volume: claim.at("spec.volumeName").text().into(),
            class: claim.at("spec.storageClassName").text().into(),
        }
    }
}

impl StorageFacts {
    pub fn of(transition: &Transition<'_>) -> Self {
        let (id, before) = (transition.id, transition.before);
        let mut facts = Self::default();
        if transition.kind == Kind::Volume && !transition.is_deletion() {
            facts.retains = Some(retains(transition.after));
            if is_reclaimed_at_once(transition) {
                facts.certain_loss =
                    Some("it is released already, so its storage is deleted at once");
            }
        }
        if transition.kind == Kind::Workload(Workload::StatefulSet) {
            facts.deleted_claims = DeletedClaims::of_stateful_set(transition);
        }
        if !transition.is_deletion() && !transition.is_replaced {
            return facts;
        }
        if transition.kind == Kind::Claim {
            facts.deleted_claims = Some(DeletedClaims {
                what: "its volume is released",
                path: None,
                claims: vec![Claim {
                    id: Some((id.namespace.into(), id.name.into())),
                    ..Claim::of(before)
                }],
            });
        }
        facts.certain_loss = Some(match transition.kind {
            Kind::Namespace => "everything in the namespace is deleted",
            Kind::Crd => "every object of this kind is deleted, in every namespace",
            Kind::Volume if before.is_null() => {
                "its storage is deleted, unless its policy is Retain"
            }
            Kind::Volume if !retains(before) => "its reclaim policy does not keep the storage",
            _ => return facts,
        });
        facts
    }
}

impl DeletedClaims {
    /// See `updateClaimOwnerRefForSetAndPod`.
    fn of_stateful_set(transition: &Transition<'_>) -> Option<Self> {
        const WHEN_DELETED: &str = "spec.persistentVolumeClaimRetentionPolicy.whenDeleted";
        const WHEN_SCALED: &str = "spec.persistentVolumeClaimRetentionPolicy.whenScaled";
        let templates = transition.before.at("spec.volumeClaimTemplates").items();
        let (old, new) = (ordinals(transition.before), ordinals(transition.after));
        let (policy, what) = if transition.is_deletion() || transition.is_replaced {
            (
                transition.old().at(WHEN_DELETED),
                "its pods' claims are deleted",
            )
        } else if !old.is_empty() && (new.start > old.start || new.end < old.end) {
            let what = "the claims of the removed pods are deleted";
            (transition.next().at(WHEN_SCALED), what)
        } else {
            return None;
        };
        let keeps_any = !transition.is_deletion() && !transition.is_replaced;
        let of_template = |template: &Value<'_>| Claim {
            instances: Some(Instances {
                namespace: transition.id.namespace.into(),
                prefix: format!(
                    "{}-{}",
                    template.at("metadata.name").text(),
                    transition.id.name
                ),
                ordinals: old.clone(),
                kept: if keeps_any { new.clone() } else { 0..0 },
            }),
            ..Claim::of(*template)
        };
        (policy.value.text() == "Delete" && !templates.is_empty()).then(|| Self {
            what,
            path: Some(policy.path()),
            claims: templates.iter().map(of_template).collect(),
        })
    }
}

impl<'a> DataLossCheck<'a> {
    /// `moment` is when the claims are deleted, if any are.
    pub fn note(&mut self, id: Identity<'a>, position: usize, facts: StorageFacts, moment: Moment) {
        if let Some(message) = facts.certain_loss {
            let effect = Effect::new(EffectCode::LosesData, message);
            self.certain.push((position, effect));
        }
        if let Some(claims) = facts.deleted_claims {
            self.deleted_claims.push((position, claims, moment));
        }
        if let Some(retains) = facts.retains {
            self.written_volumes.insert(id.name, retains);
        }
    }

    pub fn losses(self, diff: DiffInput<'a>) -> Vec<(usize, Effect)> {
        let mut losses = self.certain;
        if self.deleted_claims.is_empty() {
            return losses;
        }
        let policies = ReclaimPolicies::new(diff, self.written_volumes);
        for (position, deleted, moment) in self.deleted_claims {
            let retained: Vec<_> = deleted
                .claims
                .iter()
                .flat_map(|it| policies.of_all(it, moment))
                .collect();
            let message = if retained.contains(&Some(false)) {
                format!("{}, and the data is deleted", deleted.what)
            } else if retained.contains(&None) {
                format!(
                    "{}, and the data is deleted unless the reclaim policy is Retain",
                    deleted.what
                )
            } else {
                continue;
            };
            let effect = Effect {
                path: deleted.path,
                ..Effect::new(EffectCode::LosesData, message)
            };
            losses.push((position, effect));
        }
        losses
    }
}

/// Whether a volume that has lost its claim stops retaining its data. See `reclaimVolume`.
fn is_reclaimed_at_once(transition: &Transition<'_>) -> bool {
    let [had_claim, has_claim] =
        [transition.before, transition.after].map(|it| !it.at("spec.claimRef").is_null());
    let is_released = matches!(
        transition.status.field("phase").text(),
        "Released" | "Failed"
    );
    is_released
        && (has_claim || !had_claim)
        && retains(transition.before)
        && !retains(transition.after)
}

/// A volume that names no policy is given `Retain`.
fn retains(volume: Value<'_>) -> bool {
    let policy = volume.at("spec.persistentVolumeReclaimPolicy");
    matches!(policy.text(), "" | "Retain")
}

/// Which volumes and storage classes of the input keep the data of a deleted claim.
#[derive(Default)]
struct ReclaimPolicies<'a> {
    volumes: HashMap<&'a str, bool>,
    /// The volume that is reserved for a claim, by the claim's namespace and name.
    reserved: HashMap<(&'a str, &'a str), &'a str>,
    classes: HashMap<&'a str, bool>,
    /// The policy that this deploy gives a volume, and the volume's manifest.
    written: HashMap<&'a str, (bool, Value<'a>)>,
    /// Claims with their ordinals, by their namespace and the rest of their name.
    numbered_claims: HashMap<(&'a str, &'a str), BTreeMap<i64, Claim>>,
}

impl<'a> ReclaimPolicies<'a> {
    fn new(diff: DiffInput<'a>, written_volumes: HashMap<&'a str, bool>) -> Self {
        let mut policies = Self::default();
        let paired = diff.paired;
        let pruned = diff.pruned.iter().filter_map(|pruned| pruned.object);
        let deployed = |is_skipped| {
            let pairs = paired.pairs.iter();
            let pairs =
                pairs.filter(move |it| (!paired.has_cluster && it.is_skipped) == is_skipped);
            pairs.filter_map(move |pair| diff.deployed(pair))
        };
        // The later counts. A skipped object's previous manifest may never have been written.
        for object in deployed(true)
            .chain(pruned)
            .chain(&paired.extraneous)
            .chain(&paired.related)
            .chain(deployed(false))
        {
            policies.add(object);
        }
        let manifests = paired.pairs.iter().map(|pair| &pair.manifest);
        for volume in manifests.filter(|it| Kind::of(&it.id) == Kind::Volume) {
            if let Some(retains) = written_volumes.get(volume.id.name) {
                policies
                    .written
                    .insert(volume.id.name, (*retains, volume.value));
            }
        }
        policies
    }

    fn add(&mut self, object: &Object<'a>) {
        let (id, value) = (object.id, object.value);
        if Kind::of(&id) == Kind::Volume {
            self.volumes.insert(id.name, retains(value));
            let claim = value.at("spec.claimRef");
            let claim = (claim.field("namespace").text(), claim.field("name").text());
            self.reserved.insert(claim, id.name);
        } else if Kind::of(&id) == Kind::Claim
            && let Some((prefix, ordinal)) = id.name.rsplit_once('-')
            && let Ok(ordinal) = ordinal.parse()
        {
            let claim = Claim {
                id: Some((id.namespace.into(), id.name.into())),
                ..Claim::of(value)
            };
            self.numbered_claims
                .entry((id.namespace, prefix))
                .or_default()
                .insert(ordinal, claim);
        } else if (id.group(), id.kind) == ("storage.k8s.io", "StorageClass") {
            let retains = value.field("reclaimPolicy").text() == "Retain";
            self.classes.insert(id.name, retains);
        }
    }

    /// As [`Self::of`], for each claim of a template. A class only gives a volume its first policy,
    /// so it counts only for the claims that the input lacks.
    fn of_all(&self, claim: &Claim, moment: Moment) -> Vec<Option<bool>> {
        let Some(Instances {
            namespace,
            prefix,
            ordinals,
            kept,
        }) = &claim.instances
        else {
            return vec![self.of(claim, moment)];
        };
        let known = self
            .numbered_claims
            .get(&(namespace.as_str(), prefix.as_str()));
        let known = known
            .into_iter()
            .flatten()
            .filter(|(it, _)| ordinals.contains(it) && !kept.contains(it));
        let mut all: Vec<_> = known.map(|(_, it)| self.of(it, moment)).collect();
        let staying = ordinals
            .end
            .min(kept.end)
            .saturating_sub(ordinals.start.max(kept.start))
            .max(0);
        let deleted = ordinals
            .end
            .saturating_sub(ordinals.start)
            .saturating_sub(staying);
        if all.is_empty() || usize::try_from(deleted).is_ok_and(|it| it > all.len()) {
            all.push(self.of(claim, moment));
        }
        all
    }

    /// Whether the data outlives a claim that is deleted at `moment`, or `None` where the input does
    /// not say.
    fn of(&self, claim: &Claim, moment: Moment) -> Option<bool> {
        let volume = match &claim.id {
            Some((namespace, name)) if claim.volume.is_empty() => {
                let id = (namespace.as_str(), name.as_str());
                self.reserved.get(&id).copied()
            }
            _ => Some(claim.volume.as_str()),
        };
        let before = volume.and_then(|name| self.volumes.get(name)).copied();
        let of_volume = match volume.and_then(|name| self.written.get(name)) {
            // A policy that comes too late saves nothing, but it still deletes a released volume.
            Some(&(retains, manifest)) => {
                Some(retains && (moment.follows_write_of(manifest) || before != Some(false)))
            }
            None => before,
        };
        of_volume.or(self.classes.get(claim.class.as_str()).copied())
    }
}
