//! For the command: the parents among the manifests that deploy files of the repository itself.

use foldhash::HashSet;

use super::revisions::add_gap;
use crate::deployer::gitops::sources::{is_source, last_segment};
use crate::deployer::gitops::{GitOpsKind, Parent};
use crate::input::read::{Role, read};
use crate::model::Identity;
use crate::model::value::{Arena, Value};
use crate::report::{Status, Topic, Unchecked};
use crate::{Deploy, Differ, Report};

/// Leaves `children` unchecked if a parent deploys files that were edited, and its children are not
/// among the manifests. `edit_in` takes a parent's paths, and gives such a file.
pub fn note_unseen_children(
    report: &mut Report,
    differ: &Differ,
    deploy: &Deploy<'_>,
    repository_name: &str,
    edit_in: impl Fn(&[String]) -> Option<String>,
) {
    let may_deploy = |kind: &str| {
        matches!(
            kind,
            "Application" | "ApplicationSet" | "HelmChart" | "HelmRelease" | "Kustomization"
        )
    };
    // A new parent has deployed nothing yet, and the diff has left its children unchecked.
    let parents = report
        .resources
        .iter()
        .filter(|it| may_deploy(&it.kind) && it.status != Status::Created);
    let parents = HashSet::from_iter(parents.map(|it| (it.kind.as_str(), it.name.as_str())));
    if parents.is_empty() {
        return;
    }
    let arena = Arena::new();
    let objects_of = |input| {
        let documents = read(&arena, input, Role::Previous).documents;
        Vec::from_iter(documents.iter().map(|it| it.value))
    };
    let desired = objects_of(&deploy.desired);
    let previous = deploy.previous.as_ref().map(objects_of).unwrap_or_default();
    let tracking = |object: &_| Parent::tracking(&differ.settings.deployer, *object);
    let rendered = HashSet::from_iter(desired.iter().chain(&previous).filter_map(tracking));

    let message = desired.iter().find_map(|object| {
        let id = Identity::of_object(*object);
        let is_rendered = Parent::names_of(&id).iter().any(|it| rendered.contains(it));
        if is_rendered || !parents.contains(&(id.kind, id.name)) {
            return None;
        }
        let file = edit_in(&paths_of(&id, object.field("spec"), repository_name))?;
        Some(format!(
            "{file} has changed, and the manifests do not show what {id} deploys from it"
        ))
    });
    if let Some(message) = message {
        let help = "Add what it deploys to the manifests, with its tracking labels. If that has a \
                    diff of its own, allow the topic `children`.";
        add_gap(
            report,
            differ,
            Unchecked::new(Topic::Children, message, help),
        );
    }
}

/// The files and folders that an object deploys, from the top of its repository. That is taken to be
/// the checkout, since a URL may name it in many ways.
fn paths_of(id: &Identity<'_>, spec: Value<'_>, repository_name: &str) -> Vec<String> {
    let (mut paths, mut is_own_repository) = (Vec::new(), false);
    match GitOpsKind::of(id) {
        Some(GitOpsKind::Application | GitOpsKind::ApplicationSet) => {
            for generator in spec.field("generators").items() {
                let folders = generator.at("git.directories").items();
                paths.extend(folders.iter().map(|it| it.field("path").text().to_owned()));
            }
            let spec = spec.field("template").get("spec").unwrap_or(spec);
            for source in spec
                .field("sources")
                .items()
                .iter()
                .chain(&spec.get("source"))
            {
                let url = source.field("repoURL").text();
                is_own_repository |= last_segment(url).trim_end_matches(".git") == repository_name;
                let folder = source.field("path").as_str();
                paths.extend(folder.map(str::to_owned));
                for file in source
                    .at("helm.valueFiles")
                    .items()
                    .iter()
                    .map(|it| it.text())
                {
                    paths.extend(match file.split_once('/') {
                        // `$values/prod.yaml` starts at the top of another source.
                        Some((start, rest)) if start.is_empty() || start.starts_with('$') => {
                            Some(rest.to_owned())
                        }
                        _ => folder.map(|folder| format!("{folder}/{file}")),
                    });
                }
            }
        }
        Some(GitOpsKind::Kustomization) => {
            is_own_repository = spec.at("sourceRef.name").text() == "flux-system";
            let folder = spec.field("path").text();
            paths.push(folder.to_owned());
            let components = spec.field("components").items().iter();
            paths.extend(components.map(|it| format!("{folder}/{}", it.text())));
        }
        None if !is_source(id) => {}
        Some(GitOpsKind::HelmRelease) | None => {
            let chart = spec.field("chart").get("spec").unwrap_or(spec);
            is_own_repository = chart.at("sourceRef.name").text() == "flux-system";
            if chart.at("sourceRef.kind").text() == "GitRepository" {
                let files = chart.field("valuesFiles").items().iter();
                paths.extend(
                    files
                        .chain(&chart.get("chart"))
                        .map(|it| it.text().to_owned()),
                );
            }
        }
    }
    let paths = paths.iter().map(|path| {
        // A pattern or a template stands for anything in the folder before it.
        let parts = path.split('/').take_while(|it| !it.contains(['*', '{']));
        Vec::from_iter(parts.filter(|it| !matches!(*it, "" | "."))).join("/")
    });
    // Every repository has a top, so that path alone is no sign that it is this one.
    paths
        .filter(|it| is_own_repository || !it.is_empty())
        .collect()
}
