//! The server's messages may quote any Secret of the input, not just the resource that they are about.

use crate::config::Settings;
use crate::mask::{Masks, Scrubber};
use crate::read::{Contents, Identity};
use crate::schema::Type;
use crate::value::{Arena, Value};
use crate::{Code, Diagnostic};

pub fn is_quoted(diagnostic: &Diagnostic) -> bool {
    matches!(
        diagnostic.code,
        Code::ServerWarning | Code::DryRunRejected | Code::RequestFailed
    )
}

/// The values to take out of messages: those of every object given, hooks and duplicates too. `None` where the
/// server said nothing.
pub fn secrets_in(settings: &Settings, inputs: &[Contents<'_>; 3]) -> Option<Scrubber> {
    let replies = || inputs.iter().flat_map(|input| &input.replies);
    let rules = settings
        .masks()
        .filter(|_| replies().any(|reply| reply.refusal.is_some() || !reply.warnings.is_empty()))?;
    let (arena, mut scrubber) = (Arena::new(), Scrubber::default());
    for document in inputs
        .iter()
        .flat_map(|input| &input.documents)
        .chain(replies().flat_map(|reply| &reply.body))
    {
        let object: Value<'_> = document.value;
        let id = Identity::of(object, object.field("metadata"));
        let id = Identity {
            namespace: if id.namespace.is_empty() {
                settings.namespace()
            } else {
                id.namespace
            },
            ..id
        };
        Masks::new(&arena, Type::any(), Some(rules), (&id, &[object]), &[])
            .collect(object, &mut scrubber);
    }
    Some(scrubber)
}
