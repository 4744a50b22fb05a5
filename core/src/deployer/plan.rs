//! What a deployer does with one manifest. The offline prediction and the dry-run request both
//! come from that one action, so they cannot disagree.

use super::applier::Takeover;
use super::kubectl::client_side;
use super::{Applier, DeployTarget, argocd, flux, helm, kubectl, sops};
use crate::apiserver::patch::{Dialect, Patch};
use crate::apiserver::validate::{self, Submission};
use crate::apiserver::{ApiServer, ApplyRequest, Write, Written};
use crate::model::managed_fields::{FieldSet, Manager};
use crate::model::value::Value;
use crate::report::{Apply, Code, Deployer, Diagnostic, Topic};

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

#[derive(Clone, Copy)]
pub struct ServerSide<'a> {
    pub request: ApplyRequest<'a>,
    /// managedFields once the deployer has taken fields over, if it takes any.
    pub(super) after_takeover: Option<&'a [Manager<'a>]>,
    /// kubectl applies, takes over and applies again, so it meets the conflicts all the same.
    applies_first: bool,
    /// The live object after the deployer's own clean-up, if that changes it.
    pub(super) cleaned: Option<Value<'a>>,
}

#[derive(Clone)]
pub struct Plan<'a> {
    pub action: Action<'a>,
    /// The manifest as the deployer sends it, with its own labels and annotations.
    pub sent: Value<'a>,
    /// What was sent the time before, where that is on record in full.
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
    /// The deployer puts other values in place of some, so they cannot be validated.
    pub has_placeholders: bool,
    pub notes: Vec<Diagnostic>,
    /// What cannot be checked about this manifest.
    pub unchecked: Vec<Topic>,
}

impl<'a> Applier<'a> {
    pub fn plan(&self, target: &DeployTarget<'a>) -> Plan<'a> {
        let is_encrypted = sops::is_encrypted(target.desired);
        let (target, note) = sops::without_ciphertext(target, self.setup.has_cluster);
        let mut plan = match self.deployer {
            _ if self.setup.config.is_verbatim => kubectl::plan(self, &target),
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::plan(self, &target),
            Some(Deployer::Flux) => flux::plan(self, &target),
            Some(Deployer::ArgoCd) => argocd::plan(self, &target),
            Some(Deployer::Kubectl) | None => kubectl::plan(self, &target),
        };
        plan.has_placeholders |= is_encrypted;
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
        let plan = self.plan(&DeployTarget {
            desired: previous,
            previous: None,
            ..*target
        });
        if matches!(plan.action, Action::LeaveOut) {
            return empty;
        }
        let managers = match self.apply {
            Apply::Server => self.sole_manager(&empty, plan.sent),
            Apply::Client => &[],
        };
        ApiServer {
            live: Some(plan.action.carry_out(&empty).object),
            live_status: empty.status_on_creation(),
            managers,
            last_applied: plan.writes_last_applied.then_some(plan.sent),
            ..empty
        }
    }

    /// A server-side apply. `previous` stands in for managedFields where live has none.
    pub(super) fn server_side(
        &self,
        server: &ApiServer<'a>,
        sent: Value<'a>,
        previous: Option<Value<'a>>,
    ) -> Action<'a> {
        Action::Apply(ServerSide {
            request: ApplyRequest {
                manifest: sent,
                manager: self.name,
                trusts_last_applied: self.name == kubectl::SERVER_SIDE,
            },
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
            notes: Vec::new(),
            unchecked: Vec::new(),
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

    /// What the server is asked to validate.
    pub fn submission(&self, applier: &Applier<'a>, target: &DeployTarget<'a>) -> Submission<'a> {
        Submission {
            id: target.id,
            manifest: self.sent,
            apply: match self.action {
                Action::Apply(_) => Apply::Server,
                Action::Recreate(_) => applier.apply,
                _ => Apply::Client,
            },
            strict: self.is_strict && applier.is_named(),
            writes_last_applied: self.writes_last_applied,
            merged: Value::Null,
            sends_strategic_patch: matches!(
                self.action,
                Action::Patch(Dialect::Strategic, Some(_))
            ),
        }
    }

    /// Whether the server would refuse this write over the live object as invalid.
    pub(super) fn is_invalid_update(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> bool {
        let server = &target.server;
        server.live.is_some() && self.refusal(self.action, applier, target).is_some()
    }

    /// kubectl applies, and Flux makes its dry run, before they take fields over. A field that is
    /// still another manager's then stays, and may clash with the one that takes its place.
    pub(super) fn refusal_before_takeover(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<Diagnostic> {
        let Action::Apply(apply) = self.action else {
            return None;
        };
        if apply.after_takeover.is_none() || target.server.managers.is_empty() {
            return None;
        }
        let first_try = Action::Apply(ServerSide {
            after_takeover: None,
            cleaned: None,
            ..apply
        });
        let cause = self.refusal(first_try, applier, target)?;
        if self.is_invalid_update(applier, target) {
            return None; // The predicted object has a refusal of its own.
        }
        let field = cause.field.as_deref().unwrap_or("the object");
        Some(Diagnostic::new(
            Code::DeployRefused,
            format!(
                "the apply is tried before kubectl's fields are taken over, and with those still \
                 in place the server refuses {field}"
            ),
            "Deploy once without this change, or remove the old field from the live object.",
        ))
    }

    /// The first reason for which the server would refuse what an action stores.
    fn refusal(
        &self,
        action: Action<'a>,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<Diagnostic> {
        let server = &target.server;
        let written = action.carry_out(server);
        let submission = Submission {
            merged: written.merged,
            ..self.submission(applier, target)
        };
        let verdict = validate::object(server, &submission, written.object, !self.has_placeholders);
        let mut causes = verdict.refusals.into_iter().map(|it| it.diagnostic);
        causes.find(Diagnostic::is_error)
    }

    /// What a dry run that knows nothing of the deployer's memory or its takeover would store,
    /// where that differs. It keeps fields that the real deploy removes.
    pub fn without_removals(&self, server: &ApiServer<'a>) -> Option<Value<'a>> {
        let plain = match self.action {
            Action::Apply(apply) if apply.after_takeover.is_some() || apply.cleaned.is_some() => {
                Action::Apply(ServerSide {
                    after_takeover: None,
                    cleaned: None,
                    ..apply
                })
            }
            Action::Patch(..) | Action::Replace(_) if !self.writes_last_applied => {
                client_side::three_way(server, None, self.sent, server.live?).action
            }
            _ => return None,
        };
        Some(plain.carry_out(server).object)
    }
}

impl<'a> Action<'a> {
    /// Whether a dry run can show this. The server would refuse to create an object that a dry run
    /// has only pretended to delete.
    pub fn can_be_tried(&self) -> bool {
        !matches!(self, Self::LeaveOut | Self::Skip | Self::Recreate(_))
    }

    /// The server as the write meets it. What is recreated is gone by then.
    pub fn meets(&self, server: &ApiServer<'a>) -> ApiServer<'a> {
        match self {
            Self::Recreate(_) => ApiServer {
                live: None,
                live_status: Value::Null,
                managers: &[],
                last_applied: None,
                ..*server
            },
            _ => *server,
        }
    }

    pub fn carry_out(&self, server: &ApiServer<'a>) -> Written<'a> {
        match *self {
            Self::LeaveOut | Self::Skip => Written {
                object: server.live.unwrap_or(Value::Null),
                ..Written::default()
            },
            Self::Create(object) | Self::Replace(object) | Self::Recreate(object) => {
                self.meets(server).write(&Write::Whole(object))
            }
            Self::Patch(dialect, patch) => server.write(&Write::Patch(dialect, patch)),
            Self::Apply(apply) => {
                let write = Write::Apply(apply.request);
                let prepared = ApiServer {
                    managers: apply.after_takeover.unwrap_or(server.managers),
                    live: apply.cleaned.or(server.live),
                    ..*server
                };
                let mut written = prepared.write(&write);
                if apply.applies_first && apply.after_takeover.is_some() {
                    written.conflicts = server.write(&write).conflicts;
                }
                written
            }
        }
    }
}
