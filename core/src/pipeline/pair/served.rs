//! kubectl and Helm look up the kind of every manifest before they write any. So they refuse a
//! custom resource whose kind or version comes with a CRD of the same deploy. Flux and Argo CD apply
//! the CRD and wait for it.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::{Pair, Paired, Setups};
use crate::deployer::ManifestRole;
use crate::model::Identity;
use crate::model::schema::{defined_kind, is_crd, served_version};
use crate::model::value::{Arena, Value};
use crate::report::{Code, Deployer, Diagnostic, Severity};

pub fn refuse_undiscovered<'a>(arena: &'a Arena, paired: &mut Paired<'a>, setups: &Setups<'a>) {
    for (position, refusal) in refusals(arena, paired, setups) {
        if let Some(pair) = paired.pairs.get_mut(position) {
            pair.diagnostics.push(refusal);
        }
    }
}

fn refusals<'a>(
    arena: &'a Arena,
    paired: &Paired<'a>,
    setups: &Setups<'a>,
) -> Vec<(usize, Diagnostic)> {
    let is_written = |pair: &Pair<'a>| {
        let setup = setups.of(pair);
        !pair.failed && !setup.skips(arena, &pair.manifest, pair.versions())
    };
    let mut crds = HashMap::default();
    for pair in paired.pairs.iter().filter(|it| is_crd(it.manifest.value)) {
        if let Some(tool) = setups.of(pair).looks_up_kinds_before(&pair.manifest)
            && is_written(pair)
        {
            let kind = defined_kind(pair.manifest.value);
            crds.insert((pair.application, kind), (pair, tool));
        }
    }
    if crds.is_empty() {
        return Vec::new();
    }

    let cluster = LazyCell::new(|| KnownKinds::of(paired));
    let mut found = Vec::new();
    for (position, pair) in paired.pairs.iter().enumerate() {
        let id = &pair.manifest.id;
        let Some(&(crd, tool)) = crds.get(&(pair.application, (id.group(), id.kind))) else {
            continue;
        };
        // Helm looks up a hook's kind only when the hook runs.
        let role = setups.of(pair).role_of(pair.versions());
        if matches!(role, ManifestRole::Ordinary)
            && is_written(pair)
            && serves(crd.manifest.value, id)
            && let Some(gap) = cluster.gap(crd, id)
        {
            found.extend(refusal(tool, gap, id).map(|it| (position, it)));
        }
    }
    found
}

/// Why the cluster does not serve a manifest before the deploy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    NewVersion,
    NewCrd,
    /// The input lacks the CRD, but does not prove that the cluster does.
    UnseenCrd,
}

/// What the input shows of the kinds that are served before the deploy.
struct KnownKinds<'p, 'a> {
    paired: &'p Paired<'a>,
    /// The API versions and kinds in which objects have been read or deployed.
    in_use: HashSet<(&'a str, &'a str)>,
    /// The CRDs of the cluster state, by their names.
    saved_crds: HashMap<&'a str, Value<'a>>,
}

impl<'p, 'a> KnownKinds<'p, 'a> {
    fn of(paired: &'p Paired<'a>) -> Self {
        let mut in_use = HashSet::default();
        let of_pairs = paired.pairs.iter().flat_map(|it| {
            let objects = [&it.previous, &it.dry_run].map(Option::as_deref);
            objects.into_iter().flatten().chain(&it.live)
        });
        for object in of_pairs.chain(&paired.extraneous).chain(&paired.departed) {
            in_use.insert((object.id.api_version, object.id.kind));
        }
        let mut saved_crds = HashMap::default();
        for &(id, object) in &paired.given_state.objects {
            in_use.insert((id.api_version, id.kind));
            if is_crd(object) {
                saved_crds.insert(id.name, object);
            }
        }
        Self {
            paired,
            in_use,
            saved_crds,
        }
    }

    fn gap(&self, crd: &Pair<'a>, id: &Identity<'a>) -> Option<Gap> {
        let crd_id = crd.manifest.id;
        if self.paired.known_absent.contains(&crd_id.key()) {
            return Some(Gap::NewCrd);
        }
        // A previous manifest and a saved copy may each be out of date, so both must lack the version.
        let versions = crd.versions();
        let copies = match versions.live {
            Some(live) => [Some(live), None],
            None => [versions.previous, self.saved_crds.get(crd_id.name).copied()],
        };
        let is_served = copies.iter().flatten().any(|it| serves(*it, id));
        if is_served
            || (versions.live.is_none() && self.in_use.contains(&(id.api_version, id.kind)))
        {
            return None;
        }
        let mut lists = self.paired.given_state.lists.iter();
        Some(if copies.iter().any(Option::is_some) {
            Gap::NewVersion
        } else if lists.any(|it| (it.group, it.kind) == (crd_id.group(), crd_id.kind)) {
            Gap::NewCrd
        } else {
            Gap::UnseenCrd
        })
    }
}

fn serves<'a>(crd: Value<'a>, id: &Identity<'a>) -> bool {
    served_version(crd, id.version()).text() == id.version()
}

fn refusal(tool: Deployer, gap: Gap, id: &Identity<'_>) -> Option<Diagnostic> {
    let (name, help) = match tool {
        // kubectl takes over a CRD that came from elsewhere, which is common. Helm refuses to.
        Deployer::Kubectl if gap == Gap::UnseenCrd => return None,
        Deployer::Kubectl => ("kubectl", "Apply the CRD first, by itself."),
        _ => (
            "Helm",
            "Deploy the CRD first, by itself, or make this manifest a post-install and post-upgrade hook.",
        ),
    };
    let (state, severity) = match gap {
        Gap::NewVersion => (
            format!("does not serve {} yet", id.version()),
            Severity::Error,
        ),
        Gap::NewCrd => ("does not exist yet".into(), Severity::Error),
        Gap::UnseenCrd => ("seems not to exist yet".into(), Severity::Warning),
    };
    let message = format!(
        "{name} looks up every kind before it applies anything, and the CRD of this one {state}"
    );
    Some(Diagnostic::new(Code::DeployRefused, message, help).with_severity(severity))
}
