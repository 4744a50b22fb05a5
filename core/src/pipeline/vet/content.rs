//! Whether a dry run was made from this manifest.
//!
//! A change that the manifest asks for and the dry run lacks has two explanations: the dry run is
//! of an older manifest, or admission undoes the change. The server records ownership before
//! admission runs, and kubectl records the manifest, so those two usually tell which it is.

use std::cell::OnceCell;

use super::{Fit, misfit};
use crate::apiserver::fold_aliases;
use crate::model::Finding;
use crate::model::difference::compare;
use crate::model::managed_fields::{LAST_APPLIED, Manager, Ownership};
use crate::model::path::{Path, Step, atomic_list_around};
use crate::model::value::{Value, json};
use crate::pipeline::case::Case;
use crate::pipeline::keep;
use crate::pipeline::mask::Masks;
use crate::pipeline::pair::own_last_applied;
use crate::pipeline::predict::Predicted;
use crate::report::{Apply, Code, Method, Op, Severity};
use crate::rules::MatchingRule;

/// Why a dry run lacks a change.
enum Explanation {
    Admission,
    OlderManifest,
    Unknown,
}

pub fn fit<'a>(case: &Case<'a>, predicted: &Predicted<'a>, rules: &[MatchingRule<'a>]) -> Fit<'a> {
    let inquiry = Inquiry::new(case, predicted);
    // Rules and decryption alter what is sent.
    let is_sent_as_known = rules.is_empty() && !predicted.plan.has_placeholders;
    if is_sent_as_known && inquiry.recorded.is_some() && inquiry.last_sent_differs() {
        let what = "the dry run's last-applied annotation holds another manifest";
        return Fit::Misfit(misfit(None, what));
    }
    let Some(live) = predicted.live else {
        return Fit::Fits;
    };
    let mut changes = inquiry.units_changed(live, predicted.offline);
    let is_lacking = |unit: &Path<'a>| inquiry.at(predicted.next, unit) == inquiry.at(live, unit);
    if changes.iter().any(is_lacking) && !rules.is_empty() {
        // The dry run may be of `toApply`, which rightly lacks the changes that rules ignore.
        changes = inquiry.units_changed(live, offline_under_rules(case, predicted, rules));
    }

    let mut unexplained = None;
    for unit in changes.iter().filter(|unit| is_lacking(unit)) {
        match inquiry.explain(live, unit) {
            Explanation::Admission => {}
            Explanation::Unknown => unexplained = unexplained.or(Some(unit)),
            Explanation::OlderManifest => {
                let what = "changes with this manifest, but the dry run is of another";
                return Fit::Misfit(misfit(Some(unit), what));
            }
        }
    }
    let Some(unit) = unexplained else {
        return Fit::Fits;
    };
    // A request of our own is of this manifest, and changes of the server's own show that
    // something mutates this object.
    let has_own_changes = || {
        let units = inquiry.units_changed(live, predicted.next);
        let mut units = units.iter();
        units.any(|unit| inquiry.at(predicted.offline, unit) == inquiry.at(live, unit))
    };
    if case.pair.dry_run_was_requested || has_own_changes() {
        let what = "changes with this manifest but not in the dry run, so admission seems to undo \
                    the change";
        let help = "If that is not meant, look at the cluster's mutating webhooks and policies.";
        let note = Finding::at(Code::DryRunUnreadable, unit, what, help);
        return Fit::FitsWith(note.with_severity(Severity::Info));
    }
    let what = "changes with this manifest but not in the dry run, which is stale unless admission \
                undoes the change";
    let help = "Make the dry run again. If admission does undo the change, give `previous`.";
    let doubt = Finding::at(Code::DryRunUnreadable, unit, what, help);
    let mut doubt = doubt.with_severity(Severity::Warning);
    // A dry run that has some of the manifest's changes is most likely of this manifest.
    if !changes.iter().all(is_lacking) {
        return Fit::FitsWith(doubt);
    }
    doubt.diagnostic.message += "; the prediction is offline";
    Fit::Misfit(doubt)
}

fn offline_under_rules<'a>(
    case: &Case<'a>,
    predicted: &Predicted<'a>,
    rules: &[MatchingRule<'a>],
) -> Value<'a> {
    let offline = Predicted {
        next: predicted.offline,
        method: Method::Offline,
        ..predicted.clone()
    };
    let (kept, _) = keep::keep(case, &offline, rules, &Masks::of_case(case));
    kept.next
}

struct Inquiry<'i, 'a> {
    case: &'i Case<'a>,
    predicted: &'i Predicted<'a>,
    /// The manifest as the deployer sends it.
    sent: Value<'a>,
    /// The manifest that the dry run has recorded in place of live's last one.
    recorded: Option<Value<'a>>,
    /// `recorded`, or else the manifest that was sent the time before.
    last_sent: Option<Value<'a>>,
    last_sent_differs: OnceCell<bool>,
}

impl<'i, 'a> Inquiry<'i, 'a> {
    fn new(case: &'i Case<'a>, predicted: &'i Predicted<'a>) -> Self {
        let (server, pair) = (case.server(), case.pair);
        let fold = |manifest| fold_aliases(server.arena, server.ty, manifest);
        let recorded = (pair.dry_run.as_ref())
            .filter(|_| predicted.plan.records_last_applied)
            .and_then(|dry_run| own_last_applied(dry_run, pair.live.as_ref()))
            .and_then(|text| json::parse(server.arena, text).ok())
            .filter(|manifest| manifest.is_map())
            .map(fold);
        Self {
            case,
            predicted,
            sent: fold(predicted.plan.sent),
            recorded,
            last_sent: recorded.or(predicted.plan.previous.map(fold)),
            last_sent_differs: OnceCell::new(),
        }
    }

    fn at(&self, version: Value<'a>, path: &[Step<'a>]) -> Option<Value<'a>> {
        let server = self.case.server();
        server.ty.lookup(server.arena, version, path)
    }

    fn last_sent_differs(&self) -> bool {
        let compare = || {
            self.last_sent
                .is_some_and(|last| self.is_another_manifest(last))
        };
        *self.last_sent_differs.get_or_init(compare)
    }

    /// Metadata is left aside, since a deployer adds labels and annotations of its own.
    fn is_another_manifest(&self, other: Value<'a>) -> bool {
        let server = self.case.server();
        let [other, sent] = [other, self.sent].map(|manifest| {
            let manifest = manifest.without(server.arena, "metadata");
            manifest.without(server.arena, "status")
        });
        other != sent && server.defaulted(other) != server.defaulted(sent)
    }

    /// What changes, in the pieces that an apply sets: fields, keyed items and atomic values, and
    /// whole lists where items move.
    fn units_changed(&self, live: Value<'a>, next: Value<'a>) -> Vec<Path<'a>> {
        let server = self.case.server();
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

    fn explain(&self, live: Value<'a>, unit: &[Step<'a>]) -> Explanation {
        let declared = self.at(self.sent, unit);
        let is_as_last_sent = self.last_sent.map(|last| self.at(last, unit) == declared);
        let dry_run = self.case.pair.dry_run.as_ref();
        let has_record = self.predicted.plan.records_last_applied
            && dry_run.is_some_and(|it| it.annotation(LAST_APPLIED).is_some());
        if has_record && is_as_last_sent == Some(false) {
            return Explanation::OlderManifest;
        }
        if self.recorded.is_some() {
            return Explanation::Admission;
        }

        let managers = self.case.dry_run_managers.iter();
        let mut own_entries = managers.filter(|entry| self.case.applier.wrote(entry));
        let has_own_entry = own_entries.clone().next().is_some();
        let held = own_entries.find_map(|entry| self.ownership(entry, unit));
        let is_server_side = self.case.applier.apply == Apply::Server;
        let by_ownership = match (declared, held) {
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
        match by_ownership {
            Explanation::Unknown if is_same_manifest() => Explanation::Admission,
            explanation => explanation,
        }
    }

    /// Whether the dry run's managedFields would give the applier a value that it sets. An update
    /// does not own a zero value, or a field that the server does not know.
    fn would_be_owned(&self, value: Value<'a>, unit: &[Step<'a>]) -> bool {
        let (case, managers) = (self.case, self.case.dry_run_managers);
        let is_stored = !value.is_zero() && case.server().has_schema;
        !managers.is_empty()
            && (case.applier.apply == Apply::Server
                || is_stored
                || managers.iter().any(|it| self.ownership(it, unit).is_some()))
    }

    /// A server-side apply owns a Secret's value under the field in which it was sent.
    fn ownership(&self, entry: &Manager<'a>, path: &[Step<'a>]) -> Option<Ownership<'a>> {
        let server = self.case.server();
        let at = |path: &[Step<'a>]| entry.fields.ownership_at(server.arena, server.ty, path);
        match path {
            [Step::Field("data"), rest @ ..] => {
                at(path).or_else(|| at(&[&[Step::Field("stringData")], rest].concat()))
            }
            _ => at(path),
        }
    }
}
