//! What follows from the order in which a deploy writes its objects. A resource's own stages see
//! the cluster as if its Namespace and its CRD had been written first.

use foldhash::{HashMap, HashSet};

use super::{Pair, Paired};
use crate::model::schema::{defined_kind, is_crd};
use crate::model::value::Value;
use crate::report::{Code, Diagnostic, Severity};

/// kubectl writes in the order of its input. The other deployers sort their objects. `flag` is the
/// option `namespace`.
pub fn check_for_kubectl(paired: &mut Paired<'_>, flag: Option<&str>) {
    let live = paired.pairs.iter().filter_map(|pair| pair.live.as_ref());
    let live = live.chain(&paired.extraneous);
    let inhabited: HashSet<_> = live.map(|object| object.id.namespace).collect();
    let mut later_namespaces = HashSet::default();
    for Pair { manifest, .. } in paired
        .pairs
        .iter()
        .filter(|it| it.live.is_none() && !it.failed)
    {
        let id = manifest.id;
        if is_namespace(manifest.value) && paired.has_cluster && !inhabited.contains(id.name) {
            later_namespaces.insert(id.name);
        }
    }

    for pair in &mut paired.pairs {
        let id = pair.manifest.id;
        if is_namespace(pair.manifest.value) {
            later_namespaces.remove(id.name);
        } else if later_namespaces.contains(id.namespace) {
            pair.diagnostics.push(Diagnostic::new(
                Code::DeployRefused,
                format!(
                    "kubectl applies the manifests in order, and the Namespace {} comes after \
                     this one",
                    id.namespace
                ),
                "Put the Namespace first. The files of a folder are applied in order of name.",
            ));
        }
        // The option may stand for a kubeconfig's namespace too, which kubectl does not enforce.
        if let Some(flag) = flag.filter(|it| !["", it].contains(&id.namespace)) {
            pair.diagnostics.push(Diagnostic::new(
                Code::NamespaceMismatch,
                format!(
                    "the manifest names another namespace than {flag}, so kubectl apply \
                     --namespace {flag} would refuse it"
                ),
                "Run kubectl without --namespace, or change the manifest's namespace.",
            ));
        }
    }
}

/// A dry run meets the live CRD. Where this deploy changes the CRD's schema first, a refusal by the
/// old schema says nothing, and the offline prediction checks the new one.
pub fn discount_refusals_by_old_schemas(paired: &mut Paired<'_>, keeps_order: bool) {
    let mut crds = HashMap::default();
    for (position, pair) in paired.pairs.iter().enumerate() {
        if let Some(live) = pair.live.as_ref().filter(|live| is_crd(live.value)) {
            // Helm does not upgrade the CRDs in `crds/`.
            let template = pair.manifest.origin.helm_template();
            if !template
                .is_some_and(|path| path.contains("/crds/") && !path.contains("/templates/"))
            {
                let versions = [live.value, pair.manifest.value];
                crds.insert(defined_kind(live.value), (position, versions));
            }
        }
    }
    for (position, pair) in paired.pairs.iter_mut().enumerate() {
        let id = pair.manifest.id;
        let Some(&(crd_position, [old, new])) = crds.get(&(id.group(), id.kind)) else {
            continue;
        };
        let version = id.version();
        if let Some(refusal) = pair.refusal.take_if(|refusal| {
            refusal.is_by_schema()
                && (crd_position < position || !keeps_order)
                && schema_of(old, version) != schema_of(new, version)
        }) {
            let warning = Diagnostic::new(
                Code::DryRunRejected,
                format!(
                    "the dry run needs a change to the CRD that is in this deploy, so the \
                     prediction is offline: {refusal}"
                ),
                "Nothing needs doing, if the CRD is applied first.",
            );
            pair.diagnostics
                .push(warning.with_severity(Severity::Warning));
        }
    }
}

fn is_namespace(object: Value<'_>) -> bool {
    object.field("kind").text() == "Namespace" && object.field("apiVersion").text() == "v1"
}

fn schema_of<'a>(crd: Value<'a>, version: &str) -> Option<Value<'a>> {
    let mut versions = crd.at("spec.versions").items().iter();
    let found = versions.find(|it| it.field("name").text() == version)?;
    found.get("schema")
}
