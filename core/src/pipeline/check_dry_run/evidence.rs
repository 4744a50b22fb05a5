//! What a dry run's managedFields and last-applied annotation show about the manifest that it was
//! made from.
//!
//! A change that the manifest asks for and the dry run lacks has two explanations: the dry run is
//! of an older manifest, or admission undoes the change. The server records ownership before
//! admission runs, and kubectl writes the manifest to last-applied, so these usually show which
//! explanation holds.

use std::cell::OnceCell;

use crate::apiserver::fold_aliases;
use crate::model::difference::compare;
use crate::model::managed_fields::{LAST_APPLIED, Manager, Ownership};
use crate::model::path::{Path, Step, atomic_list_around};
use crate::model::value::{Value, json};
use crate::pipeline::pair::own_last_applied;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Apply, Op};

/// Why a dry run lacks a change.
pub enum Explanation {
    Admission,
    OlderManifest,
    /// With no schema, what the offline prediction removes may be defaults.
    UnknownDefaults,
    Unknown,
}

pub struct DryRunEvidence<'i, 'a> {
    input: &'i ResourceInput<'a>,
    predicted: &'i Predicted<'a>,
    /// The manifest as the deployer sends it.
    sent: Value<'a>,
    /// The dry run's last-applied annotation, if it differs from the live object's.
    pub last_applied: Option<Value<'a>>,
    /// `last_applied`, or else the previous manifest as it was sent.
    last_sent: Option<Value<'a>>,
    last_sent_differs: OnceCell<bool>,
}

impl<'i, 'a> DryRunEvidence<'i, 'a> {
    pub fn new(input: &'i ResourceInput<'a>, predicted: &'i Predicted<'a>) -> Self {
        let (server, pair) = (input.server(), input.pair);
        let fold = |manifest| fold_aliases(server.arena, server.ty, manifest);
        let last_applied = (pair.dry_run.as_ref())
            .filter(|_| predicted.plan.writes_last_applied)
            .and_then(|dry_run| own_last_applied(dry_run, pair.live.as_ref()))
            .and_then(|text| json::parse(server.arena, text).ok())
            .filter(|manifest| manifest.is_map())
            .map(fold);
        Self {
            input,
            predicted,
            sent: fold(predicted.plan.sent),
            last_applied,
            last_sent: last_applied.or(predicted.plan.previous.map(fold)),
            last_sent_differs: OnceCell::new(),
        }
    }

    pub fn at(&self, version: Value<'a>, path: &[Step<'a>]) -> Option<Value<'a>> {
        let server = self.input.server();
        server.ty.lookup(server.arena, version, path)
    }

    pub fn last_sent_differs(&self) -> bool {
        let compare = || {
            self.last_sent
                .is_some_and(|last| self.is_another_manifest(last))
        };
        *self.last_sent_differs.get_or_init(compare)
    }

    /// Metadata is left aside, since a deployer adds labels and annotations of its own.
    fn is_another_manifest(&self, other: Value<'a>) -> bool {
        let server = self.input.server();
        let [other, sent] = [other, self.sent].map(|manifest| {
            let manifest = manifest.without(server.arena, "metadata");
            manifest.without(server.arena, "status")
        });
        other != sent && server.defaulted(other) != server.defaulted(sent)
    }

    /// The changed paths, in the units that an apply sets: fields, keyed items and atomic values,
    /// and whole lists where items move.
    pub fn changed_units(&self, live: Value<'a>, next: Value<'a>) -> Vec<Path<'a>> {
        let server = self.input.server();
        let mut units = Vec::new();
        for difference in compare(server.arena, server.ty, live, next) {
            let mut unit = difference.path;
            if difference.op == Op::Move {
                unit.pop();
            }
            unit.truncate(atomic_list_around(&unit).map_or(unit.len(), <[_]>::len));
            if units.last() != Some(&unit) {
                units.push(unit);
            }
        }
        units
    }

    /// What the dry run changes, and the offline prediction does not.
    pub fn units_only_in_dry_run(&self, live: Value<'a>) -> Vec<Path<'a>> {
        let mut units = self.changed_units(live, self.predicted.next);
        units.retain(|unit| self.at(self.predicted.offline, unit) == self.at(live, unit));
        units
    }

    /// A server-side apply owns exactly what it sent, and nothing that admission adds. Metadata is
    /// left aside, since a deployer adds labels and annotations of its own.
    pub fn was_sent_but_is_not_declared(&self, unit: &[Step<'a>]) -> bool {
        let is_listed = |entry: &Manager<'a>| {
            entry.is_applier(self.input.applier.name)
                && matches!(self.ownership(entry, unit), Some(Ownership::Listed(_)))
        };
        !unit.contains(&Step::Field("metadata"))
            && self.at(self.sent, unit).is_none()
            && self.at(self.predicted.offline, unit).is_none()
            && self.input.dry_run_managers.iter().any(is_listed)
    }

    /// Whether live has a value from other managers alone.
    fn was_set_by_others(&self, unit: &[Step<'a>]) -> bool {
        let managers = self.input.server().managers.iter();
        let mut owners = managers.filter(|entry| self.ownership(entry, unit).is_some());
        owners.clone().next().is_some() && !owners.any(|entry| self.input.applier.wrote(entry))
    }

    pub fn explain(&self, live: Value<'a>, unit: &[Step<'a>]) -> Explanation {
        let declared = self.at(self.sent, unit);
        let is_as_last_sent = self.last_sent.map(|last| self.at(last, unit) == declared);
        let dry_run = self.input.pair.dry_run.as_ref();
        let has_last_applied = self.predicted.plan.writes_last_applied
            && dry_run.is_some_and(|it| it.annotation(LAST_APPLIED).is_some());
        if has_last_applied && is_as_last_sent == Some(false) {
            return Explanation::OlderManifest;
        }
        if self.last_applied.is_some() {
            return Explanation::Admission;
        }

        let managers = self.input.dry_run_managers.iter();
        let mut own_entries = managers.filter(|entry| self.input.applier.wrote(entry));
        let has_own_entry = own_entries.clone().next().is_some();
        let owned = own_entries.find_map(|entry| self.ownership(entry, unit));
        let is_server_side = self.input.applier.apply == Apply::Server;
        let by_ownership = match (declared, owned) {
            // The applier has not given up what left the manifest. An update owns defaults too.
            (None, Some(Ownership::Listed(_))) if is_server_side => Explanation::OlderManifest,
            (None, None) if has_own_entry && is_server_side => Explanation::Admission,
            // The server was sent all these parts, and has dropped them. A Secret's `stringData`
            // stays owned, though, when someone deletes its `data`.
            (Some(_), Some(Ownership::Listed(parts)))
                if !parts.is_leaf()
                    && self.at(live, unit).is_none()
                    && unit != [Step::Field("data")] =>
            {
                Explanation::Admission
            }
            (Some(value), None) if self.would_be_owned(value, unit) => Explanation::OlderManifest,
            _ => Explanation::Unknown,
        };
        // What the manifest does not set may follow from any field that it does, and a patch mixes
        // up items with equal keys.
        let depends_on_the_rest = declared.is_none() || self.predicted.plan.met_duplicates;
        let is_same_manifest =
            || is_as_last_sent == Some(true) && !(depends_on_the_rest && self.last_sent_differs());
        // `kubectl apply --dry-run=client` prints live without managedFields, drift and all.
        let may_be_a_copy =
            || self.input.dry_run_managers.is_empty() && self.was_set_by_others(unit);
        let may_be_defaults = || match (declared, self.at(live, unit)) {
            (Some(declared), Some(stored)) => only_adds_keys(declared, stored),
            _ => false,
        };
        match by_ownership {
            Explanation::Unknown if is_same_manifest() && !may_be_a_copy() => {
                Explanation::Admission
            }
            Explanation::Unknown if !self.input.server().has_schema && may_be_defaults() => {
                Explanation::UnknownDefaults
            }
            explanation => explanation,
        }
    }

    /// Whether the dry run's managedFields would give the applier a value that it sets. An update
    /// does not own a zero value, or a field that the server does not know.
    fn would_be_owned(&self, value: Value<'a>, unit: &[Step<'a>]) -> bool {
        let (input, managers) = (self.input, self.input.dry_run_managers);
        let is_stored = !value.is_zero() && input.server().has_schema;
        !managers.is_empty()
            && (input.applier.apply == Apply::Server
                || is_stored
                || managers.iter().any(|it| self.ownership(it, unit).is_some()))
    }

    /// A server-side apply owns a Secret's value under the field in which it was sent.
    fn ownership(&self, entry: &Manager<'a>, path: &[Step<'a>]) -> Option<Ownership<'a>> {
        let server = self.input.server();
        let at = |path: &[Step<'a>]| entry.fields.ownership_at(server.arena, server.ty, path);
        match path {
            [Step::Field("data"), rest @ ..] => {
                at(path).or_else(|| at(&[&[Step::Field("stringData")], rest].concat()))
            }
            _ => at(path),
        }
    }
}

/// Whether `whole` is `part` with more keys in some of its maps.
fn only_adds_keys<'a>(part: Value<'a>, whole: Value<'a>) -> bool {
    match (part, whole) {
        (Value::Map(map), Value::Map(_)) => {
            (map.entries().iter()).all(|(key, child)| only_adds_keys(*child, whole.field(key)))
        }
        (Value::List(items), Value::List(others)) => {
            let mut pairs = items.iter().zip(others);
            items.len() == others.len() && pairs.all(|(item, other)| only_adds_keys(*item, *other))
        }
        _ => part == whole,
    }
}
