//! A built-in kind whose API version, group or name the server does not serve, or a custom kind
//! whose CRD is known to be missing.

use crate::apiserver::{ApiServer, ApiStatus, KubernetesVersion};
use crate::model::path::Step;
use crate::model::schema::builtin::OLDEST;
use crate::model::schema::{flag, group_of};
use crate::model::{Finding, Identity, Lookup, nearest};
use crate::report::{Code, Severity};

/// `live_version` is the version in which the live object was read, if there is one.
pub fn check<'a>(
    server: &ApiServer<'a>,
    id: &Identity<'a>,
    live_version: Option<&str>,
) -> Option<Finding<'a>> {
    if server.ty.is(flag::CUSTOM) && server.state.crd(id.group(), id.kind) == Lookup::Absent {
        let mut finding = Finding::at(
            Code::UnservedKind,
            &[Step::Field("kind")],
            "needs a CRD that the cluster lacks, and that the deployer skips",
            "Apply the CRD by itself first.",
        );
        finding.diagnostic.field = Some("kind".into());
        return Some(finding.with_severity(Severity::Error));
    }
    let kube_version = server.kube_version;
    let is_older_than_known = kube_version.minor() == OLDEST && !kube_version.is_known();
    // Where the Kubernetes version is a guess, a live object shows that the cluster serves its
    // version.
    let is_in_use = live_version == Some(id.api_version) && !kube_version.is_known();
    if server.has_schema || is_older_than_known || is_in_use {
        return None;
    }
    let kind = id.kind;
    let fault = match kube_version.api_status(id.api_version, kind) {
        ApiStatus::Served | ApiStatus::Optional | ApiStatus::Foreign => return None,
        ApiStatus::NotYet { first } => Fault {
            field: "apiVersion",
            predicate: format!("names a version of {kind} that was added in Kubernetes 1.{first}"),
            help: match version_serving(kube_version, id) {
                Some(served) => format!("Use {served}, or upgrade the cluster."),
                None => "Upgrade the cluster first.".to_owned(),
            },
            suggestion: None,
            holds_in_any_release: false,
        },
        ApiStatus::Removed {
            kube_version: removed,
            replacement,
        } => Fault {
            field: "apiVersion",
            predicate: format!("names a version of {kind} that Kubernetes 1.{removed} removed"),
            help: match replacement {
                Some(served) => format!("Use {served}, whose fields may differ."),
                None => "Remove the manifest: no other version has this kind.".to_owned(),
            },
            suggestion: None,
            holds_in_any_release: removed <= OLDEST,
        },
        ApiStatus::NoSuchKind => no_such_kind(kube_version, id),
    };
    let is_certain = kube_version.is_known() || fault.holds_in_any_release;
    let path = [Step::Field(fault.field)];
    let mut finding = Finding::at(Code::UnservedKind, &path, fault.predicate, fault.help);
    finding.diagnostic.field = Some(fault.field.to_owned());
    finding.diagnostic.suggestion = fault.suggestion.map(Into::into);
    Some(finding.with_severity(if is_certain {
        Severity::Error
    } else {
        Severity::Warning
    }))
}

struct Fault {
    field: &'static str,
    predicate: String,
    help: String,
    suggestion: Option<&'static str>,
    /// If not, it is an error only where the Kubernetes version is known.
    holds_in_any_release: bool,
}

fn no_such_kind(kube_version: &KubernetesVersion, id: &Identity<'_>) -> Fault {
    if let Some(served) = version_serving(kube_version, id) {
        return Fault {
            field: "apiVersion",
            predicate: format!("names a version that has no {}", id.kind),
            help: format!("Use {served}."),
            // A later Kubernetes version may add a version to the kind's own group.
            suggestion: None,
            holds_in_any_release: group_of(served) != id.group(),
        };
    }
    let meant_kind = nearest(id.kind, kube_version.served_kinds().map(|(_, kind)| kind));
    let meant = meant_kind.map(|kind| Identity { kind, ..*id });
    let served = meant.and_then(|meant| version_serving(kube_version, &meant));
    let suggestion = meant_kind.filter(|_| served.is_some());
    Fault {
        field: "kind",
        predicate: format!("is not a kind of {}", id.api_version),
        suggestion,
        help: match suggestion.zip(served) {
            Some((kind, served)) if served == id.api_version => format!("Did you mean {kind}?"),
            Some((kind, served)) => format!("Did you mean {kind}, in {served}?"),
            None => "See kubectl api-resources for the kinds that the cluster has.".to_owned(),
        },
        holds_in_any_release: meant.is_some(),
    }
}

/// The API version in which a kind is served: the one that was asked for, or else the highest.
fn version_serving(kube_version: &KubernetesVersion, id: &Identity<'_>) -> Option<&'static str> {
    let versions = kube_version
        .served_kinds()
        .filter(|(_, kind)| *kind == id.kind);
    versions
        .map(|(version, _)| version)
        .max_by_key(|version| (*version == id.api_version, *version))
}
