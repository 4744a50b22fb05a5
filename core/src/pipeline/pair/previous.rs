//! Detects the deployer, and pairs each manifest with its previous manifest.

use super::live::has_incompatible_version;
use super::{Pair, Pairing};
use crate::apiserver::converts_exactly;
use crate::deployer::flux::Inventory;
use crate::deployer::helm::ReleaseCache;
use crate::deployer::{DeployerEvidence, DeployerSetup, is_hook, unnamed_hook};
use crate::input::read::{Contents, Object};
use crate::model::schema::Catalog;
use crate::model::value::Arena;
use crate::report::{Code, Diagnostic, Severity};

impl<'a> Pairing<'a> {
    pub(super) fn add_previous(
        &mut self,
        arena: &'a Arena,
        previous: Option<Contents<'a>>,
        inventory: Option<&'a Inventory>,
        release_cache: Option<&'a ReleaseCache>,
    ) -> DeployerSetup<'a> {
        let pairs = &self.paired.pairs;
        let manifests: Vec<_> = pairs.iter().map(|pair| &pair.manifest).collect();
        let live = pairs.iter().filter_map(|pair| pair.live.as_ref());
        let deployed: Vec<_> = live.map(|object| object.value).collect();
        let other_live: Vec<_> = self.paired.extraneous.iter().map(|it| it.value).collect();
        let evidence = DeployerEvidence {
            manifests: &manifests,
            deployed: self.paired.has_cluster.then_some(&deployed),
            other_live: &other_live,
            previous,
            inventory,
            release_cache,
        };
        let context = self.context;
        let (setup, history) = DeployerSetup::new(
            arena,
            &context.settings.deployer,
            context.namespace,
            evidence,
        );

        self.paired.diagnostics.extend(history.diagnostics);
        for (document, namespace) in history.manifests {
            if unnamed_hook(document.value).is_some() {
                continue;
            }
            let object = match document.identify() {
                Ok(object) => object,
                Err(problem) => {
                    let error = problem.diagnostic(Code::UnreadableInput);
                    self.paired.diagnostics.push(error);
                    continue;
                }
            };
            let id = self.namespaces.resolve(object.id.or_namespace(namespace));
            let object = Object { id, ..object };
            match self.find(id) {
                Some(pair) => {
                    if !setup.has_cluster {
                        check_version(arena, context.catalog, pair, &object);
                    }
                    pair.set_previous(object);
                }
                None => self.paired.departed.push(object),
            }
        }
        setup
    }
}

/// Where two revisions are compared, the previous manifest stands for the live object, so its API
/// version must be compatible with the manifest's.
fn check_version(arena: &Arena, catalog: Catalog<'_>, pair: &mut Pair<'_>, previous: &Object<'_>) {
    let (old, new) = (previous.id.api_version, pair.manifest.id.api_version);
    if old == new {
        return;
    }
    let mismatch = |consequence| {
        Diagnostic::new(
            Code::VersionMismatch,
            format!("the previous manifest is in {old} and this one in {new}, {consequence}"),
            "To see what the server converts it to, compare with a cluster.",
        )
    };
    let own_type = catalog.type_of(old, previous.id.kind);
    if own_type.is_some_and(|ty| converts_exactly(arena, ty, previous.value)) {
        let note = mismatch("so it is converted for the comparison");
        pair.diagnostics.push(note.with_severity(Severity::Info));
    } else if has_incompatible_version(catalog, previous, &pair.manifest.id) {
        pair.fail(mismatch("which have different fields").with_severity(Severity::Error));
    } else {
        pair.diagnostics.push(mismatch("so fields may differ"));
    }
}

impl<'a> Pair<'a> {
    /// A release may have had a hook and an ordinary object of the same name. A hook is paired with
    /// the hook, and an ordinary object with the ordinary object.
    fn set_previous(&mut self, object: Object<'a>) {
        let is_alike = is_hook(object.value) == is_hook(self.manifest.value);
        if is_alike || self.previous.is_none() {
            self.previous = Some(object);
        }
    }
}
