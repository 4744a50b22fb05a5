//! Many requests as one run of kubectl, which costs far more to start than a request does.

use std::collections::{BTreeMap, BTreeSet};

use kubedelta::{Purpose, Reply, Request};
use serde_json::Value;

use super::action::Action;
use super::kubectl::{Kubectl, Run};
use super::refusal;
use crate::Trouble;

/// Requests that one kubectl command line can answer.
pub struct Batch<'a> {
    action: Action,
    requests: Vec<&'a Request>,
}

pub fn group(requests: &[Request]) -> Vec<Batch<'_>> {
    let mut by_action: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for request in requests {
        by_action
            .entry(Action::of(request))
            .or_default()
            .push(request);
    }
    let mut batches = Vec::new();
    for (action, requests) in by_action {
        batches.extend(requests.chunks(action.batch_size()).map(|some| Batch {
            action: action.clone(),
            requests: some.into(),
        }));
    }
    batches
}

impl Batch<'_> {
    pub fn len(&self) -> usize {
        self.requests.len()
    }

    pub fn answer(&self, kubectl: &Kubectl) -> Result<Vec<Reply>, Trouble> {
        let (mut replies, mut of_unknown_kinds) = (Vec::new(), Vec::new());
        let mut pending = vec![self.requests.clone()];
        while let Some(requests) = pending.pop() {
            let run = self.action.run(kubectl, &requests)?;
            let outcome = Outcome::of(&self.action, &run, &requests);
            let mut unanswered = Vec::new();
            for &request in &requests {
                if self.action == Action::GetObjects
                    && refusal::is_of_unknown_kind(&run.stderr, request)
                {
                    of_unknown_kinds.push(request);
                } else if let Some(reply) = outcome.reply_to(request) {
                    replies.push(reply);
                } else {
                    unanswered.push(request);
                }
            }
            // kubectl does not always say which object a failure or a warning is about. Halving finds out.
            let share = if unanswered.len() == requests.len() {
                requests.len().div_ceil(2)
            } else {
                requests.len()
            };
            pending.extend(unanswered.chunks(share).map(Vec::from));
        }
        replies.extend(read_by_path(kubectl, &of_unknown_kinds)?);
        Ok(replies)
    }
}

/// kubectl does not know a kind whose CRD is still to be created, but neither one whose discovery failed. Only the
/// server can say that the object is absent. Once it says that it lacks the whole kind, that holds for the rest.
fn read_by_path(kubectl: &Kubectl, requests: &[&Request]) -> Result<Vec<Reply>, Trouble> {
    let (mut replies, mut unserved) = (Vec::new(), BTreeSet::new());
    for &request in requests {
        let kind = request
            .target
            .as_ref()
            .map(|target| (&target.api_version, &target.kind));
        let (status, body) = if unserved.contains(&kind) {
            refusal::not_found()
        } else {
            let run = Action::GetPath(request.url.clone()).run(kubectl, &[])?;
            unserved.extend(refusal::is_unserved(&run.stderr).then_some(kind));
            if run.succeeded {
                (200, run.stdout)
            } else {
                refusal::of(&run.stderr)
            }
        };
        replies.push(Reply::new(request, status, body, Vec::new()));
    }
    Ok(replies)
}

/// What one run of kubectl said.
struct Outcome<'a> {
    action: &'a Action,
    run: &'a Run,
    /// The run was for one request, so whatever it said is about that one.
    is_alone: bool,
    /// What is not among `objects` does not exist.
    proves_absence: bool,
    objects: Vec<Value>,
    warnings: Vec<String>,
}

impl<'a> Outcome<'a> {
    fn of(action: &'a Action, run: &'a Run, requests: &[&Request]) -> Self {
        let objects = match serde_json::from_str::<Value>(&run.stdout) {
            Ok(Value::Object(mut list)) if list.get("kind").is_some_and(|kind| kind == "List") => {
                list.remove("items")
                    .and_then(|items| serde_json::from_value(items).ok())
            }
            Ok(object) => Some(vec![object]),
            Err(_) => run.stdout.trim().is_empty().then(Vec::new),
        };
        // Only a read that went well throughout, and printed nothing that we cannot place, shows what is absent.
        let is_expected = |object: &Value| requests.iter().any(|request| is_for(object, request));
        let is_understood = objects
            .as_ref()
            .is_some_and(|objects: &Vec<_>| objects.iter().all(is_expected));
        let proves_absence = *action == Action::GetObjects && run.succeeded && is_understood;
        let is_dry_run = requests
            .iter()
            .any(|request| request.purpose == Purpose::DryRun);
        let warnings = if is_dry_run {
            refusal::warning_headers(&run.stderr)
        } else {
            Vec::new()
        };
        Self {
            action,
            run,
            is_alone: requests.len() == 1,
            proves_absence,
            objects: objects.unwrap_or_default(),
            warnings,
        }
    }

    /// Always a reply where the request was alone.
    fn reply_to(&self, request: &Request) -> Option<Reply> {
        let reply = |(status, body): (u16, String)| {
            Reply::new(
                request,
                status,
                body,
                if self.is_alone {
                    self.warnings.clone()
                } else {
                    Vec::new()
                },
            )
        };
        if self.run.succeeded && matches!(self.action, Action::GetPath(_)) {
            return Some(reply((200, self.run.stdout.clone())));
        }
        if let Some(object) = self.objects.iter().find(|object| is_for(object, request)) {
            return (self.is_alone || self.warnings.is_empty())
                .then(|| reply((200, object.to_string())));
        }
        if self.proves_absence {
            return Some(reply(refusal::not_found()));
        }
        let is_general = self.is_alone || refusal::is_about_the_connection(&self.run.stderr);
        let general = || is_general.then(|| refusal::of(&self.run.stderr));
        refusal::naming(&self.run.stderr, request)
            .or_else(general)
            .map(reply)
    }
}

fn is_for(object: &Value, request: &Request) -> bool {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
    request.target.as_ref().is_some_and(|target| {
        text("/metadata/name") == Some(&target.name)
            && text("/metadata/namespace") == target.namespace.as_deref()
            && text("/kind") == Some(&target.kind)
            && text("/apiVersion") == Some(&target.api_version)
    })
}
