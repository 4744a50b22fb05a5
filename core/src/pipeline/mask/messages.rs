//! The server's messages, which may quote any Secret of the input and not only the one that they
//! are about.

use std::cell::{LazyCell, OnceCell};

use super::masks::Masks;
use super::quoted::{encoded_objects, quoted_data};
use super::scrub::{DISTINCTIVE, Scrubber, without};
use crate::model::Identity;
use crate::model::value::{Arena, Value};
use crate::pipeline::pair::Paired;
use crate::pipeline::{Context, Documents};
use crate::report::{Code, Diagnostic};

pub struct ServerMessages<'a> {
    context: Context<'a>,
    /// Every object given, hooks and duplicates too.
    objects: Vec<Value<'a>>,
    /// The hidden values of those, which are gathered once a message needs them.
    all_secrets: OnceCell<Scrubber>,
}

impl<'a> ServerMessages<'a> {
    pub fn new(context: Context<'a>, documents: &Documents<'a>) -> Self {
        let mut objects = Vec::new();
        let optional = documents.live.iter().chain(&documents.previous);
        for contents in optional.chain([&documents.desired, &documents.dry_runs]) {
            let bodies = contents.replies.iter().flat_map(|response| &response.body);
            objects.extend(contents.documents.iter().chain(bodies).map(|it| it.value));
        }
        Self {
            context,
            objects,
            all_secrets: OnceCell::new(),
        }
    }

    fn reveals_secrets(&self) -> bool {
        self.context.settings.masks().is_none()
    }

    fn all_secrets(&self) -> &Scrubber {
        self.all_secrets.get_or_init(|| {
            let (mut arena, mut scrubber) = (Arena::new(), Scrubber::default());
            for &object in &self.objects {
                let id = Identity::of_object(object).or_namespace(self.context.namespace);
                Masks::untyped(self.context.settings, &arena, &id, &[object]).teach(&mut scrubber);
                arena.reset();
            }
            scrubber
        })
    }

    /// Scrubs the diagnostics of one resource, or with no `masks` those that belong to none.
    pub fn scrub(&self, masks: Option<&Masks<'_>>, diagnostics: &mut [Diagnostic]) {
        if self.reveals_secrets() {
            return;
        }
        let has_secrets = LazyCell::new(|| masks.is_none_or(|masks| !masks.is_empty()));
        for diagnostic in diagnostics {
            let mentions_secrets = ["Secret", "secret"].map(|it| diagnostic.message.contains(it));
            if !quotes_the_server(diagnostic) {
                // A note on a schema or a list that could not be fetched may end in the reply.
                if mentions_secrets.contains(&true) {
                    let message = &diagnostic.message;
                    diagnostic.message = without(message, quoted_data(message));
                }
                continue;
            }
            let (ours, said) = diagnostic.message.split_at(own_words(diagnostic));
            let mut found = encoded_objects(said);
            if mentions_secrets.contains(&true) || *has_secrets {
                found.extend(quoted_data(said));
            }
            if let Some(masks) = masks {
                found.extend(masks.hidden_values().find(said.as_bytes(), 0));
            }
            // Another resource's short values would only garble the message.
            let shortest = if masks.is_some() { DISTINCTIVE } else { 0 };
            found.extend(self.all_secrets().find(said.as_bytes(), shortest));
            diagnostic.message = format!("{ours}{}", without(said, found));
        }
    }

    /// The values of a manifest that could not be read are not known, so they cannot be scrubbed
    /// from a message that may be about it.
    pub fn withheld_if_unsafe(
        &self,
        paired: &Paired<'_>,
        mut unaddressed: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        if !self.reveals_secrets() && !paired.all_manifests_read {
            for diagnostic in &mut unaddressed {
                diagnostic.message = "the server's message is withheld: it may quote a Secret in \
                                      a manifest that could not be read"
                    .into();
            }
        }
        unaddressed
    }
}

fn quotes_the_server(diagnostic: &Diagnostic) -> bool {
    matches!(
        diagnostic.code,
        Code::ServerWarning | Code::DryRunRejected | Code::RequestFailed
    )
}

/// The length of what comes before the server's words, such as "the server refused the dry run".
fn own_words(diagnostic: &Diagnostic) -> usize {
    match diagnostic.message.find(": ") {
        Some(colon) if diagnostic.code != Code::ServerWarning => colon,
        _ => 0,
    }
}
