//! What admission would deny or warn of. A dry run that the server accepted overrules it.

use crate::apiserver::Review;
use crate::pipeline::ignore::Filtered;
use crate::pipeline::predict::Predicted;
use crate::report::Method;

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
    review
}
