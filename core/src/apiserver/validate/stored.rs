//! Runs the rules for values on the object that a request would store, and words what they refuse.

use foldhash::HashSet;

use super::field::{Cause, Field};
use super::{MAX_REFUSALS, Verdict, builtin, cel_rules, custom, refusal};
use crate::apiserver::{ApiServer, Operation, Request, Response};
use crate::model::ADMISSION_GROUP;
use crate::model::formats::{DNS_LABEL, PATH_SEGMENT};
use crate::model::path::Step;
use crate::model::schema::builtin::{ANY, APPS_V1_STATEFUL_SET};
use crate::model::schema::flag;
use crate::model::value::Value;
use crate::report::Code;

const MERGE_HELP: &str = "The manifest is valid by itself, but not merged with what the live \
    object has there. Remove the leftover with kubectl edit, or replace the object.";

pub fn check<'a>(
    server: &ApiServer<'a>,
    response: &Response<'a>,
    object: Value<'a>,
) -> Verdict<'a> {
    let (mut causes, blocks_rules) = run(server, response, object, server.live);
    if !causes.is_empty() {
        drop_doubtful(server, response, &mut causes);
        causes.truncate(MAX_REFUSALS);
    }
    if causes.is_empty() {
        return cel_rules::check(server, response, object);
    }
    let mut verdict = Verdict::default();
    let is_from_merge = server.live.is_some() && is_valid_alone(server, response);
    for cause in causes {
        let path = cause.place.path(server.ty);
        let help = match cause.help {
            _ if is_from_merge && cause.place.exists() => MERGE_HELP.to_owned(),
            Some(help) => help.to_owned(),
            None => where_to_read(server, response.request.id.kind, &path),
        };
        let field = cause.place.field();
        let finding = refusal(Code::InvalidValue, &path, field, cause.predicate, &help);
        if !verdict.refusals.contains(&finding) {
            verdict.refusals.push(finding);
        }
    }
    if !blocks_rules {
        let of_rules = cel_rules::check(server, response, object);
        verdict.refusals.extend(of_rules.refusals);
    }
    verdict
}

/// What the rules refuse in an object that replaces `old`, and whether that keeps CEL rules from
/// running.
fn run<'a>(
    server: &ApiServer<'a>,
    response: &Response<'a>,
    object: Value<'a>,
    old: Option<Value<'a>>,
) -> (Vec<Cause<'a>>, bool) {
    let root = Field::root(server.arena, server.kube_version, object, old);
    let id = &response.request.id;
    let mut blocks_rules = false;
    if let Some(constraints) = server.catalog.constraints_of(id.api_version, id.kind) {
        blocks_rules = custom::validate(root, constraints, old);
    } else if server.ty.origin() != ANY {
        builtin::validate(server.ty.origin(), root);
    } else {
        // Every server asks this much, whatever the kind: `BeforeCreate` and `BeforeUpdate`.
        builtin::meta::object_meta(root.at("metadata"), PATH_SEGMENT);
        if id.group() == ADMISSION_GROUP {
            builtin::expressions::of_policy_without_schema(root.at("spec"));
        }
    }
    if server.has_schema && old.is_none() {
        root.at("metadata").at("namespace").is(DNS_LABEL);
    }
    (root.causes(), blocks_rules)
}

/// Takes out the causes that the server may not have.
fn drop_doubtful<'a>(server: &ApiServer<'a>, response: &Response<'a>, causes: &mut Vec<Cause<'a>>) {
    if server.ty.is(flag::CUSTOM) {
        causes.retain(|cause| {
            cause.place.exists() || !may_be_pruned_for_storage(server, response, cause)
        });
        return;
    }
    // A rule that came after an object was stored goes on tolerating it, as options such as
    // `AllowInvalidLabelValueInSelector` arrange. So a fault that live has too is no refusal.
    let Some(live) = server.live else {
        return;
    };
    let (tolerated, _) = run(server, response, live, Some(Value::EMPTY_MAP));
    if !tolerated.is_empty() && server.ty.origin() == APPS_V1_STATEFUL_SET {
        // `SkipValidatePodTemplateSpec`
        causes.retain(|cause| !cause.place.field().starts_with("spec.template.spec"));
    }
    let tolerated: HashSet<_> = tolerated.iter().map(sort_of_fault).collect();
    causes.retain(|cause| !tolerated.contains(&sort_of_fault(cause)));
}

/// Whether the request has a field that the prediction may lack only because the storage version
/// prunes it. The server validates before it converts to that version.
fn may_be_pruned_for_storage<'a>(
    server: &ApiServer<'a>,
    response: &Response<'a>,
    cause: &Cause<'a>,
) -> bool {
    if server.ty.storage().is_none() {
        return false;
    }
    let (path, merged) = (cause.place.path(server.ty), response.merged.object);
    let sent = server.ty.lookup(server.arena, merged, &path);
    sent.is_some_and(|it| !it.is_null())
}

/// A cause, without regard to which item of a list it is in.
fn sort_of_fault<'a>(cause: &Cause<'a>) -> (String, &'a str) {
    (
        cause
            .place
            .field()
            .replace(|c: char| c.is_ascii_digit(), ""),
        cause.predicate,
    )
}

/// Whether the manifest would pass if there were nothing to merge it with.
fn is_valid_alone<'a>(server: &ApiServer<'a>, response: &Response<'a>) -> bool {
    let creation = Request {
        operation: Operation::Store(response.request.manifest),
        ..response.request
    };
    let created = server.without_object().handle(creation).object;
    run(server, response, created, None).0.is_empty()
}

/// Help for a cause whose message says all that is known.
fn where_to_read(server: &ApiServer<'_>, kind: &str, path: &[Step<'_>]) -> String {
    let mut subject = kind.to_lowercase();
    let mut ty = server.ty;
    for &step in path {
        if let Step::Field(name) = step {
            // What is not declared is a key of the user's.
            if ty.declared(name).is_none() {
                break;
            }
            subject.extend([".", name]);
        }
        ty = ty.child(step);
    }
    format!("See kubectl explain {subject} for what it takes.")
}
