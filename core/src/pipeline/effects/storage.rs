//! `loses-data`: deleting an object deletes the data in it.

use foldhash::HashMap;

use super::DiffInput;
use super::kind::Kind;
use super::transition::Transition;
use super::workload::ordinals;
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::report::{Effect, EffectCode};

#[derive(Default)]
pub struct DataLossCheck<'a> {
    /// The losses that no reclaim policy prevents.
    certain: Vec<(usize, Effect)>,
    deleted_claims: Vec<(usize, DeletedClaims)>,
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
}

impl Claim {
    fn of(claim: Value<'_>) -> Self {
        Self {
            id: None,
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
        (policy.value.text() == "Delete" && !templates.is_empty()).then(|| Self {
            what,
            path: Some(policy.path()),
            claims: templates.iter().copied().map(Claim::of).collect(),
        })
    }
}

impl<'a> DataLossCheck<'a> {
    pub fn note(&mut self, id: Identity<'a>, position: usize, facts: StorageFacts) {
        if let Some(message) = facts.certain_loss {
            let effect = Effect::new(EffectCode::LosesData, message);
            self.certain.push((position, effect));
        }
        if let Some(claims) = facts.deleted_claims {
            self.deleted_claims.push((position, claims));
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
        for (position, deleted) in self.deleted_claims {
            let retained: Vec<_> = deleted.claims.iter().map(|it| policies.of(it)).collect();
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
}

impl<'a> ReclaimPolicies<'a> {
    fn new(diff: DiffInput<'a>, written_volumes: HashMap<&'a str, bool>) -> Self {
        let mut policies = Self::default();
        let paired = diff.paired;
        let pruned = diff.pruned.iter().filter_map(|pruned| pruned.object);
        let deployed = paired.pairs.iter().filter_map(|pair| diff.deployed(pair));
        for object in pruned.chain(&paired.extraneous).chain(deployed) {
            policies.add(object);
        }
        // Deployers prune last, so a policy that this deploy sets is in force by then.
        policies.volumes.extend(written_volumes);
        policies
    }

    fn add(&mut self, object: &Object<'a>) {
        let (id, value) = (object.id, object.value);
        if Kind::of(&id) == Kind::Volume {
            self.volumes.insert(id.name, retains(value));
            let claim = value.at("spec.claimRef");
            let claim = (claim.field("namespace").text(), claim.field("name").text());
            self.reserved.insert(claim, id.name);
        } else if (id.group(), id.kind) == ("storage.k8s.io", "StorageClass") {
            let retains = value.field("reclaimPolicy").text() == "Retain";
            self.classes.insert(id.name, retains);
        }
    }

    /// Whether a claim's data outlives it, or `None` where the input does not say.
    fn of(&self, claim: &Claim) -> Option<bool> {
        let volume = match &claim.id {
            Some((namespace, name)) if claim.volume.is_empty() => {
                let id = (namespace.as_str(), name.as_str());
                self.reserved.get(&id).copied()
            }
            _ => Some(claim.volume.as_str()),
        };
        let of_volume = volume.and_then(|name| self.volumes.get(name));
        of_volume
            .or(self.classes.get(claim.class.as_str()))
            .copied()
    }
}
