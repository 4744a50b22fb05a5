//! The server's messages, which may quote any Secret of the input and not only the one that they
//! are about.

use super::masks::Masks;
use super::scrub::Scrubber;
use crate::input::read::Response;
use crate::model::Identity;
use crate::model::value::Arena;
use crate::pipeline::case::Case;
use crate::pipeline::pair::Paired;
use crate::pipeline::{Context, Documents};
use crate::report::{Code, Diagnostic};

/// Another resource's shorter values would only garble a message.
const SHORTEST_FOREIGN_VALUE: usize = 8;

pub struct ServerMessages {
    /// This knows the hidden values of every object given, hooks and duplicates too. It is `None`
    /// where the server said nothing, or where secrets are to be revealed.
    all_secrets: Option<Scrubber>,
}

impl ServerMessages {
    pub fn new(context: Context<'_>, documents: &Documents<'_>) -> Self {
        let is_quoted =
            |response: &Response<'_>| response.refusal.is_some() || !response.warnings.is_empty();
        // A 404 for a live object only says that it is absent, and is never shown.
        let is_failure = |response: &Response<'_>| {
            let refusal = response.refusal.as_ref();
            refusal.is_some_and(|refusal| refusal.status != 404)
        };
        let said_anything = documents.dry_runs.replies.iter().any(is_quoted)
            || documents
                .live
                .iter()
                .any(|live| live.replies.iter().any(is_failure));
        if !said_anything || context.settings.masks().is_none() {
            return Self { all_secrets: None };
        }

        let arena = Arena::new();
        let mut scrubber = Scrubber::default();
        let optional = documents.live.iter().chain(&documents.previous);
        for contents in optional.chain([&documents.desired, &documents.dry_runs]) {
            let bodies = contents.replies.iter().flat_map(|response| &response.body);
            for document in contents.documents.iter().chain(bodies) {
                let object = document.value;
                let id = Identity::of_object(object).or_namespace(context.namespace);
                Masks::untyped(context, &arena, &id, &[object]).teach(object, &mut scrubber);
            }
        }
        Self {
            all_secrets: Some(scrubber),
        }
    }

    /// Scrubs the diagnostics of one resource.
    pub(super) fn scrub_about<'a>(
        &self,
        case: &Case<'a>,
        masks: &Masks<'a>,
        diagnostics: &mut [Diagnostic],
    ) {
        let Some(all_secrets) = &self.all_secrets else {
            return;
        };
        if !diagnostics.iter().any(quotes_the_server) {
            return;
        }
        let mut own_secrets = Scrubber::default();
        let server = case.server();
        let desired = Some(case.subject.desired);
        let versions = [desired, server.live, server.last_applied, case.dry_run];
        for version in versions.into_iter().flatten() {
            masks.teach(version, &mut own_secrets);
        }
        for diagnostic in diagnostics.iter_mut().filter(|it| quotes_the_server(it)) {
            let message = own_secrets.scrub(&diagnostic.message, 0);
            diagnostic.message = all_secrets.scrub(&message, SHORTEST_FOREIGN_VALUE);
        }
    }

    /// Scrubs the diagnostics that belong to no single resource.
    pub fn scrub_general(&self, diagnostics: &mut [Diagnostic]) {
        let Some(all_secrets) = &self.all_secrets else {
            return;
        };
        for diagnostic in diagnostics.iter_mut().filter(|it| quotes_the_server(it)) {
            diagnostic.message = all_secrets.scrub(&diagnostic.message, 0);
        }
    }

    /// The values of a manifest that could not be read are not known, so they cannot be scrubbed
    /// from a message that may be about it.
    pub fn withheld_if_unsafe(
        &self,
        paired: &Paired<'_>,
        mut unaddressed: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        if self.all_secrets.is_some() && !paired.all_manifests_read {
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
