//! What a deployer does with one manifest. The offline prediction and the dry-run request both
//! come from that one action, so they cannot disagree.

use super::kubectl::client_side;
use super::{Applier, Subject, tracking};
use crate::apiserver::patch::{Dialect, Patch};
use crate::apiserver::{ApiServer, ApplyRequest, Write, Written};
use crate::model::managed_fields::{FieldSet, LAST_APPLIED, Manager};
use crate::model::value::{Arena, Value};
use crate::report::Apply;

pub struct Plan<'a> {
    pub action: Action<'a>,
    /// The manifest with the deployer's own labels and annotations.
    pub sent: Value<'a>,
    /// What a client-side patch takes to have been sent the time before.
    pub base: Option<Value<'a>>,
    /// What was sent the time before, where that is on record in full.
    pub previous: Option<Value<'a>>,
    pub records_last_applied: bool,
    /// The patch met list items with equal keys in live or in `base`.
    pub met_duplicates: bool,
}

pub enum Action<'a> {
    Create(Value<'a>),
    Patch(Dialect, Option<Patch<'a>>),
    Apply {
        request: ApplyRequest<'a>,
        /// managedFields as they are once the deployer has taken fields over.
        after_takeover: Option<&'a [Manager<'a>]>,
    },
}

pub struct Outcome<'a> {
    pub written: Written<'a>,
    /// What the same apply would store if no fields were taken over.
    pub without_takeover: Option<Value<'a>>,
}

/// An action as HTTP.
pub struct WriteRequest<'a> {
    pub method: &'static str,
    pub content_type: &'static str,
    pub body: Value<'a>,
    pub field_manager: &'a str,
    pub force: bool,
    pub manifest: Option<Value<'a>>,
}

impl<'a> Applier<'a> {
    pub fn plan(&self, subject: &Subject<'a>) -> Plan<'a> {
        let server = &subject.server;
        let sent = tracking::as_sent(subject, self);
        let records = self.apply == Apply::Client && self.helm_entry(server.managers).is_none();
        let (mut base, mut met_duplicates) = (None, false);
        let action = match (self.apply, server.live) {
            (Apply::Client, None) => Action::Create(client_side::create(server.arena, sent)),
            (Apply::Client, Some(live)) => {
                base = client_side::previous_manifest(server, self, live, sent);
                let (dialect, patch, duplicates) = client_side::patch(server, base, sent, live);
                met_duplicates = duplicates;
                Action::Patch(dialect, patch)
            }
            (Apply::Server, _) => Action::Apply {
                request: ApplyRequest {
                    manifest: sent,
                    manager: self.name,
                    trusts_last_applied: self.name == "kubectl",
                },
                after_takeover: self.take_over(server),
            },
        };
        Plan {
            action,
            sent,
            base,
            previous: server.last_applied.filter(|_| records),
            records_last_applied: records,
            met_duplicates,
        }
    }

    fn take_over(&self, server: &ApiServer<'a>) -> Option<&'a [Manager<'a>]> {
        let as_own = |entry: Manager<'a>| Manager {
            name: self.name,
            applied: true,
            ..entry
        };
        if self.migrates && server.managers.is_empty() {
            let fields = FieldSet::of(server.arena, server.ty, server.last_applied?);
            let entry = Manager {
                name: self.name,
                applied: true,
                subresource: "",
                api_version: "",
                time: "",
                fields,
            };
            return Some(server.arena.alloc_slice_copy(&[entry]));
        }
        let is_taken = |entry: &Manager<'a>| self.inherits(entry) && !self.wrote(entry);
        if !server.managers.iter().any(is_taken) {
            return None;
        }
        let entries = server.managers.iter();
        let entries = entries.map(|entry| {
            if is_taken(entry) {
                as_own(*entry)
            } else {
                *entry
            }
        });
        Some(server.arena.alloc_slice_fill_iter(entries))
    }
}

impl<'a> Plan<'a> {
    pub fn carry_out(&self, server: &ApiServer<'a>) -> Outcome<'a> {
        let write = match self.action {
            Action::Create(object) => Write::Whole(object),
            Action::Patch(dialect, patch) => Write::Patch(dialect, patch),
            Action::Apply { request, .. } => Write::Apply(request),
        };
        let first = server.write(&write);
        let Action::Apply {
            after_takeover: Some(managers),
            ..
        } = self.action
        else {
            return Outcome {
                written: first,
                without_takeover: None,
            };
        };
        let second = ApiServer {
            managers,
            ..*server
        }
        .write(&write);
        Outcome {
            written: Written {
                conflicts: first.conflicts,
                ..second
            },
            without_takeover: (!server.managers.is_empty()).then_some(first.object),
        }
    }

    pub fn request(&self, arena: &'a Arena, applier: &Applier<'a>) -> WriteRequest<'a> {
        let (method, content_type, body) = match self.action {
            Action::Create(_) => ("POST", "application/json", self.sent),
            Action::Apply { .. } => ("PATCH", "application/apply-patch+yaml", self.sent),
            Action::Patch(dialect, patch) => {
                let mut body = patch.map_or(Value::EMPTY_MAP, |patch| patch.to_value(arena));
                if self.records_last_applied {
                    let record = client_side::annotated(arena, self.sent).to_text() + "\n";
                    let record = Value::Str(arena.alloc_str(&record));
                    let annotations =
                        body.at("metadata.annotations")
                            .with(arena, LAST_APPLIED, record);
                    body = body.with_path(arena, "metadata.annotations", Some(annotations));
                }
                ("PATCH", dialect.content_type(), body)
            }
        };
        let force = applier.apply == Apply::Server;
        WriteRequest {
            method,
            content_type,
            body,
            field_manager: applier.name,
            force,
            manifest: (force || self.records_last_applied).then_some(self.sent),
        }
    }
}
