//! One resource, made ready for the stages: its type, its versions, and who applies it.

use super::Context;
use super::pair::Pair;
use crate::apiserver::{ApiServer, without_bookkeeping};
use crate::deployer::{Applier, Setup, Subject};
use crate::input::read::Object;
use crate::model::managed_fields::{LAST_APPLIED, Manager, infer_type};
use crate::model::schema::{Type, TypeTable};
use crate::model::value::{Arena, Value, json};

/// No stage changes this.
pub struct Case<'a> {
    pub context: Context<'a>,
    pub setup: &'a Setup<'a>,
    pub pair: &'a Pair<'a>,
    pub subject: Subject<'a>,
    pub applier: Applier<'a>,
    pub dry_run: Option<Value<'a>>,
    pub dry_run_managers: &'a [Manager<'a>],
    /// The live object has the annotation, but that holds no JSON object.
    pub last_applied_is_damaged: bool,
}

impl<'a> Case<'a> {
    /// `inferred` takes the type of a kind that has no schema.
    pub fn new(
        arena: &'a Arena,
        context: Context<'a>,
        setup: &'a Setup<'a>,
        inferred: &'a mut TypeTable,
        pair: &'a Pair<'a>,
    ) -> Self {
        let id = pair.manifest.id;
        let managers = managers_of(arena, pair.live.as_ref());
        let dry_run_managers = managers_of(arena, pair.dry_run.as_ref());
        let schema = context.catalog.type_of(id.api_version, id.kind);
        let ty = schema.unwrap_or_else(|| {
            let type_id = infer_type(arena, inferred, managers.iter().chain(dry_run_managers));
            Type::new(inferred, type_id)
        });

        let annotation = pair.live.as_ref().and_then(last_applied_annotation);
        let last_applied = annotation
            .and_then(|text| json::parse(arena, text).ok())
            .filter(|manifest| manifest.is_map())
            .map(|manifest| without_bookkeeping(arena, manifest, id.namespace));
        let empty = ApiServer {
            arena,
            release: context.release,
            catalog: context.catalog,
            ty,
            has_schema: schema.is_some(),
            live: None,
            live_status: Value::Null,
            managers,
            last_applied,
        };
        let read_back = |object: &Object<'a>| {
            let content = without_bookkeeping(arena, object.value, id.namespace);
            empty.read_back(content.with(arena, "apiVersion", id.api_version.into()))
        };
        let server = match &pair.live {
            Some(live) => ApiServer {
                live: Some(read_back(live)),
                live_status: live.value.field("status"),
                ..empty
            },
            None => empty,
        };
        let manifest_of =
            |object: &Object<'a>| without_bookkeeping(arena, object.value, id.namespace);
        let mut subject = Subject {
            server,
            id,
            origin: &pair.manifest.origin,
            desired: manifest_of(&pair.manifest),
            previous: pair.previous.as_ref().map(|previous| {
                manifest_of(previous).with(arena, "apiVersion", id.api_version.into())
            }),
        };
        let applier = Applier::choose(setup, &subject, dry_run_managers);
        if !setup.has_cluster {
            subject.server = applier.after_first_deploy(&subject);
        }
        Self {
            context,
            setup,
            pair,
            subject,
            applier,
            dry_run: pair.dry_run.as_ref().map(read_back),
            dry_run_managers,
            last_applied_is_damaged: annotation.is_some() && last_applied.is_none(),
        }
    }

    pub fn server(&self) -> &ApiServer<'a> {
        &self.subject.server
    }

    /// The versions by whose labels a rule may choose this resource.
    pub fn labelled_versions(&self) -> [Value<'a>; 2] {
        let desired = self.subject.desired;
        [desired, self.server().live.unwrap_or(desired)]
    }

    /// A version of the object as it is compared, with its known types in canonical spelling.
    pub fn canonical(&self, mut object: Value<'a>) -> Value<'a> {
        for known_type in self.context.settings.known_types(&self.pair.manifest.id) {
            object = known_type.canonicalize(self.server().arena, &self.pair.manifest.id, object);
        }
        object
    }
}

fn managers_of<'a>(arena: &'a Arena, object: Option<&Object<'a>>) -> &'a [Manager<'a>] {
    match object {
        Some(object) => object.managers(arena),
        None => &[],
    }
}

fn last_applied_annotation<'a>(live: &Object<'a>) -> Option<&'a str> {
    live.annotation(LAST_APPLIED)
        .filter(|text| !text.trim().is_empty())
}
