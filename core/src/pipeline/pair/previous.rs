//! Detects the deployer, and pairs each manifest with its previous manifest.

use foldhash::HashSet;

use super::generated_names::{has_generated_name, identify_manifest, pair_generated_names};
use super::live::has_incompatible_version;
use super::{Pair, PairedApplication, Pairing, Setups};
use crate::apiserver::converts_exactly;
use crate::deployer::gitops::Parent;
use crate::deployer::helm::ReleaseCache;
use crate::deployer::{
    ApplicationInCluster, DEFAULT_APPLICATION, DeletionPolicy, DeployerEvidence, DeployerSetup,
    FoundIn, HELM_HOOK, History, is_hook,
};
use crate::input::read::{Contents, Object};
use crate::model::schema::Catalog;
use crate::model::value::{Arena, Value};
use crate::report::{Code, Diagnostic, Severity};

impl<'a> Pairing<'a> {
    pub(super) fn add_previous(
        &mut self,
        arena: &'a Arena,
        previous: Option<Contents<'a>>,
        in_cluster: &'a [ApplicationInCluster],
        release_cache: Option<&'a ReleaseCache>,
    ) -> Setups<'a> {
        let (applications, paired) = (&self.applications, &self.paired);
        let mut extraneous = vec![Vec::new(); applications.count()];
        for (position, live) in paired.extraneous.iter().enumerate() {
            let number = applications
                .named_by(live.value)
                .unwrap_or(DEFAULT_APPLICATION);
            extraneous
                .get_mut(number)
                .into_iter()
                .for_each(|it| it.push(position));
        }
        let manifests = paired.pairs.iter().map(|pair| {
            let live = pair.live.as_ref().map(|it| it.value);
            (pair.application, &pair.manifest, live)
        });
        let members = applications.members(manifests, previous);

        let (mut all, mut histories, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (members, extraneous)) in members.into_iter().zip(extraneous).enumerate() {
            let in_cluster = in_cluster.get(number);
            let is_new = in_cluster.is_some_and(|it| it.release_is_new);
            let other_live = extraneous
                .iter()
                .filter_map(|at| paired.extraneous.get(*at));
            let evidence = DeployerEvidence {
                manifests: &members.manifests,
                deployed: paired.has_cluster.then_some(&members.deployed),
                other_live: &Vec::from_iter(other_live.map(|it| it.value)),
                previous: members.previous.or(is_new.then(Contents::default)),
                inventory: in_cluster.and_then(|it| it.inventory.as_ref()),
                release_cache,
            };
            let (config, namespace) = (applications.config(number), applications.namespace(number));
            if let Some(kustomization) = &config.kustomization {
                let manifests = members.manifests.iter().map(|it| it.value);
                warnings.extend(kustomization.build_warnings(manifests));
            }
            let (setup, history) = DeployerSetup::new(arena, config, namespace, evidence);
            histories.push(history);
            all.push(PairedApplication {
                setup,
                is_in_diff: members.is_in_diff,
                is_in_config: number == DEFAULT_APPLICATION || applications.is_in_config(number),
                departed: Vec::new(),
                extraneous,
            });
        }
        self.paired.diagnostics.extend(warnings);
        let mut left = Vec::new();
        for (number, (application, history)) in all.iter_mut().zip(histories).enumerate() {
            let first_departed = self.paired.departed.len();
            self.add_history(arena, number, history, &mut left);
            application
                .departed
                .extend(first_departed..self.paired.departed.len());
        }
        let generated = std::mem::take(&mut self.previous_generated);
        pair_generated_names(&mut self.paired.pairs, generated);
        let others = all.split_off(1);
        let setups = Setups {
            default: all.swap_remove(0),
            others,
        };
        self.note_moves(arena, &setups, left);
        setups
    }

    /// Two applications are reconciled in no order, so the one that an object has left may prune it
    /// before the other has put its own labels on it. `left` has each pair's position and the
    /// application of its previous manifest, where that is another.
    fn note_moves(&mut self, arena: &'a Arena, setups: &Setups<'a>, mut left: Vec<(usize, usize)>) {
        for (position, pair) in self.paired.pairs.iter().enumerate() {
            let number = pair
                .live
                .as_ref()
                .and_then(|it| self.applications.named_by(it.value));
            left.extend(
                number
                    .filter(|it| *it != pair.application)
                    .map(|it| (position, it)),
            );
        }
        // What becomes of the objects of an application that is itself removed is a cascade.
        let departed = self.paired.departed.iter();
        let removed: HashSet<_> = departed.flat_map(|it| Parent::names_of(&it.id)).collect();
        for (position, number) in left {
            let (Some(pair), old) = (
                self.paired.pairs.get_mut(position),
                setups.application(number),
            ) else {
                continue;
            };
            pair.previous_setup = Some(arena.alloc(old.setup));
            let (object, found_in) = match (&pair.live, pair.previous.as_deref()) {
                (Some(live), _) => (live, FoundIn::HistoryAndLive),
                (None, Some(previous)) if !self.paired.has_cluster => {
                    (previous, FoundIn::HistoryOnly)
                }
                _ => continue,
            };
            let policy = old.setup.deletion_policy(object.value, found_in);
            let (application, new) = (
                &old.setup.config.application,
                &setups.of(pair).config.application,
            );
            let is_removed = Parent::of_manifest(&old.setup, Value::Null)
                .iter()
                .any(|it| removed.contains(it));
            if old.is_in_diff
                && !is_removed
                && old.setup.config.prune != Some(false)
                && matches!(
                    policy,
                    DeletionPolicy::Delete | DeletionPolicy::DeleteFrom(_)
                )
                && !application.waits_for(new)
            {
                pair.pruned_first_by = Some(application);
            }
        }
    }

    /// Pairs the previous manifests of one application.
    fn add_history(
        &mut self,
        arena: &'a Arena,
        application: usize,
        history: History<'a>,
        left: &mut Vec<(usize, usize)>,
    ) {
        let (catalog, has_cluster) = (self.context.catalog, self.paired.has_cluster);
        let is_named = self.applications.config(application).application.is_named();
        self.paired.diagnostics.extend(history.diagnostics);
        for (document, namespace) in history.manifests {
            let object = match identify_manifest(document) {
                Ok(object) => object,
                Err(problem) => {
                    let error = problem.diagnostic(Code::UnreadableInput);
                    self.paired.diagnostics.push(error);
                    continue;
                }
            };
            let id = self.namespaces.resolve(object.id.or_namespace(namespace));
            let object = Object { id, ..object };
            if has_generated_name(&object) {
                self.previous_generated.push(object);
                continue;
            }
            let position = self.positions.get(&id.key()).copied();
            match self.find(id) {
                Some(pair) => {
                    if !has_cluster {
                        check_version(arena, catalog, pair, &object);
                    }
                    if is_named && pair.application != application {
                        left.extend(position.map(|position| (position, application)));
                    }
                    pair.set_previous(object);
                }
                None => self.paired.departed.push(object),
            }
        }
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
    /// A release may have had several manifests of one name. An ordinary one counts most, since the
    /// deployer may delete its object. Of two hooks, one that runs on the same events does.
    fn set_previous(&mut self, object: Object<'a>) {
        let events = self.manifest.annotation(HELM_HOOK);
        let weight = |it: &Object<'a>| (!is_hook(it.value), it.annotation(HELM_HOOK) == events);
        let previous = self.previous.as_ref();
        if previous.is_none_or(|it| weight(&object) >= weight(it)) {
            self.previous = Some(Box::new(object));
        }
    }
}
