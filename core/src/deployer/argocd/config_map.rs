//! The `argocd-cm` ConfigMap, given as `config`.

use super::{Config, TrackingMethod};
use crate::deployer::import::each_in;
use crate::deployer::{Imported, deserialize};
use crate::model::path::{Side, Step, pointer};
use crate::model::value::{Arena, Value, sorted_map};
use crate::rules::{CompiledRule, KnownType};
use crate::{Error, KnownTypeField, Rule};

/// The kinds that one customization is for. Both are globs.
#[derive(Clone, Copy)]
struct GroupKind<'t> {
    group: &'t str,
    kind: &'t str,
}

impl<'t> GroupKind<'t> {
    fn parse(text: &'t str, separator: char) -> Self {
        let (group, kind) = text.split_once(separator).unwrap_or(("", text));
        Self { group, kind }
    }
}

pub fn import_config_map(
    config: &mut Config,
    document: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    let name = document.at("metadata.name").text();
    let data = document.field("data").entries();
    if !name.contains("argocd") && !data.iter().any(|(key, _)| key.starts_with("resource.")) {
        imported.warn_unsupported(&format!("ConfigMap {name}"), "is not argocd-cm");
    }
    for &(key, value) in data {
        let label = format!("{name}: {key}");
        let text = Some(value.text().trim()).filter(|text| !text.is_empty());
        match key {
            "application.instanceLabelKey" => config.instance_label = text.map(str::to_owned),
            "installationID" => config.installation_id = text.map(str::to_owned),
            "application.resourceTrackingMethod" => {
                config.tracking_method = text.map(|method| match method {
                    "label" => TrackingMethod::Label,
                    "annotation+label" => TrackingMethod::AnnotationAndLabel,
                    _ => TrackingMethod::Annotation,
                });
            }
            "resource.sensitive.mask.annotations" => {
                imported.masks.extend(annotation_mask(label, value.text())?);
            }
            "resource.compareoptions" => {
                each_in(imported.budget.clone(), &label, value, |options| {
                    import_compare_options(&label, options, imported);
                    Ok(())
                })?
            }
            "resource.exclusions" | "resource.inclusions" if text.is_some() => {
                let entries = match key {
                    "resource.exclusions" => &mut config.kinds.exclusions,
                    _ => &mut config.kinds.inclusions,
                };
                each_in(imported.budget.clone(), &label, value, |entry| {
                    entries.push(deserialize("the entry", entry)?);
                    Ok(())
                })?
            }
            "resource.customizations" => {
                each_in(imported.budget.clone(), &label, value, |by_kind| {
                    import_by_kind(&label, by_kind, imported)
                })?
            }
            _ if key.starts_with("resource.customization") => {
                import_split_key(&label, key, value, imported)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The form `resource.customizations.WHAT.GROUP_KIND`.
fn import_split_key(
    label: &str,
    key: &str,
    value: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    let rest = key.strip_prefix("resource.customizations.");
    let Some((what, kinds)) = rest.and_then(|rest| rest.split_once('.')) else {
        imported.warn_unsupported(label, "is not a key that kubedelta knows");
        return Ok(());
    };
    let kinds = GroupKind::parse(if kinds == "all" { "*_*" } else { kinds }, '_');
    import_customization(label, what, kinds, value, imported)
}

/// The older form, one map from `GROUP/KIND` to its customizations.
fn import_by_kind(label: &str, by_kind: Value<'_>, imported: &mut Imported) -> Result<(), Error> {
    for &(kinds, customizations) in by_kind.entries() {
        let label = format!("{label}: {kinds}");
        for &(what, value) in customizations.entries() {
            import_customization(&label, what, GroupKind::parse(kinds, '/'), value, imported)?;
        }
    }
    Ok(())
}

fn import_customization(
    label: &str,
    what: &str,
    kinds: GroupKind<'_>,
    value: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    match what {
        "ignoreDifferences" => each_in(imported.budget.clone(), label, value, |lists| {
            let arena = Arena::new();
            let rule = Rule {
                group: kinds.group.into(),
                kind: kinds.kind.into(),
                ..deserialize("the rule", in_proper_case(&arena, lists))?
            };
            imported.rules.push(installation_wide(label.into(), &rule)?);
            Ok(())
        }),
        "knownTypeFields" => each_in(imported.budget.clone(), label, value, |entry| {
            let known_type = KnownType::new(&KnownTypeField {
                group: kinds.group.into(),
                kind: kinds.kind.into(),
                field: entry.field("field").text().into(),
                type_name: entry.field("type").text().into(),
            });
            match known_type {
                Ok(known_type) => imported.known_types.push(known_type),
                Err(why) => imported.warn_unsupported(&format!("{label}:"), &why),
            }
            Ok(())
        }),
        // These do not enter Argo CD's diff either.
        "health"
        | "health.lua"
        | "health.lua.useOpenLibs"
        | "useOpenLibs"
        | "actions"
        | "ignoreResourceUpdates" => Ok(()),
        _ => {
            imported.warn_unsupported(label, "is not a customization that kubedelta knows");
            Ok(())
        }
    }
}

/// Argo CD reads a rule with Go's JSON decoder, to which the case of a key makes no difference.
fn in_proper_case<'a>(arena: &'a Arena, rule: Value<'a>) -> Value<'a> {
    const KEYS: [&str; 3] = ["jsonPointers", "jqPathExpressions", "managedFieldsManagers"];
    let mut entries = rule.entries().to_vec();
    for (key, _) in &mut entries {
        if let Some(proper) = KEYS.iter().find(|proper| proper.eq_ignore_ascii_case(key)) {
            *key = proper;
        }
    }
    sorted_map(arena, &entries)
}

/// The annotations that Argo CD hides on every Secret.
fn annotation_mask(label: String, keys: &str) -> Result<Option<CompiledRule>, Error> {
    let keys = keys.split(',').map(str::trim).filter(|key| !key.is_empty());
    let pointer_to = |key| {
        pointer(
            &["metadata", "annotations", key].map(Step::Field),
            Side::Live,
        )
    };
    let rule = Rule {
        kind: "Secret".into(),
        json_pointers: keys.map(pointer_to).collect(),
        ..Rule::default()
    };
    if rule.json_pointers.is_empty() {
        return Ok(None);
    }
    installation_wide(label, &rule).map(Some)
}

/// A rule for every Application of an installation, so there is no warning if it matches nothing
/// here.
fn installation_wide(label: String, rule: &Rule) -> Result<CompiledRule, Error> {
    Ok(CompiledRule {
        expected: false,
        ..CompiledRule::new(label, rule)?
    })
}

fn import_compare_options(label: &str, options: Value<'_>, imported: &mut Imported) {
    for &(name, value) in options.entries() {
        let label = format!("{label}: {name}");
        match (name, value) {
            ("ignoreAggregatedRoles", Value::Bool(on)) => {
                imported.ignore_aggregated_roles = Some(on);
            }
            ("ignoreResourceStatusField", Value::Str("all"))
            | ("ignoreDifferencesOnResourceUpdates", _) => {}
            ("ignoreResourceStatusField", _) => {
                imported.warn_unsupported(&label, "has no effect; status is never compared");
            }
            _ => imported.warn_unsupported(&label, "is not an option that kubedelta knows"),
        }
    }
}
