//! Options, and the files that they name, compiled once into what a diff needs.

use super::{ApplyMode, DeployerMode, Options};
use crate::apiserver::KubernetesVersion;
use crate::deployer::{
    Application, ApplySet, DeployerConfig, HandTools, Imported, ParentKind, Selector, argocd,
    deserialize, each_document,
};
use crate::model::Identity;
use crate::model::budget::Budget;
use crate::model::schema::{TypeTable, add_document};
use crate::model::value::Value;
use crate::report::{Apply, Deployer, Diagnostic};
use crate::rules::{
    CompiledRule, KnownType, Matcher, MatchingRule, RuleSet, Scope, ScopeIndex, SelectorKind,
};
use crate::{Error, Rule};

/// The version of the options file that this version of kubedelta writes and reads.
const FILE_FORMAT_VERSION: u64 = 1;

/// A map in `config` that has one of these is a rule, pasted without `ignoreDifferences` around it.
const RULE_LISTS: [&str; 5] = [
    "jsonPointers",
    "jqPathExpressions",
    "managedFieldsManagers",
    "paths",
    "path",
];

#[derive(Default)]
pub struct Settings {
    /// The options with those of the `config` files filled in, except for their lists.
    pub options: Options,
    pub kube_version: KubernetesVersion,
    /// The default application's. Where `config` has just one application, it is that one.
    pub deployer: DeployerConfig,
    /// The applications of `config`, if it has several.
    pub applications: Vec<DeployerConfig>,
    pub schemas: TypeTable,
    known_types: Vec<KnownType>,
    known_type_index: ScopeIndex,
    pub rules: RuleSet,
    masks: RuleSet,
    exclusions: Vec<Scope>,
    exclusion_index: ScopeIndex,
    pub hand_tools: HandTools,
    /// Settings in the `config` files that cannot be honoured.
    pub notices: Vec<Diagnostic>,
}

impl Settings {
    pub fn new(options: &Options) -> Result<Self, Error> {
        // The schemas extend one Kubernetes version's types, and are compiled before any file is
        // read.
        let version = options.kubernetes_version.as_deref();
        let kube_version = read_version(version)?;
        let mut settings = Self {
            schemas: TypeTable::extending(kube_version.minor()),
            ..Self::default()
        };
        let budget = Budget::default();
        settings.add_options(&budget, "", options)?;
        let mut application_count = 0;
        let empty_file = each_document(&budget, "config", &options.config, |document| {
            application_count += usize::from(ParentKind::of(document).is_some());
            Ok(())
        })?;
        let has_several = application_count > 1;
        each_document(
            &budget,
            "config",
            &options.config,
            |document| match ParentKind::of(document) {
                Some(_) if has_several => Ok(()),
                _ => settings.add_config(&budget, document),
            },
        )?;
        if let Some(name) = empty_file.filter(|_| settings.options.allow_empty != Some(true)) {
            return Err(Error::options(format!(
                "{name} is empty. If a command makes it, check that it succeeded, or else set \
                 `allowEmpty`"
            ))
            .naming(&["config", "allowEmpty"]));
        }
        settings.finish()?;
        if has_several {
            settings.add_applications(&budget, &options.config)?;
        }
        settings.index_known_types().map_err(Error::options)?;
        Ok(settings)
    }

    /// The rules for masking, or `None` where nothing at all is to be masked.
    pub fn masks(&self) -> Option<&RuleSet> {
        (self.options.reveal_secrets != Some(true)).then_some(&self.masks)
    }

    /// Whether the option `exclude` leaves an object out.
    pub fn excludes(&self, id: &Identity<'_>, object: Value<'_>) -> bool {
        let positions = self.exclusion_index.candidates(id).into_iter();
        let mut scopes = positions.filter_map(|position| self.exclusions.get(position));
        scopes.any(|scope| scope.matches(id, &[object]))
    }

    /// The known types that may be in a resource.
    pub fn known_types(&self, id: &Identity<'_>) -> impl Iterator<Item = &KnownType> {
        let positions = self.known_type_index.candidates(id).into_iter();
        positions.filter_map(|position| self.known_types.get(position))
    }

    /// Options that are already set win, and lists are appended. `prefix` says in messages where
    /// the options come from.
    fn add_options(&mut self, budget: &Budget, prefix: &str, given: &Options) -> Result<(), Error> {
        for (name, value) in [
            ("fieldManager", &given.field_manager),
            ("release", &given.release),
        ] {
            if value.as_deref() == Some("") {
                return Err(Error::options(format!("{prefix}{name} is empty"))
                    .naming(&[name])
                    .inside(&[name]));
            }
        }
        self.options.fill_in(given);
        each_document(budget, "schemas", &given.schemas, |document| {
            add_document(&mut self.schemas, document).map_err(Error::options)
        })?;
        for field in &given.known_type_fields {
            let known_type = KnownType::new(field).map_err(about("knownTypeFields"))?;
            self.known_types.push(known_type);
        }
        let in_rule = |option: &str, position: usize, error: Error| {
            error
                .naming(&[option])
                .inside(&[option, &position.to_string()])
        };
        for (position, rule) in given.ignore_differences.iter().enumerate() {
            let label = format!("{prefix}ignoreDifferences[{position}]");
            let rule = CompiledRule::new(label, rule);
            self.rules
                .push(rule.map_err(|it| in_rule("ignoreDifferences", position, it))?);
        }
        for (position, rule) in given.mask.iter().enumerate() {
            let label = format!("{prefix}mask[{position}]");
            let mask = compile_mask(label, rule);
            self.masks
                .push(mask.map_err(|it| in_rule("mask", position, it))?);
        }
        for (position, rule) in given.exclude.iter().enumerate() {
            let scope = compile_exclusion(rule);
            let fail = |what| Error::options(format!("{prefix}exclude[{position}]: {what}"));
            let scope = scope.map_err(|it| in_rule("exclude", position, fail(it)));
            self.exclusions.push(scope?);
        }
        Ok(())
    }

    fn add_config(&mut self, budget: &Budget, document: Value<'_>) -> Result<(), Error> {
        if RULE_LISTS.iter().any(|list| document.get(list).is_some()) {
            let label = format!("ignoreDifferences[{}]", self.rules.all().len());
            let rule = deserialize(&label, document)?;
            self.rules.push(CompiledRule::new(label, &rule)?);
        } else if document.field("kind").is_zero() {
            self.add_options_file(budget, document.to_json())?;
        } else {
            let mut imported = self.deployer.import(budget, document)?;
            if let Some(kind) = ParentKind::of(document) {
                self.deployer.application = Application::new(kind, document, &mut imported);
            }
            self.add_imported(imported);
        }
        Ok(())
    }

    /// These come last, since each takes over what the other files say of all applications.
    fn add_applications(
        &mut self,
        budget: &Budget,
        files: &[serde_json::Value],
    ) -> Result<(), Error> {
        each_document(budget, "config", files, |document| {
            if let Some(kind) = ParentKind::of(document) {
                let application = self.deployer.for_application(budget, kind, document)?;
                self.applications.push(application);
            }
            Ok(())
        })?;
        // A manifest that no application claims is still deployed by their tool.
        let mut tools = self.applications.iter().filter_map(|it| it.deployer);
        let common = tools.next().filter(|first| tools.all(|it| it == *first));
        if self.deployer.release.is_none() {
            self.deployer.deployer = self.deployer.deployer.or(common);
        }
        self.deployer.check().map_err(about("deployer"))
    }

    fn add_options_file(
        &mut self,
        budget: &Budget,
        mut file: serde_json::Value,
    ) -> Result<(), Error> {
        let version = file
            .as_object_mut()
            .and_then(|it| it.remove("formatVersion"));
        if let Some(version) = version
            && version.as_u64().is_none_or(|it| it > FILE_FORMAT_VERSION)
        {
            let message = "this formatVersion needs a newer kubedelta";
            return Err(Error::options(message));
        }
        let options = Options::from_value(file)?;
        if !options.config.is_empty() {
            let message = "an options file cannot have config of its own";
            return Err(Error::options(message));
        }
        self.add_options(budget, "config ", &options)
    }

    fn add_imported(&mut self, imported: Imported) {
        let mut implied = Options {
            namespace: imported.namespace,
            release: imported.release,
            include_mutation_webhook: imported.include_mutation_webhook,
            ignore_aggregated_roles: imported.ignore_aggregated_roles,
            ..Options::default()
        };
        // A file that is for another tool than the chosen one does not say how this one applies.
        let chosen = self.deployer.deployer.or(named_deployer(&self.options));
        if imported.deployer.is_none() || chosen.is_none() || chosen == imported.deployer {
            self.deployer.deployer = chosen.or(imported.deployer);
            implied.field_manager = imported.field_manager.map(Into::into);
            implied.apply = imported.apply.map(|apply| match apply {
                Apply::Client => ApplyMode::Client,
                Apply::Server => ApplyMode::Server,
            });
        }
        self.options.fill_in(&implied);
        self.rules.extend(imported.rules);
        self.masks.extend(imported.masks);
        self.known_types.extend(imported.known_types);
        self.notices.extend(imported.notices);
    }

    /// Computes the settings that depend on several options, after every file has been read.
    fn finish(&mut self) -> Result<(), Error> {
        let (options, config) = (&self.options, &mut self.deployer);
        let version = options.kubernetes_version.as_deref();
        read_version(version)?;
        self.kube_version = KubernetesVersion::new(version, &options.feature_gates)
            .map_err(about("featureGates"))?;
        self.hand_tools =
            HandTools::new(options.hand_tools.as_deref()).map_err(about("handTools"))?;

        config.deployer = config.deployer.or(named_deployer(options));
        config.apply = match options.apply {
            Some(ApplyMode::Client) => Some(Apply::Client),
            Some(ApplyMode::Server) => Some(Apply::Server),
            Some(ApplyMode::Auto) | None => None,
        };
        config.field_manager.clone_from(&options.field_manager);
        config.migrate_client_side = options.migrate_client_side;
        config.force_conflicts = options.force_conflicts;
        let selector = options.selector.as_deref().filter(|it| !it.is_empty());
        config.selector = selector
            .map(Selector::parse)
            .transpose()
            .map_err(about("selector"))?;
        config.applyset = options
            .applyset
            .as_deref()
            .map(ApplySet::parse)
            .transpose()
            .map_err(about("applyset"))?;
        if config.selector.is_some() || config.applyset.is_some() {
            config.deployer.get_or_insert(Deployer::Kubectl);
        }
        config.prune = options.prune.or(config.applyset.is_some().then_some(true));
        config.has_namespace = options
            .namespace
            .as_deref()
            .is_some_and(|it| !it.is_empty());
        config.release.clone_from(&options.release);
        config.include_mutation_webhook = options.include_mutation_webhook;
        config.argocd_annotations = options.argocd_annotations;
        config.check().map_err(about("deployer"))?;

        if options.ignore_aggregated_roles == Some(true) {
            self.rules.push(aggregated_roles());
        }
        for (position, scope) in self.exclusions.iter().enumerate() {
            self.exclusion_index.add(&scope.name, &scope.kind, position);
        }
        Ok(())
    }

    fn index_known_types(&mut self) -> Result<(), String> {
        let mut configs = self.applications.iter().chain([&self.deployer]);
        if configs.any(|it| it.deployer == Some(Deployer::ArgoCd)) {
            self.known_types.push(argocd::known_type()?);
        }
        for (position, known_type) in self.known_types.iter().enumerate() {
            self.known_type_index
                .add(&Matcher::Any, &known_type.kind, position);
        }
        Ok(())
    }

    /// The ignore rules for a resource: those for every application, and then those of its own.
    pub fn rules_for<'r>(
        &'r self,
        config: &'r DeployerConfig,
        id: &Identity<'_>,
        versions: &[Value<'_>],
    ) -> Vec<MatchingRule<'r>> {
        let mut matching = self.rules.matching(id, versions);
        if config.argocd.respects_ignore_differences() {
            // The rules that are for a whole installation are Argo CD's own too.
            for it in &mut matching {
                it.is_respected |= !it.rule.expected;
            }
        }
        for own in config.application.rules.matching(id, versions) {
            let position = self.rules.all().len() + own.position;
            matching.push(MatchingRule { position, ..own });
        }
        matching
    }
}

fn read_version(version: Option<&str>) -> Result<KubernetesVersion, Error> {
    KubernetesVersion::new(version, &Default::default()).map_err(about("kubernetesVersion"))
}

/// Makes a message into an error about one option.
fn about(option: &'static str) -> impl Fn(String) -> Error {
    move |message| Error::options(message).naming(&[option])
}

fn named_deployer(options: &Options) -> Option<Deployer> {
    match options.deployer? {
        DeployerMode::Auto => None,
        DeployerMode::Kubectl => Some(Deployer::Kubectl),
        DeployerMode::Helm3 => Some(Deployer::Helm3),
        DeployerMode::Helm4 => Some(Deployer::Helm4),
        DeployerMode::Flux => Some(Deployer::Flux),
        DeployerMode::ArgoCd => Some(Deployer::ArgoCd),
    }
}

/// An ignore rule that cannot run only shows too much of a diff, but a mask that cannot would leak.
fn compile_mask(label: String, rule: &Rule) -> Result<CompiledRule, Error> {
    let mask = CompiledRule::new(label, rule)?;
    for selector in &mask.selectors {
        if let SelectorKind::Broken(failure) = &selector.kind {
            let message = format!("{} {}. {}", selector.name, failure.what, failure.help);
            return Err(Error::options(message));
        }
    }
    Ok(mask)
}

/// Excluding a resource hides all of its changes, so a rule that selects fields is rejected.
fn compile_exclusion(rule: &Rule) -> Result<Scope, String> {
    let field_lists = [
        &rule.json_pointers,
        &rule.jq_path_expressions,
        &rule.managed_fields_managers,
        &rule.paths,
    ];
    if field_lists.iter().any(|list| !list.is_empty()) {
        return Err("it leaves out whole resources; for fields, use ignoreDifferences".into());
    }
    if *rule == Rule::default() {
        return Err("it needs a group, kind, name, namespace or labelSelector".into());
    }
    Scope::of_rule(rule)
}

fn aggregated_roles() -> CompiledRule {
    let scope = Scope {
        group: Matcher::glob("rbac.authorization.k8s.io"),
        kind: Matcher::glob("ClusterRole"),
        requires: Some("aggregationRule"),
        ..Scope::default()
    };
    let rule = Rule {
        json_pointers: vec!["/rules".into()],
        ..Rule::default()
    };
    CompiledRule {
        expected: false,
        ..CompiledRule::with_scope("ignoreAggregatedRoles".into(), scope, &rule)
    }
}
