//! Sync and compare options, from an Application or from one object's annotations.

use crate::deployer::Propagation;
use crate::deployer::tracking::annotation;
use crate::model::value::Value;

const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
const IGNORE_DIFFERENCES: &str = "argocd.argoproj.io/ignore-differences";

/// These decide when Argo CD syncs or how it makes its own diff, but not what a sync changes.
const IRRELEVANT_OPTIONS: [&str; 3] = ["IgnoreExtraneous", "ServerSideDiff", "WithoutDiff"];

#[derive(Clone, Copy, Default, Hash)]
pub struct SyncOptions {
    pub server_side: Option<bool>,
    pub migrate: Option<bool>,
    pub include_mutation_webhook: Option<bool>,
    pub prune: Option<bool>,
    pub prune_last: bool,
    prune_propagation: Option<Propagation>,
    /// Whether the object is deleted along with its Application.
    pub delete: Option<bool>,
    pub replace: bool,
    pub force: bool,
    pub skips_validation: bool,
    pub create_namespace: bool,
    pub fail_on_shared_resource: bool,
    pub respect_ignore_differences: bool,
    pub out_of_sync_only: bool,
    pub allows_missing_crd: bool,
}

impl SyncOptions {
    /// Whether a sync leaves ignored fields alone, at least in an object that is otherwise in sync.
    pub fn may_leave_ignored_fields(self) -> bool {
        self.respect_ignore_differences || self.out_of_sync_only
    }

    /// The options in an object's annotations, and the names of those that are not modelled.
    pub fn of_object(object: Value<'_>) -> (Self, Vec<String>) {
        let lists = [SYNC_OPTIONS, COMPARE_OPTIONS].map(|key| annotation(object, key));
        let (options, mut unsupported) = Self::parse(lists.into_iter().flatten());
        if annotation(object, IGNORE_DIFFERENCES).is_some() {
            unsupported.push(format!("the annotation {IGNORE_DIFFERENCES}"));
        }
        (options, unsupported)
    }

    /// The propagation policy with which a sync prunes. See `getDeleteOptions`.
    pub fn propagation(self) -> Propagation {
        self.prune_propagation.unwrap_or(Propagation::Foreground)
    }

    /// Each list has commas between its options.
    pub fn parse<'t>(lists: impl Iterator<Item = &'t str>) -> (Self, Vec<String>) {
        let mut options = Self::default();
        let mut unsupported = Vec::new();
        for option in lists.flat_map(|list| list.split(',')).map(str::trim) {
            let (name, value) = option.split_once('=').unwrap_or((option, "true"));
            match (name, value.parse::<bool>()) {
                ("ServerSideApply", Ok(on)) => options.server_side = Some(on),
                ("ClientSideApplyMigration", Ok(on)) => options.migrate = Some(on),
                ("IncludeMutationWebhook", Ok(on)) => options.include_mutation_webhook = Some(on),
                // `Prune=confirm` prunes too, once someone has agreed.
                ("Prune", on) => options.prune = Some(on != Ok(false)),
                ("PruneLast", Ok(on)) => options.prune_last = on,
                ("PrunePropagationPolicy", _) => {
                    options.prune_propagation = Some(Propagation::named(value))
                }
                ("Delete", on) => options.delete = Some(on != Ok(false)),
                ("Replace", Ok(on)) => options.replace = on,
                ("Force", Ok(on)) => options.force = on,
                ("Validate", Ok(on)) => options.skips_validation = !on,
                ("CreateNamespace", Ok(on)) => options.create_namespace = on,
                ("FailOnSharedResource", Ok(on)) => options.fail_on_shared_resource = on,
                ("RespectIgnoreDifferences", Ok(on)) => options.respect_ignore_differences = on,
                ("ApplyOutOfSyncOnly", Ok(on)) => options.out_of_sync_only = on,
                ("SkipDryRunOnMissingResource", Ok(on)) => options.allows_missing_crd = on,
                _ if name.is_empty() || IRRELEVANT_OPTIONS.contains(&name) => {}
                _ => unsupported.push(format!("the option {option}")),
            }
        }
        (options, unsupported)
    }
}
