//! What a deployer does with one manifest. The offline prediction and the dry-run request both
//! come from that one action, so they cannot disagree.

use std::cell::OnceCell;
use std::rc::Rc;

use super::applier::Takeover;
use super::hooks::{ReportedHook, generated_name_prefix, is_hook};
use super::{Applier, DeployTarget, argocd, flux, helm, kubectl, sops};
use crate::apiserver::patch::{Dialect, Patch};
use crate::apiserver::{ApiServer, Response};
use crate::model::managed_fields::{FieldSet, Manager};
use crate::model::value::Value;
use crate::report::{Apply, Deployer, Diagnostic, Topic};

#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// The manifest is not kept in sync, and has no place in the report.
    LeaveOut,
    /// The live object stays as it is.
    Skip,
    Create(Value<'a>),
    Patch(Dialect, Option<Patch<'a>>),
    Apply(ServerSide<'a>),
    /// A PUT, which keeps nothing of the live object but what the server itself carries over.
    Replace(Value<'a>),
    /// The live object is deleted, and this one is created.
    Recreate(Value<'a>),
}

/// What the deployer does to the live object around a server-side apply.
#[derive(Clone, Copy, Default)]
pub struct ServerSide<'a> {
    /// managedFields once the deployer has taken fields over, if it takes any.
    pub(super) after_takeover: Option<&'a [Manager<'a>]>,
    /// kubectl applies, takes over and applies again, so it meets the conflicts all the same.
    pub(super) applies_first: bool,
    /// The live object after the deployer's own clean-up, if that changes it.
    pub(super) cleaned: Option<Value<'a>>,
}

#[derive(Clone)]
pub struct Plan<'a> {
    pub action: Action<'a>,
    /// The manifest as the deployer sends it, with its own labels and annotations.
    pub sent: Value<'a>,
    /// What was sent the time before, where that is known in full.
    pub previous: Option<Value<'a>>,
    /// What is taken to have been sent the time before, which may be an estimate.
    pub base: Option<Value<'a>>,
    /// What would undo the drift that `action` leaves in fields of the manifest.
    pub repair: Option<Action<'a>>,
    pub writes_last_applied: bool,
    /// The deployer asks the server to refuse unknown fields.
    pub is_strict: bool,
    /// The patch met list items with equal keys in live or in `base`.
    pub met_duplicates: bool,
    pub hook: Option<ReportedHook>,
    pub notes: Vec<Diagnostic>,
    /// What cannot be checked about this manifest.
    pub unchecked: Vec<Topic>,
    /// The deployer puts other values in place of some, so they cannot be validated.
    pub has_placeholders: bool,
    /// The server handles each request once, whoever asks for its response first.
    pub(super) response: OnceCell<Rc<Response<'a>>>,
    pub(super) response_before_takeover: OnceCell<Rc<Response<'a>>>,
}

impl<'a> Applier<'a> {
    pub fn plan(&self, target: &DeployTarget<'a>) -> Plan<'a> {
        let is_encrypted = sops::is_encrypted(target.desired);
        let (target, note) = sops::without_ciphertext(target, self.setup.has_cluster);
        let mut plan = match self.deployer {
            _ if self.setup.config.is_verbatim => kubectl::plan(self, &target),
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::plan(self, &target),
            // No other tool could deploy a hook without a name.
            _ if generated_name_prefix(target.desired).is_some() => argocd::plan(self, &target),
            Some(Deployer::Flux) => flux::plan(self, &target),
            Some(Deployer::ArgoCd) => argocd::plan(self, &target),
            Some(Deployer::Kubectl) | None => kubectl::plan(self, &target),
        };
        if is_encrypted && !plan.has_placeholders {
            // A deployer that has tried its request did not know of these placeholders.
            plan.has_placeholders = true;
            plan.response.take();
        }
        if let Some(note) = note.filter(|_| plan.writes()) {
            plan.notes.push(note);
            plan.unchecked.push(Topic::Encrypted);
        }
        plan
    }

    /// The server as it is once the previous manifest has been deployed to an empty cluster.
    pub fn after_first_deploy(&self, target: &DeployTarget<'a>) -> ApiServer<'a> {
        let empty = target.server;
        let Some(previous) = target.previous else {
            return empty;
        };
        let first = Self {
            is_first_deploy: true,
            ..*self
        };
        let plan = first.plan(&DeployTarget {
            desired: previous,
            previous: None,
            ..*target
        });
        // The last run of a hook is compared with the next even if its object is gone.
        let is_gone = plan.hook.is_some_and(|hook| hook.run.deletes_after);
        if matches!(plan.action, Action::LeaveOut) || (is_gone && !is_hook(target.desired)) {
            return empty;
        }
        let managers = match self.apply {
            Apply::Server => self.sole_manager(&empty, plan.sent),
            Apply::Client => &[],
        };
        ApiServer {
            managers,
            last_applied: plan.writes_last_applied.then_some(plan.sent),
            ..empty.with_new_object(plan.object(self, target))
        }
    }

    /// A server-side apply. `previous` stands in for managedFields where live has none.
    pub(super) fn server_side(
        &self,
        server: &ApiServer<'a>,
        previous: Option<Value<'a>>,
    ) -> Action<'a> {
        Action::Apply(ServerSide {
            after_takeover: self.take_over(server, previous),
            applies_first: matches!(self.takeover, Takeover::ClientSide { .. }),
            cleaned: None,
        })
    }

    /// See `csaupgrade.UpgradeManagedFields`, and `PatchReplaceFieldsManagers` in Flux.
    fn take_over(
        &self,
        server: &ApiServer<'a>,
        previous: Option<Value<'a>>,
    ) -> Option<&'a [Manager<'a>]> {
        if server.managers.is_empty() {
            let migrates = self.takeover != Takeover::Nobody;
            let owned = previous.or(server.last_applied.filter(|_| migrates))?;
            return Some(self.sole_manager(server, owned));
        }
        if !server.managers.iter().any(|entry| self.takes_over(entry)) {
            return None;
        }
        let entries = server.arena.alloc_slice_copy(server.managers);
        for entry in entries.iter_mut() {
            if self.takes_over(entry) {
                entry.name = self.name;
                entry.applied = true;
            }
        }
        Some(entries)
    }

    /// The managedFields of an object that only this applier has applied.
    fn sole_manager(&self, server: &ApiServer<'a>, manifest: Value<'a>) -> &'a [Manager<'a>] {
        server.arena.alloc_slice_copy(&[Manager {
            name: self.name,
            applied: true,
            subresource: "",
            api_version: "",
            time: "",
            fields: FieldSet::of(server.arena, server.ty, manifest),
        }])
    }
}

impl<'a> Plan<'a> {
    pub(super) fn new(action: Action<'a>, sent: Value<'a>) -> Self {
        Self {
            action,
            sent,
            previous: None,
            base: None,
            repair: None,
            writes_last_applied: false,
            is_strict: false,
            met_duplicates: false,
            has_placeholders: false,
            hook: None,
            notes: Vec::new(),
            unchecked: Vec::new(),
            response: OnceCell::new(),
            response_before_takeover: OnceCell::new(),
        }
    }

    /// The deployer does not write the object, for the reason that the note gives.
    pub(super) fn skip(target: &DeployTarget<'a>, note: Diagnostic) -> Self {
        let action = match target.server.live {
            Some(_) => Action::Skip,
            None => Action::LeaveOut,
        };
        Self {
            notes: vec![note],
            ..Self::new(action, target.desired)
        }
    }

    /// Whether anything is sent to the server.
    pub fn writes(&self) -> bool {
        !matches!(self.action, Action::Skip | Action::LeaveOut)
    }

    /// The plan of a deployer that deletes the live object when it cannot update it.
    pub(super) fn recreating(self) -> Self {
        Self {
            action: Action::Recreate(self.sent),
            response: OnceCell::new(),
            ..self
        }
    }
}

impl Action<'_> {
    /// Whether a dry run can show this. The server would refuse to create an object that a dry run
    /// has only pretended to delete.
    pub fn can_be_tried(&self) -> bool {
        !matches!(self, Self::LeaveOut | Self::Skip | Self::Recreate(_))
    }
}
