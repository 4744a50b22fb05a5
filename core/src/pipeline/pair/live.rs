//! Giving each manifest its live object. A failure to read one never counts as its absence.

use super::Pairing;
use crate::input::read::{Object, Response};
use crate::model::Identity;
use crate::report::{Code, Diagnostic};

impl<'a> Pairing<'a> {
    pub(super) fn add_live(&mut self, responses: Vec<Response<'a>>) {
        let mut any_unattributed = false;
        for response in responses {
            // A Status names an object too loosely to be matched, and it has no apiVersion.
            let target = response.target.filter(|id| !id.api_version.is_empty());
            let target = target.map(|id| self.namespaces.resolve(id));
            match live_object(response, target) {
                Ok(Some(object)) => self.add_live_object(self.resolved(object)),
                Ok(None) => self.paired.known_absent.extend(target.map(|id| id.key())),
                Err(failure) => match target.and_then(|id| self.find(id)) {
                    Some(pair) => pair.fail(*failure),
                    None => {
                        any_unattributed = true;
                        self.paired.diagnostics.push(*failure);
                    }
                },
            }
        }
        if !any_unattributed {
            return;
        }
        for pair in &mut self.paired.pairs {
            let id = pair.manifest.id;
            if pair.live.is_none() && !pair.failed && !self.paired.known_absent.contains(&id.key())
            {
                pair.fail(Diagnostic::new(
                    Code::UnreadableInput,
                    format!("{id} may be among the live objects that could not be read"),
                    "Fetch the live objects again.",
                ));
            }
        }
    }

    fn add_live_object(&mut self, object: Object<'a>) {
        let Some(pair) = self.find(object.id) else {
            self.paired.extraneous.push(object);
            return;
        };
        match &pair.live {
            None => pair.live = Some(object),
            Some(first) if first.value == object.value => {}
            Some(first) => {
                let place = first.origin.place();
                let problem = object.origin.problem(
                    &format!("{} differs from its copy at {place}", object.id),
                    "Give the live objects of one cluster at one time.",
                );
                pair.fail(problem.diagnostic(Code::DuplicateResource));
            }
        }
    }
}

/// The object in a response, or `None` where the response says that there is none.
fn live_object<'a>(
    response: Response<'a>,
    target: Option<Identity<'a>>,
) -> Result<Option<Object<'a>>, Box<Diagnostic>> {
    let object = response.body.map(|body| body.identify()).transpose();
    let object = object.map_err(|problem| problem.diagnostic(Code::UnreadableInput))?;
    if let Some(problem) = response.problem {
        return Err(problem.diagnostic(Code::UnreadableInput).into());
    }
    if let Some(object) = object {
        if target.is_some_and(|id| id.kind != object.id.kind || id.name != object.id.name) {
            let problem = object.origin.problem(
                &format!("the reply holds {} instead", object.id),
                "Give each request its own reply.",
            );
            return Err(problem.diagnostic(Code::UnreadableInput).into());
        }
        return Ok(Some(object));
    }
    match response.refusal {
        Some(refusal) if refusal.status != 404 => Err(Box::new(Diagnostic::new(
            Code::RequestFailed,
            format!("the live object could not be read: {refusal}"),
            "Check the connection, and that the user may get this kind in this namespace.",
        ))),
        _ => Ok(None),
    }
}
