//! One resource, made ready for prediction: its type, its versions, and who applies it.

use crate::config::{Annotations, Settings};
use crate::ownership::{LAST_APPLIED, Manager, infer_type};
use crate::pair::Pair;
use crate::predict::{Applier, Subject, decode};
use crate::read::Object;
use crate::schema::{Catalog, Table, Type, flag};
use crate::value::{Arena, Value, json};
use crate::{Apply, ApplyMode, Code, Diagnostic};

pub struct Case<'a> {
    pub settings: &'a Settings,
    pub pair: &'a Pair<'a>,
    pub subject: Subject<'a>,
    pub applier: Applier<'a>,
    pub dry_run: Option<Value<'a>>,
    /// The managers in the dry run.
    pub managers_after: &'a [Manager<'a>],
    pub include_mutation_webhook: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Case<'a> {
    /// `inferred` takes the type of a kind that has no schema.
    pub fn new(
        settings: &'a Settings,
        catalog: Catalog<'a>,
        arena: &'a Arena,
        inferred: &'a mut Table,
        pair: &'a Pair<'a>,
    ) -> Self {
        let Pair {
            manifest,
            live,
            dry_run,
            ..
        } = pair;
        let [managers, managers_after] = [live, dry_run].map(|object| {
            object
                .as_ref()
                .map_or(&[][..], |object| object.managers(arena))
        });
        let known = catalog.type_of(manifest.id.api_version, manifest.id.kind);
        let ty = known.unwrap_or_else(|| {
            let id = infer_type(arena, inferred, managers.iter().chain(managers_after));
            Type::new(inferred, id)
        });

        // Another release's server, or a client's model, may spell a built-in object otherwise than the table does.
        let stored = |object: &Object<'a>| {
            let content =
                object
                    .content(arena)
                    .with(arena, "apiVersion", manifest.id.api_version.into());
            if ty.is(flag::CUSTOM) {
                content
            } else {
                decode(arena, ty, content, None)
            }
        };
        let record = live
            .as_ref()
            .and_then(|live| live.annotation(LAST_APPLIED))
            .filter(|text| !text.trim().is_empty());
        let last_applied = record
            .and_then(|text| json::parse(arena, text).ok())
            .filter(|record| record.is_map());
        let subject = Subject {
            arena,
            catalog,
            ty,
            has_schema: known.is_some(),
            feature_gates: settings.feature_gates(),
            desired: manifest.content(arena),
            live: live.as_ref().map(stored),
            managers,
            last_applied: last_applied.map(|record| manifest.strip(arena, record)),
        };

        let options = &settings.options;
        let own = if options.argocd_annotations == Some(true) {
            Annotations::of(manifest.value)
        } else {
            Annotations::default()
        };
        let (name, migrate) = (
            options.field_manager.as_deref(),
            own.migrate.or(options.migrate_client_side),
        );
        let (mode, name, migrate) = match own.server_side {
            Some(true) => (
                ApplyMode::Server,
                name.or(Some(Annotations::MANAGER)),
                migrate.or(Some(true)),
            ),
            Some(false) => (ApplyMode::Client, name, migrate),
            None => (options.apply.unwrap_or(ApplyMode::Auto), name, migrate),
        };
        let applier = Applier::choose(&subject, mode, name, migrate, managers_after);

        let mut diagnostics = pair.diagnostics.clone();
        if record.is_some() && last_applied.is_none() && applier.apply == Apply::Client {
            let message = "the live object's last-applied annotation is not a JSON object, so kubectl cannot apply";
            diagnostics.push(Diagnostic::new(
                Code::UnreadableInput,
                message,
                "Mend it with kubectl apply set-last-applied.",
            ));
        }
        diagnostics.extend(own.unsupported.iter().map(|option| {
            let message =
                format!("the option {option} is not modelled; a plain apply is predicted");
            Diagnostic::new(
                Code::UnsupportedSetting,
                message,
                "Expect Argo CD to change more than is shown.",
            )
        }));
        let include_mutation_webhook = own
            .include_mutation_webhook
            .or(options.include_mutation_webhook)
            == Some(true);
        let dry_run = dry_run.as_ref().map(stored);
        Self {
            settings,
            pair,
            subject,
            applier,
            dry_run,
            managers_after,
            include_mutation_webhook,
            diagnostics,
        }
    }

    /// A version of the object as it is compared: with its known types in their canonical spelling.
    pub fn respelt(&self, object: Value<'a>) -> Value<'a> {
        let known_types = self.settings.known_types.iter();
        known_types.fold(object, |object, known| {
            known.respell(self.subject.arena, &self.pair.manifest.id, object)
        })
    }
}
