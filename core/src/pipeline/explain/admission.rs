//! What admission would deny or warn of. A dry run that the server accepted overrules it.

use crate::apiserver::Review;
use crate::model::value::Value;
use crate::model::{Finding, ObjectKey};
use crate::pipeline::ignore::Filtered;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic, Method};

pub fn review<'a>(predicted: &Predicted<'a>, filtered: &Filtered<'a>) -> Review<'a> {
    let (Some(response), Method::Offline) = (&predicted.response, predicted.method) else {
        return Review::default();
    };
    let mut review = response.admission().clone();
    if !review.findings.is_empty() && !filtered.next.same(predicted.next) {
        // It is not known whether ignored fields will be sent, so a finding must hold either way.
        let if_not_sent = response.admission_if(filtered.next).findings;
        let was_denied = review.is_denied();
        review.findings.retain(|it| if_not_sent.contains(it));
        if was_denied && !review.is_denied() {
            review.ends_unknown("whether the ignored fields are sent");
        }
    }
    review.findings.extend(response.conversion_refusal());
    review
}

/// The server takes an update of an object that is being deleted, but deletes it all the same.
pub fn being_deleted<'a>(input: &ResourceInput<'a>) -> Option<Finding<'a>> {
    let (live, id) = (input.pair.live.as_ref()?, &input.pair.manifest.id);
    let is_going = |object: Value<'_>| !object.at("metadata.deletionTimestamp").is_null();
    let namespace = input
        .server()
        .state
        .before(ObjectKey::namespace(id.namespace));
    let message = if is_going(live.value) {
        "the live object is being deleted, and goes when its finalizers do, whatever is applied"
    } else if namespace.object().is_some_and(is_going) {
        "its namespace is being deleted, so the object goes too, whatever is applied"
    } else {
        return None;
    };
    let help = "Wait until it is gone, and deploy again.";
    Some(Diagnostic::new(Code::BeingDeleted, message, help).into())
}
