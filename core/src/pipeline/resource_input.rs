//! One resource, made ready for the stages: its type, its versions, and who applies it.

use super::DiffContext;
use super::pair::Pair;
use crate::apiserver::{ApiServer, Conversion, without_bookkeeping};
use crate::deployer::{Applier, DeployTarget, DeployerSetup, read_last_applied};
use crate::input::read::Object;
use crate::model::managed_fields::{LAST_APPLIED, Manager, infer_type};
use crate::model::schema::{Type, TypeTable, flag};
use crate::model::value::{Arena, Value};
use crate::model::{ClusterState, Finding};

/// No stage changes this.
#[derive(Clone)]
pub struct ResourceInput<'a> {
    pub context: DiffContext<'a>,
    pub setup: &'a DeployerSetup<'a>,
    pub pair: &'a Pair<'a>,
    pub target: DeployTarget<'a>,
    pub applier: Applier<'a>,
    pub dry_run: Option<Value<'a>>,
    pub dry_run_managers: &'a [Manager<'a>],
    /// Why the dry run is not used, if it does not match.
    pub dry_run_mismatch: Option<Finding<'a>>,
    /// The live object has the annotation, but that holds no JSON object.
    pub last_applied_is_damaged: bool,
}

impl<'a> ResourceInput<'a> {
    /// `inferred` takes the type of a kind that has no schema.
    pub fn new(
        arena: &'a Arena,
        context: DiffContext<'a>,
        state: &'a ClusterState<'a>,
        setup: &'a DeployerSetup<'a>,
        inferred: &'a mut TypeTable,
        pair: &'a Pair<'a>,
    ) -> Self {
        let id = pair.manifest.id;
        let managers = managers_of(arena, pair.live.as_ref());
        let dry_run_managers = managers_of(arena, pair.dry_run.as_deref());
        let mut empty = context.server(arena, state, &id);
        let schema = empty.has_schema.then_some(empty.ty);
        if !empty.has_schema {
            let type_id = infer_type(arena, inferred, managers.iter().chain(dry_run_managers));
            empty.ty = Type::new(inferred, type_id);
        }

        let annotation = pair.live.as_ref().and_then(last_applied_annotation);
        let last_applied = annotation
            .and_then(|text| read_last_applied(arena, text, pair.manifest.value, id.namespace));
        let compares_status = compares_status(schema, pair, last_applied, managers);
        let content_of = |object: Value<'a>| {
            let content = without_bookkeeping(arena, object, id.namespace);
            match object.get("status") {
                Some(status) if compares_status => content.with(arena, "status", status),
                _ => content,
            }
        };
        let desired = content_of(pair.manifest.value);
        // The merges skip what two versions share, so an equal version becomes the very same.
        let shared = |version: Value<'a>| if version == desired { desired } else { version };
        let last_applied = last_applied.map(content_of).map(shared);
        let read_back = |object: &Object<'a>| {
            let content = content_of(object.value);
            empty.read_back(content.with(arena, "apiVersion", id.api_version.into()))
        };
        let server = match &pair.live {
            Some(live) => ApiServer {
                live: Some(read_back(live)),
                stored: live.value,
                managers,
                last_applied,
                ..empty
            },
            None => empty,
        };
        let mut target = DeployTarget {
            server,
            id,
            origin: &pair.manifest.origin,
            desired,
            as_written: pair.manifest.value,
            previous: pair.previous.as_deref().map(|previous| {
                shared(content_of(previous.value).with(arena, "apiVersion", id.api_version.into()))
            }),
        };
        let applier = Applier::choose(setup, &target, dry_run_managers);
        if !setup.has_cluster {
            let applier = pair
                .previous_setup
                .map_or(applier, |it| Applier::choose(it, &target, &[]));
            target.server = match &pair.previous {
                Some(previous) if previous.id.api_version != id.api_version => {
                    deployed_in_version(&applier, &target, previous.id.api_version)
                }
                _ => applier.after_first_deploy(&target),
            };
            if let Some(copy) = state.saved_copy(id.key()) {
                target.server = with_controllers_work(&target, copy);
            }
        }
        Self {
            context,
            setup,
            pair,
            target,
            applier,
            dry_run: pair.dry_run.as_deref().map(read_back),
            dry_run_managers,
            dry_run_mismatch: None,
            last_applied_is_damaged: annotation.is_some() && last_applied.is_none(),
        }
    }

    /// The same input without its dry run. The applier is chosen again, since the dry run may have
    /// determined it.
    pub fn without_dry_run(&self, reason: Finding<'a>) -> Self {
        let mut applier = self.applier;
        if self.setup.has_cluster {
            applier = Applier::choose(self.setup, &self.target, &[]);
        }
        Self {
            applier,
            dry_run: None,
            dry_run_managers: &[],
            dry_run_mismatch: Some(reason),
            ..self.clone()
        }
    }

    /// The same input with another object in the cluster. Its owners stay as they were.
    pub fn with_live(mut self, object: Value<'a>) -> Self {
        let (server, id) = (self.target.server, self.target.id);
        let content = without_bookkeeping(server.arena, object, id.namespace);
        let content = content.with(server.arena, "apiVersion", id.api_version.into());
        self.target.server = ApiServer {
            live: Some(server.read_back(content)),
            stored: object,
            ..server
        };
        self
    }

    pub fn server(&self) -> &ApiServer<'a> {
        &self.target.server
    }

    /// The versions by whose labels a rule may choose this resource.
    pub fn labelled_versions(&self) -> [Value<'a>; 2] {
        let desired = self.target.desired;
        [desired, self.server().live.unwrap_or(desired)]
    }

    /// A version of the object as it is compared, with its known types in canonical form.
    pub fn canonical(&self, mut object: Value<'a>) -> Value<'a> {
        for known_type in self.context.settings.known_types(&self.pair.manifest.id) {
            object = known_type.canonicalize(self.server().arena, &self.pair.manifest.id, object);
        }
        object
    }
}

/// The server once the previous manifest has been deployed in its own API version, as a read in the
/// new manifest's version shows it.
fn deployed_in_version<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    api_version: &'a str,
) -> ApiServer<'a> {
    let (server, id) = (target.server, target.id);
    let arena = server.arena;
    let Some(ty) = server.catalog.type_of(api_version, id.kind) else {
        return applier.after_first_deploy(target);
    };
    let deployed = applier.after_first_deploy(&DeployTarget {
        server: ApiServer { ty, ..server },
        ..*target
    });
    let mut read = ApiServer {
        ty: server.ty,
        ..deployed
    };
    if let Some(conversion) = Conversion::of(ty) {
        read.live = (deployed.live).map(|live| server.defaulted(conversion.convert(arena, live)));
        read.stored = read.live.unwrap_or_default();
        let managers = arena.alloc_slice_copy(deployed.managers);
        for manager in managers.iter_mut() {
            manager.api_version = api_version;
        }
        read.managers = managers;
    }
    read
}

/// The deployed object with what controllers have written to its `copy` in the cluster state: the
/// status, and the replicas if no manifest sets them. The copy may be older than the previous
/// manifest, so it has no say in other fields.
fn with_controllers_work<'a>(target: &DeployTarget<'a>, copy: Value<'a>) -> ApiServer<'a> {
    let (server, arena) = (target.server, target.server.arena);
    let (Some(mut live), Some(previous)) = (server.live, target.previous) else {
        return server;
    };
    let replicas = copy.at("spec.replicas");
    if replicas.as_int().is_some() && previous.at("spec.replicas").is_null() {
        live = live.with_path(arena, "spec.replicas", Some(replicas));
    }
    let status = copy.get("status").or(server.stored.get("status"));
    ApiServer {
        live: Some(live),
        stored: live.with_option(arena, "status", status),
        ..server
    }
}

/// Whether the status is a field like any other: it is no subresource, and a manifest has or had
/// one. With no schema managedFields tell, since a write never owns a status that it cannot set.
fn compares_status(
    schema: Option<Type<'_>>,
    pair: &Pair<'_>,
    last_applied: Option<Value<'_>>,
    managers: &[Manager<'_>],
) -> bool {
    if schema.is_some_and(|ty| !ty.is(flag::WRITES_STATUS)) {
        return false;
    }
    let was_applied = managers.iter().any(|entry| {
        (entry.applied || entry.wrote_last_applied())
            && entry.subresource.is_empty()
            && entry.fields.field("status").is_some_and(|it| !it.is_leaf())
    });
    let previous = pair.previous.as_deref().map(|previous| previous.value);
    let mut manifests = [Some(pair.manifest.value), previous, last_applied]
        .into_iter()
        .flatten();
    was_applied || (schema.is_some() && manifests.any(|it| it.get("status").is_some()))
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
