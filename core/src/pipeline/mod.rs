//! The stages in order: read and pair the input here, then take each resource through the rest.

mod case;
mod present;
mod quoted;
mod resource;

use foldhash::{HashSet, HashSetExt};

pub use self::case::Case;
use self::quoted::{is_quoted, secrets_in};
use crate::config::{Annotations, Settings};
use crate::explain::{self, RuleUse};
use crate::mask::Masks;
use crate::pair::{Pair, Pairing, Pairs};
use crate::predict::predict;
use crate::read::{Contents, Document, Identity, Object, Role, read};
use crate::schema::{Catalog, Table, Type, add_document, is_crd};
use crate::value::{Arena, Value};
use crate::{Code, Diagnostic, Input, Report, Resource, Status};

/// What one diff knows across its resources.
pub struct Run<'r> {
    settings: &'r Settings,
    catalog: Catalog<'r>,
    rule_use: RuleUse<'r>,
    mask_use: RuleUse<'r>,
    /// The namespaces, and the groups and kinds of CRDs, that these manifests define.
    defined: HashSet<(&'r str, &'r str)>,
}

pub fn diff(
    settings: &Settings,
    desired: &Input<'_>,
    live: &Input<'_>,
    dry_runs: &Input<'_>,
) -> Report {
    let arena = Arena::with_capacity(24 << 10);
    let desired = read(&arena, desired, Role::Manifests);
    let mut crds = Table::new();
    crds_among(&desired.documents, &mut crds);
    let catalog = Catalog {
        manifests: &crds,
        host: &settings.schemas,
    };
    let (live, dry_runs) = (
        read(&arena, live, Role::Live),
        read(&arena, dry_runs, Role::DryRun),
    );
    report(settings, catalog, [desired, live, dry_runs], Vec::new())
}

/// A CRD that is malformed is reported as the manifest that it is.
pub fn crds_among(manifests: &[Document<'_>], table: &mut Table) {
    for crd in manifests.iter().filter(|manifest| is_crd(manifest.value)) {
        add_document(table, crd.value).ok();
    }
}

pub fn report<'a>(
    settings: &'a Settings,
    catalog: Catalog<'a>,
    inputs: [Contents<'a>; 3],
    mut diagnostics: Vec<Diagnostic>,
) -> Report {
    let secrets = secrets_in(settings, &inputs);
    let [mut desired, live, mut dry_runs] = inputs;
    dry_runs
        .documents
        .retain(|body| !is_hook(settings, body.value));
    dry_runs.replies.retain(|reply| {
        !reply
            .body
            .as_ref()
            .is_some_and(|body| is_hook(settings, body.value))
    });
    let nothing_given = desired.documents.is_empty() && desired.problems.is_empty();
    if nothing_given {
        let help =
            "Give at least one object. If a command makes the manifests, check that it succeeded.";
        diagnostics.push(Diagnostic::new(
            Code::UnreadableInput,
            "there are no manifests",
            help,
        ));
    }
    diagnostics.extend(settings.notices.iter().cloned());
    let hooks = take_hooks(settings, &mut desired, &mut diagnostics);

    let mut pairs = Pairing::new(catalog, settings.namespace()).pair(desired, live, dry_runs);
    diagnostics.append(&mut pairs.diagnostics);
    diagnostics.extend(unaddressed(settings, &pairs));

    let mut run = Run {
        settings,
        catalog,
        rule_use: RuleUse::new(&settings.rules),
        mask_use: RuleUse::new(settings.masks().unwrap_or_default()),
        defined: defined_by(&pairs.pairs),
    };
    let mut scratch = Arena::with_capacity(8 << 10);
    let mut resources = Vec::with_capacity(pairs.pairs.len());
    for pair in &pairs.pairs {
        resources.push(resource::diff(&mut run, &scratch, pair));
        scratch.reset();
    }
    if settings.options.prune == Some(true) && !nothing_given {
        let mut seen = hooks;
        let is_new = |stray: &&Object<'a>| {
            seen.insert((
                stray.id.group(),
                stray.id.kind,
                stray.id.namespace,
                stray.id.name,
            ))
        };
        resources.extend(
            pairs
                .strays
                .iter()
                .filter(is_new)
                .filter_map(|stray| run.pruned(&scratch, stray)),
        );
    }
    if !resources.is_empty() {
        diagnostics.extend(
            run.rule_use
                .finish()
                .into_iter()
                .chain(run.mask_use.near_misses()),
        );
    }
    if let Some(secrets) = secrets {
        let general = diagnostics.iter_mut().map(|diagnostic| (diagnostic, 0));
        // A resource's own values are out already. Another's short ones would only garble the message.
        let own = resources
            .iter_mut()
            .flat_map(|resource| &mut resource.diagnostics)
            .map(|diagnostic| (diagnostic, 8));
        for (diagnostic, shortest) in general
            .chain(own)
            .filter(|(diagnostic, _)| is_quoted(diagnostic))
        {
            diagnostic.message = secrets.scrub(&diagnostic.message, shortest);
        }
    }
    Report::new(resources, diagnostics)
}

type Name<'a> = (&'a str, &'a str, &'a str, &'a str);

pub fn is_hook(settings: &Settings, manifest: Value<'_>) -> bool {
    settings.options.argocd_annotations == Some(true) && Annotations::of(manifest).is_hook
}

/// Argo CD runs hooks and does not keep them in sync, so they are neither compared nor pruned.
pub fn take_hooks<'a>(
    settings: &'a Settings,
    desired: &mut Contents<'a>,
    notes: &mut Vec<Diagnostic>,
) -> HashSet<Name<'a>> {
    let mut hooks = HashSet::new();
    for hook in desired
        .documents
        .extract_if(.., |manifest| is_hook(settings, manifest.value))
    {
        let metadata = hook.value.field("metadata");
        let id = Identity::of(hook.value, metadata);
        hooks.extend(
            [id.namespace, settings.namespace()]
                .map(|namespace| (id.group(), id.kind, namespace, id.name)),
        );
        let message = format!(
            "{id}{} is a hook, so it is not compared",
            metadata.field("generateName").text()
        );
        let help = "Turn argocdAnnotations off to compare hooks like any other manifest.";
        notes.push(
            Diagnostic::new(Code::HookSkipped, message, help).with_range(hook.origin.range(&[])),
        );
    }
    hooks
}

fn defined_by<'a>(pairs: &[Pair<'a>]) -> HashSet<(&'a str, &'a str)> {
    let defines = |manifest: &Object<'a>| match manifest.id.kind {
        "Namespace" => Some(("", manifest.id.name)),
        _ if is_crd(manifest.value) => Some((
            manifest.value.at("spec.group").text(),
            manifest.value.at("spec.names.kind").text(),
        )),
        _ => None,
    };
    pairs
        .iter()
        .filter_map(|pair| defines(&pair.manifest))
        .collect()
}

/// What the server said about no resource in particular.
fn unaddressed(settings: &Settings, pairs: &Pairs<'_>) -> Vec<Diagnostic> {
    let warnings = pairs
        .warnings
        .iter()
        .map(|warning| explain::of_warning(warning));
    let mut said: Vec<_> = warnings
        .chain(
            pairs
                .refusals
                .iter()
                .map(|refusal| explain::of_refusal(refusal, false)),
        )
        .collect();
    if !pairs.all_manifests_read && settings.masks().is_some() {
        let withheld = "the server's message is withheld: it may quote a Secret in a manifest that could not be read";
        said.iter_mut()
            .for_each(|diagnostic| diagnostic.message = withheld.into());
    }
    said
}

fn masks_of<'a>(
    settings: &'a Settings,
    arena: &'a Arena,
    ty: Type<'a>,
    object: &Object<'a>,
) -> Masks<'a> {
    Masks::new(
        arena,
        ty,
        settings.masks(),
        (&object.id, &[object.value]),
        object.managers(arena),
    )
}

impl Run<'_> {
    fn pruned(&self, arena: &Arena, live: &Object<'_>) -> Option<Resource> {
        let controlled = live
            .metadata()
            .field("ownerReferences")
            .items()
            .iter()
            .any(|owner| owner.field("controller").is_true());
        let annotations = (self.settings.options.argocd_annotations == Some(true))
            .then(|| Annotations::of(live.value));
        if controlled || annotations.is_some_and(|read| read.never_pruned || read.is_hook) {
            return None;
        }
        let mut resource = present::blank(&live.id, Status::Pruned);
        if self.settings.options.objects == Some(true) {
            let ty = self
                .catalog
                .type_of(live.id.api_version, live.id.kind)
                .unwrap_or_else(Type::any);
            resource.live = Some(
                masks_of(self.settings, arena, ty, live)
                    .alone(live.content(arena))
                    .to_json(),
            );
        }
        Some(resource)
    }
}

pub fn normalize(
    settings: &Settings,
    objects: &Input<'_>,
) -> Result<Vec<serde_json::Value>, String> {
    let arena = Arena::new();
    let documents = read(&arena, objects, Role::Manifests).into_documents()?;
    let mut crds = Table::new();
    crds_among(&documents, &mut crds);
    let catalog = Catalog {
        manifests: &crds,
        host: &settings.schemas,
    };
    let pairing = Pairing::new(catalog, settings.namespace());
    let stored = |document: Document<'_>| {
        let object = document.identify().map_err(|problem| problem.to_string())?;
        let pair = Pair::new(Object {
            id: pairing.resolve(object.id),
            ..object
        });
        let (scratch, mut inferred) = (Arena::new(), Table::new());
        let case = Case::new(settings, catalog, &scratch, &mut inferred, &pair);
        let object: Value<'_> = case.respelt(predict(&case.subject, &case.applier).object);
        Ok(
            masks_of(settings, &scratch, case.subject.ty, &pair.manifest)
                .alone(object)
                .to_json(),
        )
    };
    documents.into_iter().map(stored).collect()
}
