//! Whether a custom resource's version is served when the deployer needs it.
//!
//! kubectl and Helm look up the kind of every manifest before they write any, so they cannot use a
//! kind or a version that a CRD of the same deploy brings. Flux and Argo CD wait for the CRD.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::{Pair, Paired, Setups};
use crate::deployer::ManifestRole;
use crate::deployer::gitops::{GitOpsKind, sources};
use crate::model::schema::{defined_kind, is_crd};
use crate::model::value::Value;
use crate::model::{Identity, Order};
use crate::report::{Code, Deployer, Diagnostic, Severity};

pub fn refuse_unserved<'a>(paired: &mut Paired<'a>, setups: &Setups<'a>) {
    let crds = Crds::of(paired, setups);
    if crds.written.is_empty() && crds.in_cluster.is_empty() {
        return;
    }
    let manifests = paired.pairs.iter().enumerate();
    let found = Vec::from_iter(manifests.map(|manifest| crds.check(manifest)));
    for (pair, diagnostic) in paired.pairs.iter_mut().zip(found) {
        pair.diagnostics.extend(diagnostic);
    }
}

/// A manifest, after its position among the manifests.
type Manifest<'p, 'a> = (usize, &'p Pair<'a>);

/// What the input shows of a version before the deploy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Before {
    Served,
    NotServed,
    NoCrd,
    /// The input lacks the CRD, but does not prove that the cluster does.
    Unseen,
}

/// The CRDs of a diff, by the group and kind that they define.
struct Crds<'p, 'a> {
    paired: &'p Paired<'a>,
    setups: &'p Setups<'a>,
    written: HashMap<(&'a str, &'a str), Manifest<'p, 'a>>,
    in_cluster: HashMap<(&'a str, &'a str), Value<'a>>,
    /// The API versions and kinds in which objects have been read or deployed.
    in_use: OnceCell<HashSet<(&'a str, &'a str)>>,
    changes_children: OnceCell<bool>,
}

impl<'p, 'a> Crds<'p, 'a> {
    fn of(paired: &'p Paired<'a>, setups: &'p Setups<'a>) -> Self {
        let mut crds = Self {
            paired,
            setups,
            written: HashMap::default(),
            in_cluster: HashMap::default(),
            in_use: OnceCell::new(),
            changes_children: OnceCell::new(),
        };
        for (position, pair) in paired.pairs.iter().enumerate() {
            if is_crd(pair.manifest.value) && is_written(pair) {
                let kind = defined_kind(pair.manifest.value);
                crds.written.insert(kind, (position, pair));
            }
        }
        let live = paired.pairs.iter().flat_map(|it| &it.live);
        let live = live.chain(&paired.extraneous).map(|it| (it.id, it.value));
        for (id, object) in paired.given_state.objects.iter().copied().chain(live) {
            // The deploy writes an excluded manifest too, and the diff has not read it.
            if is_crd(object) && !paired.left_out.contains(&id.key()) {
                crds.in_cluster.insert(defined_kind(object), object);
            }
        }
        crds
    }

    fn check(&self, manifest @ (_, pair): Manifest<'p, 'a>) -> Option<Diagnostic> {
        let id = &pair.manifest.id;
        let kind = (id.group(), id.kind);
        let found = match self.written.get(&kind) {
            Some(&crd) if may_serve(crd.1.manifest.value, id) => self.added(manifest, crd),
            Some(&crd) => Some(self.retired(manifest, crd)),
            None => self.lacking(id, *self.in_cluster.get(&kind)?),
        };
        found.filter(|_| is_written(pair))
    }

    /// The deploy's CRD serves the version, but perhaps too late.
    fn added(&self, manifest: Manifest<'p, 'a>, crd: Manifest<'p, 'a>) -> Option<Diagnostic> {
        let ((_, pair), (_, crd_pair)) = (manifest, crd);
        let setup = self.setups.of(pair);
        let tool = setup.looks_up_before_writing(&pair.manifest, &crd_pair.manifest)?;
        // Helm looks up a hook's kind only when the hook runs.
        let is_hook = !matches!(setup.role_of(pair.versions()), ManifestRole::Ordinary);
        if pair.application != crd_pair.application || (is_hook && !self.precedes(manifest, crd)) {
            return None;
        }
        // A chart's other copy of the CRD may be in `crds/`.
        let is_duplicate = |it: &Diagnostic| it.code == Code::DuplicateResource;
        if tool.is_helm() && crd_pair.diagnostics.iter().any(is_duplicate) {
            return None;
        }
        let id = &pair.manifest.id;
        let (state, severity) = match self.before(id, Some(crd_pair)) {
            Before::Served => return None,
            Before::NotServed => (
                format!("does not serve {} yet", id.version()),
                Severity::Error,
            ),
            Before::NoCrd => ("does not exist yet".into(), Severity::Error),
            // kubectl takes over a CRD that came from elsewhere, which is common. Helm refuses to.
            Before::Unseen if tool == Deployer::Kubectl => return None,
            Before::Unseen => ("seems not to exist yet".into(), Severity::Warning),
        };
        let message = format!(
            "{} looks up this kind before it applies the CRD {}, which {state}",
            if tool.is_helm() { "Helm" } else { "kubectl" },
            crd_pair.manifest.id.name,
        );
        let help = "Apply the CRD first, by itself.";
        Some(Diagnostic::new(Code::DeployRefused, message, help).with_severity(severity))
    }

    /// The deploy's CRD does not serve the version.
    fn retired(&self, manifest: Manifest<'p, 'a>, crd: Manifest<'p, 'a>) -> Diagnostic {
        let (id, definition) = (&manifest.1.manifest.id, crd.1.manifest.value);
        let mut diagnostic = unserved(id, definition, "in this deploy");
        if self.precedes(manifest, crd) && self.before(id, Some(crd.1)) == Before::Served {
            diagnostic.message += ", so the next deploy will be refused";
            diagnostic.severity = Severity::Warning;
        }
        diagnostic
    }

    /// The deploy leaves the cluster's CRD as it is.
    fn lacking(&self, id: &Identity<'a>, crd: Value<'a>) -> Option<Diagnostic> {
        if self.before(id, None) == Before::Served {
            return None;
        }
        let mut diagnostic = unserved(id, crd, "in the cluster");
        let help = diagnostic.help.take().unwrap_or_default();
        diagnostic
            .set_help(help + " If the CRD has been upgraded since it was saved, save it again.");
        if self.changes_children() {
            diagnostic.message += ", unless a chart or a source that changes here upgrades it";
            diagnostic.severity = Severity::Warning;
        }
        Some(diagnostic)
    }

    /// Any copy of the CRD may be out of date, so one that serves the version is enough.
    fn before(&self, id: &Identity<'a>, crd: Option<&Pair<'a>>) -> Before {
        if crd.is_some_and(|it| self.paired.known_absent.contains(&it.manifest.id.key())) {
            return Before::NoCrd;
        }
        let previous = crd.filter(|it| it.live.is_none());
        let copies = [
            self.in_cluster.get(&(id.group(), id.kind)).copied(),
            previous.and_then(|it| it.versions().previous),
        ];
        let mut lists = self.paired.given_state.lists.iter();
        if copies.iter().flatten().any(|it| may_serve(*it, id)) || self.is_in_use(id) {
            Before::Served
        } else if copies.iter().any(Option::is_some) {
            Before::NotServed
        } else if lists.any(|it| it.kind == "CustomResourceDefinition") {
            Before::NoCrd
        } else {
            Before::Unseen
        }
    }

    fn is_in_use(&self, id: &Identity<'a>) -> bool {
        let in_use = self.in_use.get_or_init(|| {
            let paired = self.paired;
            let mut ids = Vec::from_iter(paired.given_state.objects.iter().map(|it| it.0));
            ids.extend(
                paired
                    .extraneous
                    .iter()
                    .chain(&paired.departed)
                    .map(|it| it.id),
            );
            for pair in &paired.pairs {
                let objects = [
                    pair.live.as_ref(),
                    pair.previous.as_deref(),
                    pair.dry_run.as_deref(),
                ];
                ids.extend(objects.into_iter().flatten().map(|it| it.id));
            }
            ids.iter().map(|id| (id.api_version, id.kind)).collect()
        });
        in_use.contains(&(id.api_version, id.kind))
    }

    /// Whether a manifest is certain to be written before another.
    fn precedes(&self, first: Manifest<'p, 'a>, second: Manifest<'p, 'a>) -> bool {
        let time = |(position, pair)| self.setups.write_time(pair, position);
        let times = time(first).zip(time(second));
        times.is_some_and(|(first, second)| first.against(&second) == Order::Before)
    }

    /// Whether the deploy may change what Flux or Argo CD deploy from elsewhere, such as an
    /// operator's CRDs. They retry a custom resource until its version is served.
    fn changes_children(&self) -> bool {
        *self.changes_children.get_or_init(|| {
            self.paired.pairs.iter().any(|pair| {
                let (id, versions) = (&pair.manifest.id, pair.versions());
                let old = versions.previous.or(versions.live).unwrap_or_default();
                (GitOpsKind::of(id).is_some() || sources::is_source(id))
                    && old.field("spec") != versions.desired.field("spec")
            })
        })
    }
}

fn is_written(pair: &Pair<'_>) -> bool {
    !pair.failed && !pair.is_skipped
}

/// A CRD that is given in part rules no version out, and neither does one with Flux's variables.
fn may_serve(crd: Value<'_>, id: &Identity<'_>) -> bool {
    let versions = crd.at("spec.versions").items();
    let may_be_it = |version: &Value<'_>| {
        let name = version.field("name").text();
        (name == id.version() || name.contains('$'))
            && version.field("served") != Value::Bool(false)
    };
    versions.is_empty() || id.version().contains('$') || versions.iter().any(may_be_it)
}

fn unserved(id: &Identity<'_>, crd: Value<'_>, place: &str) -> Diagnostic {
    let name = crd.at("metadata.name").text();
    let message = format!("the CRD {name} {place} does not serve {}", id.version());
    let versions = crd.at("spec.versions").items().iter();
    let served = versions.filter(|it| it.field("served").is_true());
    let help = match served.max_by_key(|it| it.field("storage").is_true()) {
        Some(version) => {
            let name = version.field("name").text();
            format!("Use {}/{name}, whose fields may differ.", id.group())
        }
        None => "Set `served` on one of the CRD's versions.".to_owned(),
    };
    let mut diagnostic = Diagnostic::new(Code::UnservedKind, message, help);
    diagnostic.field = Some("apiVersion".into());
    diagnostic
}
