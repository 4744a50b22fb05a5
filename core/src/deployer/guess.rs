//! Detects the deployer and its field manager from the options, a dry run or the live object.

use super::{DeployTarget, DeployerSetup, Owner, argocd, flux, helm, kubectl};
use crate::apiserver::ApiServer;
use crate::model::managed_fields::{Manager, ManagerIndex, Ownership};
use crate::model::path::Step;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::{Apply, Deployer};

pub struct Guess<'a> {
    pub deployer: Option<Deployer>,
    pub apply: Apply,
    pub name: &'a str,
    pub is_certain: bool,
}

pub fn who_applies<'a>(
    setup: &DeployerSetup<'a>,
    target: &DeployTarget<'a>,
    dry_run: &[Manager<'a>],
) -> Guess<'a> {
    let config = setup.config;
    match setup.named {
        Some(Deployer::Kubectl) | None => {}
        Some(named) => return as_tool(named, setup, target, true),
    }
    if let Some(guess) = by_field_manager(setup) {
        return guess;
    }

    let server = &target.server;
    let could_apply = |entry: &&Manager<'a>| {
        let is_ruled_out =
            setup.named.is_some() && tool_of(entry).is_some_and(|it| it != Deployer::Kubectl);
        config
            .apply
            .is_none_or(|apply| apply == apply_mode_of(entry))
            && entry.subresource.is_empty()
            && !kubectl::is_bookkeeping(entry)
            && !is_ruled_out
    };
    if let Some(entry) = shown_by_dry_run(server.managers, dry_run.iter().filter(could_apply)) {
        return as_entry(entry, setup, true);
    }

    let was_told_client = config.apply == Some(Apply::Client);
    match best_fit(target, server.managers.iter().filter(could_apply)) {
        Some(entry) if entry.applied => return as_entry(entry, setup, false),
        // Where client-side apply was asked for, the manager's name alone is not enough to detect
        // Helm.
        Some(entry)
            if helm::is_entry(entry) && (!was_told_client || helm::owns_tracking_labels(entry)) =>
        {
            return as_entry(entry, setup, was_told_client);
        }
        _ => {}
    }
    if setup.named.is_none()
        && let Some(deployer) = tool_by_tracking_labels(setup, target)
    {
        return as_tool(deployer, setup, target, was_told_client);
    }
    if config.apply == Some(Apply::Server) {
        return as_kubectl(Apply::Server, kubectl::SERVER_SIDE, false);
    }
    // Any other update may be from `kubectl create` or a controller, which will not apply.
    let mut entries = server.managers.iter().filter(could_apply);
    match entries.find(|entry| entry.wrote_last_applied()) {
        Some(entry) => as_entry(entry, setup, was_told_client),
        None => as_kubectl(Apply::Client, kubectl::CLIENT_SIDE, was_told_client),
    }
}

/// The options may name a field manager and an apply mode.
fn by_field_manager<'a>(setup: &DeployerSetup<'a>) -> Option<Guess<'a>> {
    let config = setup.config;
    let (name, apply) = (config.field_manager.as_deref()?, config.apply_mode()?);
    let is_bare = config.apply == Some(Apply::Server) && name != kubectl::SERVER_SIDE;
    let deployer = match setup.named {
        None if is_bare => None,
        None => tool_called(name, apply),
        named => named,
    };
    Some(Guess {
        deployer,
        apply,
        name,
        is_certain: true,
    })
}

impl DeployerSetup<'_> {
    /// The tool that writes an object whose managedFields say nothing else.
    pub(super) fn writer(&self) -> Option<Deployer> {
        let named = by_field_manager(self).filter(|_| !self.config.is_verbatim);
        named.map_or(self.deployer, |it| it.deployer)
    }
}

/// The tool that uses a field manager of this name. Anyone may apply client-side with kubectl.
pub fn tool_called(name: &str, apply: Apply) -> Option<Deployer> {
    if argocd::is_manager(name) {
        Some(Deployer::ArgoCd)
    } else if flux::is_manager(name) && apply == Apply::Server {
        Some(Deployer::Flux)
    } else if helm::is_manager(name) {
        Some(helm::version_that(apply))
    } else if apply == Apply::Client || name == kubectl::SERVER_SIDE {
        Some(Deployer::Kubectl)
    } else {
        None
    }
}

/// Helm's manager is named after its program, which may be one that embeds it.
fn tool_of(entry: &Manager<'_>) -> Option<Deployer> {
    match tool_called(entry.name, apply_mode_of(entry)) {
        Some(Deployer::Kubectl) | None
            if helm::is_entry(entry) && !kubectl::is_kubectl(entry.name) =>
        {
            Some(helm::version_that(apply_mode_of(entry)))
        }
        Some(Deployer::Helm3) if entry.wrote_last_applied() => Some(Deployer::Kubectl),
        tool => tool,
    }
}

fn apply_mode_of(entry: &Manager<'_>) -> Apply {
    if entry.applied {
        Apply::Server
    } else {
        Apply::Client
    }
}

fn as_entry<'a>(entry: &Manager<'a>, setup: &DeployerSetup<'a>, is_certain: bool) -> Guess<'a> {
    Guess {
        deployer: setup.named.or_else(|| tool_of(entry)),
        apply: apply_mode_of(entry),
        name: entry.name,
        is_certain,
    }
}

fn as_kubectl(apply: Apply, name: &str, is_certain: bool) -> Guess<'_> {
    Guess {
        deployer: Some(Deployer::Kubectl),
        apply,
        name,
        is_certain,
    }
}

/// The tool of an object whose managedFields show no applier.
fn tool_by_tracking_labels(
    setup: &DeployerSetup<'_>,
    target: &DeployTarget<'_>,
) -> Option<Deployer> {
    let server = &target.server;
    let Some(live) = server.live else {
        return setup.deployer;
    };
    let own_tool = match Owner::of(setup.config, live) {
        Some(Owner::Application { .. }) => Some(Deployer::ArgoCd),
        // Neither Flux nor Helm leaves last-applied.
        _ if server.last_applied.is_some() => None,
        Some(Owner::Kustomization { .. }) => Some(Deployer::Flux),
        Some(Owner::Release { .. }) => Some(
            setup
                .deployer
                .filter(|it| it.is_helm())
                .unwrap_or(Deployer::Helm3),
        ),
        None => None,
    };
    if server.managers.is_empty() && own_tool.is_some() {
        return own_tool;
    }
    // Helm writes every object of a chart, whoever created the live object.
    let helm = setup.deployer.filter(|deployer| deployer.is_helm())?;
    let belongs = setup.claims_every_manifest() || target.origin.helm_template().is_some();
    belongs.then_some(helm)
}

/// The apply mode and field manager that a known deployer uses for this object.
fn as_tool<'a>(
    deployer: Deployer,
    setup: &DeployerSetup<'a>,
    target: &DeployTarget<'a>,
    is_certain: bool,
) -> Guess<'a> {
    let config = setup.config;
    let server = &target.server;
    let entry = own_entry(deployer, server.managers).or_else(|| {
        let managed_fields = setup.example?.at("metadata.managedFields");
        own_entry(deployer, Manager::read_all(server.arena, managed_fields))
    });
    // On an object that the release is about to adopt, Helm's tracking labels were set by another
    // manager.
    let is_new = deployer.is_helm() && setup.knows_history && target.previous.is_none();
    let is_adopted = is_new && server.live.is_some();
    let entry = entry.filter(|entry| !is_adopted || helm::is_manager(entry.name));
    let shown = entry.map(apply_mode_of);
    let (apply, usual_name) = match deployer {
        Deployer::Helm3 | Deployer::Helm4 => (
            helm::apply_mode(deployer, setup, shown),
            helm::manager(config),
        ),
        Deployer::Flux => (Apply::Server, flux::MANAGER),
        Deployer::ArgoCd => (
            config.apply_mode().or(shown).unwrap_or(Apply::Client),
            argocd::MANAGER,
        ),
        Deployer::Kubectl => (Apply::Client, kubectl::CLIENT_SIDE),
    };
    let name = match (config.field_manager.as_deref(), entry) {
        (Some(name), _) => name,
        (None, Some(entry)) if deployer != Deployer::ArgoCd => entry.name,
        (None, _) => usual_name,
    };
    Guess {
        deployer: Some(deployer),
        apply,
        name,
        is_certain,
    }
}

/// A tool's entry in managedFields. If it has both a client-side and a server-side entry, the
/// server-side entry is the newer.
fn own_entry<'m, 'a>(deployer: Deployer, entries: &'m [Manager<'a>]) -> Option<&'m Manager<'a>> {
    let is_own = |entry: &&Manager<'a>| match tool_of(entry) {
        Some(tool) => tool == deployer || (tool.is_helm() && deployer.is_helm()),
        None => false,
    };
    let own = entries.iter().filter(|entry| entry.subresource.is_empty());
    own.filter(is_own)
        .max_by_key(|entry| (entry.applied, entry.time))
}

/// Other managers can only lose fields to an apply, so the one entry that is new, newer or larger
/// in the dry run is the applier's.
fn shown_by_dry_run<'m, 'a>(
    before: &[Manager<'a>],
    after: impl Iterator<Item = &'m Manager<'a>>,
) -> Option<&'m Manager<'a>> {
    let mut after = after.peekable();
    after.peek()?;
    let before = ManagerIndex::new(before);
    let mut grown = after.filter(|now| match before.find(now) {
        Some(then) => then.time != now.time || now.fields.exceeds(then.fields),
        None => true,
    });
    let first = grown.next()?;
    grown.next().is_none().then_some(first)
}

/// The manager whose fields overlap the manifest most. A tie goes to a server-side applier, and
/// then to the later.
fn best_fit<'m, 'a>(
    target: &DeployTarget<'a>,
    candidates: impl Iterator<Item = &'m Manager<'a>> + Clone,
) -> Option<&'m Manager<'a>> {
    let ApiServer {
        arena,
        ty,
        last_applied,
        ..
    } = target.server;
    let mut candidates = candidates.filter(|entry| !kubectl::is_edit(entry));
    if candidates.clone().count() <= 1 && last_applied.is_none() {
        return candidates.next();
    }
    // Among updates, only Helm's would change the outcome.
    if !candidates
        .clone()
        .any(|it| it.applied || helm::is_entry(it))
    {
        return None;
    }
    candidates.max_by_key(|entry| {
        let overlap = overlap(arena, ty, target.desired, Ownership::Listed(entry.fields));
        let has_only_the_annotation = overlap == 0 && entry.wrote_last_applied();
        // An apply that changed no value has no time. It came after the one that set the values.
        let recency = (entry.time.is_empty(), entry.time);
        (overlap, has_only_the_annotation, entry.applied, recency)
    })
}

/// How many leaves of a manifest a manager owns.
fn overlap<'a>(arena: &'a Arena, ty: Type<'a>, value: Value<'a>, owned: Ownership<'a>) -> usize {
    if ty.is_atomic(value) {
        return 1;
    }
    let count = |step, child| match owned.step(arena, ty, step) {
        Some(owned) => overlap(arena, ty.child(step), child, owned),
        None => 0,
    };
    match owned {
        // Many managers may each list a few keys of one large map, so this follows their lists.
        Ownership::Listed(fields) if value.is_map() && !fields.is_leaf() => fields
            .fields()
            .filter_map(|(name, _)| Some(count(Step::Field(name), value.get(name)?)))
            .sum(),
        _ => ty
            .children(arena, value)
            .map(|(step, child)| count(step, child))
            .sum(),
    }
}
