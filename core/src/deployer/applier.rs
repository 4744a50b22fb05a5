//! Who applies a manifest, and how. A wrong guess hides removals, so each resource reports the choice.

use super::Subject;
use crate::model::managed_fields::{Manager, ManagerIndex, Ownership};
use crate::model::path::Step;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::{Apply, ApplyMode};

const KUBECTL: &str = "kubectl";
const KUBECTL_CLIENT_SIDE: &str = "kubectl-client-side-apply";

/// Entries that stand for no applier: the server's and kubectl's own bookkeeping.
const BOOKKEEPERS: [&str; 2] = ["kubectl-last-applied", "before-first-apply"];
/// Commands that edit an object, and so take fields from whoever applies it.
const EDITORS: [&str; 6] = [
    "kubectl-edit",
    "kubectl-patch",
    "kubectl-set",
    "kubectl-label",
    "kubectl-annotate",
    "kubectl-rollout",
];

#[derive(Debug, Clone, Copy)]
pub struct Applier<'a> {
    pub apply: Apply,
    pub name: &'a str,
    /// Nobody said so: it is the best fit to live.
    pub guessed: bool,
    /// It takes over the fields of client-side apply first.
    pub migrates: bool,
    /// Admission noise in a dry run counts as changes.
    pub shows_admission: bool,
}

impl<'a> Applier<'a> {
    /// `after` holds the managers of the dry run, if there is one.
    pub fn choose(
        subject: &Subject<'a>,
        mode: ApplyMode,
        name: Option<&'a str>,
        migrate: Option<bool>,
        after: &[Manager<'a>],
    ) -> Self {
        let fits = |manager: &&Manager<'a>| {
            let right_way =
                mode == ApplyMode::Auto || manager.applied == (mode == ApplyMode::Server);
            right_way && manager.subresource.is_empty() && !BOOKKEEPERS.contains(&manager.name)
        };
        let (apply, name, guessed) = match (mode, name) {
            (ApplyMode::Client, Some(name)) => (Apply::Client, name, false),
            (_, Some(name)) => (Apply::Server, name, false),
            _ => {
                let shown = (!after.is_empty())
                    .then(|| shown_by_dry_run(subject.server.managers, after.iter().filter(fits)))
                    .flatten();
                let guessed = shown.is_none() && mode != ApplyMode::Client;
                match (
                    shown,
                    shown
                        .or_else(|| best_fit(subject, subject.server.managers.iter().filter(fits))),
                ) {
                    (_, Some(manager)) if manager.applied => (Apply::Server, manager.name, guessed),
                    (Some(manager), _) => (Apply::Client, manager.name, guessed),
                    (_, None) if mode == ApplyMode::Server => (Apply::Server, KUBECTL, guessed),
                    (_, best) => (Apply::Client, client_name(subject, mode, best), guessed),
                }
            }
        };
        let migrates = apply == Apply::Server && migrate.unwrap_or(name == KUBECTL);
        Self {
            apply,
            name,
            guessed,
            migrates,
            shows_admission: false,
        }
    }

    /// Whether an entry of managedFields is this applier's own.
    pub fn wrote(&self, manager: &Manager<'_>) -> bool {
        manager.name == self.name
            && manager.subresource.is_empty()
            && manager.applied == (self.apply == Apply::Server)
    }

    /// Whether an entry's fields are this applier's to remove.
    pub fn inherits(&self, manager: &Manager<'_>) -> bool {
        self.wrote(manager)
            || (self.migrates && manager.subresource.is_empty() && manager.wrote_last_applied())
    }

    /// Whether it is known to ask the server to refuse unknown fields.
    pub fn validates_strictly(&self) -> bool {
        false
    }

    /// Whether a manager edited the object, as opposed to applying it now or having made it before.
    pub fn is_outsider(&self, owner: &Manager<'_>, has_applied: bool) -> bool {
        let is_edit = owner.name.starts_with("kubectl") || !owner.subresource.is_empty();
        let came_before = ["kubectl-create", "before-first-apply"].contains(&owner.name)
            || owner.wrote_last_applied()
            || !(has_applied || is_edit);
        !self.inherits(owner) && !came_before
    }

    /// The entry of Helm 3, which keeps its last manifest in the release and not on the object.
    pub fn helm_entry<'m>(&self, managers: &'m [Manager<'a>]) -> Option<&'m Manager<'a>> {
        managers
            .iter()
            .find(|manager| self.wrote(manager) && is_helm_3(manager))
    }
}

fn is_helm_3(manager: &Manager<'_>) -> bool {
    !manager.applied
        && !manager.wrote_last_applied()
        && (manager.name == "helm" || tracks_release(manager))
}

fn tracks_release(manager: &Manager<'_>) -> bool {
    let annotations = manager
        .fields
        .field("metadata")
        .and_then(|metadata| metadata.field("annotations"));
    annotations.is_some_and(|owned| owned.field("meta.helm.sh/release-name").is_some())
}

/// An update entry may be from `kubectl create` or a controller, which will not be the one to apply.
/// Where client-side apply was asked for, it takes more than the name to mean Helm.
fn client_name<'a>(subject: &Subject<'a>, mode: ApplyMode, best: Option<&Manager<'a>>) -> &'a str {
    let applier =
        best.filter(|best| is_helm_3(best) && (mode == ApplyMode::Auto || tracks_release(best)));
    let applier = applier.or_else(|| {
        subject
            .server
            .managers
            .iter()
            .find(|manager| manager.wrote_last_applied())
    });
    applier.map_or(KUBECTL_CLIENT_SIDE, |manager| manager.name)
}

/// Other managers can only lose fields to an apply, so the one entry that is new, newer or larger is the applier's.
fn shown_by_dry_run<'m, 'a>(
    before: &[Manager<'a>],
    after: impl Iterator<Item = &'m Manager<'a>>,
) -> Option<&'m Manager<'a>> {
    let before = ManagerIndex::new(before);
    let mut grown = after.filter(|now| {
        before
            .find(now)
            .is_none_or(|then| then.time != now.time || now.fields.exceeds(then.fields))
    });
    grown.next().filter(|_| grown.next().is_none())
}

/// The manager whose fields overlap the manifest most, and on a tie the server-side applier.
fn best_fit<'m, 'a>(
    subject: &Subject<'a>,
    candidates: impl Iterator<Item = &'m Manager<'a>> + Clone,
) -> Option<&'m Manager<'a>> {
    let mut candidates =
        candidates.filter(|manager| manager.applied || !EDITORS.contains(&manager.name));
    if candidates.clone().nth(1).is_none() && subject.server.last_applied.is_none() {
        return candidates.next();
    }
    // Among update entries, only Helm 3's would change the outcome.
    if !candidates
        .clone()
        .any(|manager| manager.applied || is_helm_3(manager))
    {
        return None;
    }
    let overlap_of = |manager: &Manager<'a>| {
        overlap(
            subject.server.arena,
            subject.server.ty,
            subject.desired,
            Ownership::Listed(manager.fields),
        )
    };
    candidates.max_by_key(|manager| {
        let overlap = overlap_of(manager);
        (
            overlap,
            overlap == 0 && manager.wrote_last_applied(),
            manager.applied,
            manager.time,
        )
    })
}

/// How many leaves of a manifest a claim covers.
fn overlap<'a>(arena: &'a Arena, ty: Type<'a>, value: Value<'a>, claim: Ownership<'a>) -> usize {
    if ty.is_atomic(value) {
        return 1;
    }
    let count = |(step, child)| {
        Some(overlap(
            arena,
            ty.child(step),
            child,
            claim.step(arena, ty, step)?,
        ))
    };
    match claim {
        // Many managers may each list a few keys of one large map.
        Ownership::Listed(set) if value.is_map() && !set.is_leaf() => set
            .fields()
            .filter_map(|(name, _)| count((Step::Field(name), value.get(name)?)))
            .sum(),
        _ => ty.children(arena, value).filter_map(count).sum(),
    }
}
