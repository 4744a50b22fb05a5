//! Adds up what the deploy's objects are charged against each ResourceQuota.

use foldhash::HashMap;

use super::{Write, prunes_first};
use crate::apiserver::Charge;
use crate::model::quantity::Quantity;
use crate::model::value::Value;
use crate::model::{ClusterState, ObjectKey, Order};
use crate::pipeline::DiffInput;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic};

/// How much more an object is charged after its write.
pub fn change_in_charges<'a>(
    input: &ResourceInput<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> Vec<Charge> {
    let (server, id) = (input.server(), &input.pair.manifest.id);
    let mut charges = server.charges(id, after);
    for old in server.charges(id, before) {
        match charges.iter_mut().find(|it| it.is_like(&old)) {
            Some(charge) => charge.amount -= old.amount,
            None => charges.push(Charge {
                amount: -old.amount,
                ..old
            }),
        }
    }
    charges.retain(|charge| charge.amount != 0);
    charges
}

/// One resource of one quota.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Account<'a> {
    pub namespace: &'a str,
    pub quota: String,
    pub resource: String,
}

impl<'a> Account<'a> {
    pub fn new(namespace: &'a str, charge: &Charge) -> Self {
        Self {
            namespace,
            quota: charge.quota.clone(),
            resource: charge.resource.clone(),
        }
    }

    pub fn key(&self, diff: DiffInput<'a>) -> ObjectKey<'a> {
        ObjectKey::core(
            "ResourceQuota",
            self.namespace,
            diff.arena.alloc_str(&self.quota),
        )
    }

    /// An amount in the quota before the deploy, from `spec.hard`, `status.hard` or `status.used`.
    pub fn before(&self, diff: DiffInput<'a>, list: &str) -> Option<Quantity> {
        let quota = diff.state.before(self.key(diff)).object()?;
        Quantity::of(quota.at(list).field(&self.resource))
    }

    /// The limit once the deploy is done.
    pub fn hard(&self, diff: DiffInput<'a>) -> Option<Quantity> {
        self.hard_by(diff, ClusterState::after)
    }

    fn hard_by(
        &self,
        diff: DiffInput<'a>,
        look_up: fn(&ClusterState<'a>, ObjectKey<'a>) -> crate::model::Lookup<'a>,
    ) -> Option<Quantity> {
        let quota = look_up(diff.state, self.key(diff)).object()?;
        Quantity::of(quota.at("spec.hard").field(&self.resource))
    }
}

/// What the deploy has added to each account so far.
pub struct Ledger<'a> {
    diff: DiffInput<'a>,
    added: HashMap<Account<'a>, i128>,
}

impl<'a> Ledger<'a> {
    /// What a write gives back is free again only when a controller has counted, which may be before
    /// any other write. So it counts from the start.
    pub(super) fn new(diff: DiffInput<'a>, writes: &[Write<'a>]) -> Self {
        let mut ledger = Self {
            diff,
            added: HashMap::default(),
        };
        for write in writes {
            for charge in write.needs.charges.iter().filter(|it| it.amount < 0) {
                ledger.add(write.pair.manifest.id.namespace, charge, charge.amount);
            }
        }
        ledger.release_pruned(true);
        ledger
    }

    pub fn added(&self, account: &Account<'a>) -> i128 {
        self.added.get(account).copied().unwrap_or(0)
    }

    fn add(&mut self, namespace: &'a str, charge: &Charge, amount: i128) {
        let total = self
            .added
            .entry(Account::new(namespace, charge))
            .or_default();
        *total = total.saturating_add(amount);
    }

    /// Gives back the charges of the objects that are pruned before the writes, or of the others.
    pub(super) fn release_pruned(&mut self, are_first: bool) {
        let diff = self.diff;
        for pruned in diff.pruned {
            if prunes_first(pruned.setup.deployer) == are_first
                && let Some(object) = pruned.object
            {
                let server = diff.context.server(diff.arena, diff.state, &pruned.id);
                for charge in server.charges(&pruned.id, object.value) {
                    self.add(pruned.id.namespace, &charge, -charge.amount);
                }
            }
        }
    }

    pub(super) fn charge(&mut self, write: &Write<'a>) {
        for charge in write.needs.charges.iter().filter(|it| it.amount > 0) {
            self.add(write.pair.manifest.id.namespace, charge, charge.amount);
        }
    }

    /// The server goes by a quota's status, which a controller updates a moment after the quota is
    /// written. So a write is certain to be denied only if it fits neither the old limit nor the new.
    pub(super) fn overruns(&self, write: &Write<'a>) -> Vec<Diagnostic> {
        let (diff, manifest) = (self.diff, &write.pair.manifest);
        let mut found = Vec::new();
        for charge in write.needs.charges.iter().filter(|it| it.amount > 0) {
            let account = Account::new(manifest.id.namespace, charge);
            let used = account
                .before(diff, "status.used")
                .map_or(0, Quantity::nanos);
            let added = self.added(&account);
            let total = used.saturating_add(added).saturating_add(charge.amount);
            let exceeded = |hard: Option<Quantity>| hard.filter(|hard| total > hard.nanos());
            let old = exceeded(account.before(diff, "status.hard"));
            let new = match diff.state.order(account.key(diff), manifest.id.key()) {
                Order::After => old,
                _ => exceeded(account.hard_by(diff, ClusterState::get)),
            };
            let Some(hard) = new else { continue };
            // The server has just found room for it alone, so the state is out of date.
            let fits_alone = used.saturating_add(charge.amount) <= hard.nanos();
            if write.needs.passed_dry_run && old.is_some() && !fits_alone {
                continue;
            }
            let mut message = format!(
                "it exceeds the ResourceQuota {}, which allows {} of {}: {} in use",
                charge.quota,
                hard.text_of(hard.nanos()),
                charge.resource,
                hard.text_of(used),
            );
            if added > 0 {
                message += ", and other objects of this deploy take more";
            }
            let mut code = Code::AdmissionDenied;
            if old.is_none() {
                code = Code::AdmissionWarning;
                message += ". It is denied if that limit is in force by then";
            }
            let help = "Raise the quota, ask for less, or free some of it in an earlier deploy.";
            found.push(Diagnostic::new(code, message, help).with_range(manifest.origin.range(&[])));
        }
        found
    }
}
