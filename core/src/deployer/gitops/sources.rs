//! Where a parent's children come from: the objects that it reads, and the fields that name a chart
//! or a revision.

use super::GitOpsKind;
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};
use crate::report::{SourceChange, SourceField};

pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

/// The fields that name a source.
pub const SOURCE_REFERENCES: [&str; 3] = [
    "spec.sourceRef",
    "spec.chartRef",
    "spec.chart.spec.sourceRef",
];

/// The lists that name ConfigMaps and Secrets.
pub const CONFIG_REFERENCES: [&str; 2] = ["spec.valuesFrom", "spec.postBuild.substituteFrom"];

/// Whether an object is one of Flux's sources, such as an OCIRepository.
pub fn is_source(id: &Identity<'_>) -> bool {
    id.group() == SOURCE_GROUP
}

/// The end of a path or a URL.
pub fn last_segment(path: &str) -> &str {
    let path = path.split(['?', '#']).next().unwrap_or(path);
    let segment = path.trim_end_matches('/').rsplit(['/', '@']).next();
    segment.unwrap_or(path)
}

/// The name of the chart that a HelmChart or an OCIRepository gives.
pub fn chart_of(source: Value<'_>) -> &str {
    let chart = source.at("spec.chart").as_str();
    last_segment(chart.unwrap_or(source.at("spec.url").text()))
}

/// The source in a HelmRelease's `chartRef`.
pub fn chart_reference<'a>(namespace: &'a str, release: Value<'a>) -> Option<ObjectKey<'a>> {
    referenced(SOURCE_GROUP, namespace, release.at("spec.chartRef"))
}

/// The sources, ConfigMaps and Secrets that decide what a parent or a HelmChart gives.
pub fn used_by<'a>(id: &Identity<'a>, object: Value<'a>) -> Vec<ObjectKey<'a>> {
    let mut used = Vec::new();
    for path in SOURCE_REFERENCES {
        used.extend(referenced(SOURCE_GROUP, id.namespace, object.at(path)));
    }
    for path in CONFIG_REFERENCES {
        let references = object.at(path).items().iter();
        used.extend(references.filter_map(|it| referenced("", id.namespace, *it)));
    }
    used
}

fn referenced<'a>(
    group: &'a str,
    namespace: &'a str,
    reference: Value<'a>,
) -> Option<ObjectKey<'a>> {
    Some(ObjectKey {
        group,
        kind: reference.field("kind").as_str()?,
        namespace: reference.field("namespace").as_str().unwrap_or(namespace),
        name: reference.field("name").as_str()?,
    })
}

/// How the chart, version or revision of a parent or a source changes. `before` is null for a
/// creation.
pub fn changes(id: &Identity<'_>, before: Value<'_>, after: Value<'_>) -> Vec<SourceChange> {
    let spec_path = match GitOpsKind::of(id) {
        Some(GitOpsKind::ApplicationSet) => "spec.template.spec",
        _ => "spec",
    };
    let [old, new] = [before, after].map(|it| parts(it.at(spec_path)));
    let mut changes = Vec::new();
    for position in 0..old.len().max(new.len()) {
        let [old, new] = [&old, &new].map(|it| it.get(position).copied().unwrap_or_default());
        let subject = subject(if new.is_null() { old } else { new });
        for &(field, path) in FIELDS {
            let [before, after] = [old, new].map(|it| match path {
                "sourceRef" => source_name(it, old, new),
                _ => it.at(path).as_str().map(str::to_owned),
            });
            // The source in a `chartRef` names the chart and its version.
            if before == after || (after.is_none() && new.get("chartRef").is_some()) {
                continue;
            }
            // What `targetRevision` holds depends on whether the source is a chart.
            let is_chart =
                path == "targetRevision" && [old, new].iter().any(|it| it.get("chart").is_some());
            let field = if is_chart {
                SourceField::Version
            } else {
                field
            };
            let has_subject = matches!(field, SourceField::Version | SourceField::Revision);
            changes.push(SourceChange {
                field,
                of: (has_subject && !subject.is_empty()).then(|| subject.into()),
                before,
                after,
            });
        }
    }
    changes
}

/// The source that `part` refers to. Its kind is added where that differs between `old` and `new`.
fn source_name<'a>(part: Value<'a>, old: Value<'a>, new: Value<'a>) -> Option<String> {
    let reference = |it: Value<'a>| it.get("chartRef").unwrap_or(it.field("sourceRef"));
    let kind = |it| reference(it).field("kind").as_str();
    let name = reference(part).field("name").as_str()?;
    Some(match (kind(old), kind(new)) {
        (Some(old), Some(new)) if old != new => format!("{} {name}", kind(part)?),
        _ => name.to_owned(),
    })
}

/// The fields of a spec, of a HelmRelease's chart template, or of an Application's source.
const FIELDS: &[(SourceField, &str)] = &[
    (SourceField::Chart, "chart"),
    (SourceField::Version, "version"),
    (SourceField::Version, "ref.tag"),
    (SourceField::Version, "ref.semver"),
    (SourceField::Revision, "ref.branch"),
    (SourceField::Revision, "ref.name"),
    (SourceField::Revision, "ref.commit"),
    (SourceField::Revision, "ref.digest"),
    (SourceField::Revision, "targetRevision"),
    (SourceField::Path, "path"),
    (SourceField::Source, "sourceRef"),
    (SourceField::Source, "url"),
    (SourceField::Source, "repoURL"),
    (SourceField::Source, "bucketName"),
];

/// The maps that have [`FIELDS`]. Only an Application can have several.
fn parts(spec: Value<'_>) -> Vec<Value<'_>> {
    match spec.field("sources").items() {
        [] => vec![
            spec.get("source")
                .or(spec.field("chart").get("spec"))
                .unwrap_or(spec),
        ],
        sources => sources.to_vec(),
    }
}

/// The chart or repository that a version belongs to.
fn subject(part: Value<'_>) -> &str {
    let mut fields = ["chart", "url", "repoURL"].into_iter();
    last_segment(fields.find_map(|it| part.field(it).as_str()).unwrap_or(""))
}
