//! The last stage, which builds a resource of the report. Every value and path goes through the
//! resource's masks on the way.

use std::cell::LazyCell;

use super::explain::{ChangeSet, Explained, ExplainedChange};
use super::mask::{DiffSecrets, Masks, View};
use super::ranges::range_in_manifest;
use super::resource_input::ResourceInput;
use crate::model::path::{Side, Step, follow, format_path, pointer};
use crate::model::readable_path::readable_path;
use crate::model::value::Value;
use crate::model::{Finding, Identity, difference};
use crate::report::{
    Apply, Cause, Change, Code, Conflict, Diagnostic, Method, Op, Resource, Status, Withheld,
};

pub fn build<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    secrets: &DiffSecrets<'_>,
    explained: Explained<'a>,
) -> Resource {
    let manifest = &input.pair.manifest;
    let (live, next) = (explained.live, explained.next);
    let view = LazyCell::new(|| masks.view(live.unwrap_or_default(), next.unwrap_or_default()));
    masks.conceal_lengths(manifest, || explained.changes.is_some() && view.has_masks);
    let mut resource = blank_resource(&manifest.id, explained.status);
    resource.refused = explained.is_refused();
    resource.method = explained.method;
    resource.deployer = input.applier.deployer;
    resource.apply = input.applier.apply;
    resource.field_manager = Some(input.applier.name.into());
    resource.range = manifest.origin.range(&[]);
    resource.changes = masked_changes(input, masks, explained.changes.as_slice());
    resource.ignored = masked_changes(input, masks, &explained.ignored);
    resource.unmanaged = masked_changes(input, masks, explained.unmanaged.as_slice());
    for conflict in &explained.conflicts {
        resource.conflicts.push(Conflict {
            manager: conflict.manager.into(),
            path: format_path(&masks.visible(*view, &conflict.path), Side::Next),
        });
    }
    resource.diagnostics.reserve_exact(explained.findings.len());
    for mut finding in explained.findings {
        let quotation = finding.quotation.take();
        let diagnostic = masked_finding(input, masks, || *view, finding);
        resource
            .diagnostics
            .push(secrets.cleaned(Some(masks), diagnostic, quotation.as_ref()));
    }

    if input.context.settings.options.objects == Some(true) {
        resource.live = explained.live.map(|_| view.live.to_json());
        resource.predicted = explained.next.map(|_| view.next.to_json());
        match explained.to_apply {
            Some(to_apply) if !masks.alone(to_apply).same(to_apply) => {
                resource.diagnostics.push(Diagnostic::new(
                    Code::ToApplyWithheld,
                    "toApply would hold a masked value",
                    "A program gets every manifest, with its real values, from the report's manifests to apply.",
                ));
                resource.withheld = Withheld::new(to_apply.to_json());
            }
            to_apply => resource.to_apply = to_apply.map(Value::to_json),
        }
    }
    resource
}

/// A resource with only its identity and status set.
pub fn blank_resource(id: &Identity<'_>, status: Status) -> Resource {
    Resource {
        api_version: id.api_version.into(),
        kind: id.kind.into(),
        namespace: (!id.namespace.is_empty()).then(|| id.namespace.into()),
        name: id.name.into(),
        status,
        refused: false,
        method: Method::Offline,
        apply: Apply::Client,
        field_manager: None,
        deployer: None,
        effects: Vec::new(),
        changes: Vec::new(),
        renamed_from: None,
        rename_changes: Vec::new(),
        source_changes: Vec::new(),
        used_by: Vec::new(),
        ignored: Vec::new(),
        unmanaged: Vec::new(),
        conflicts: Vec::new(),
        diagnostics: Vec::new(),
        range: None,
        live: None,
        predicted: None,
        to_apply: None,
        withheld: Withheld::default(),
    }
}

/// What differs between an object and the one that takes its place under another name.
pub fn changes_between<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> Vec<Change> {
    let server = input.server();
    let mut changes = Vec::new();
    for difference in difference::compare(server.arena, server.ty, before, after) {
        changes.push(ExplainedChange {
            difference,
            cause: Cause::Manifest,
            owners: Vec::new(),
            reason: None,
        });
    }
    let set = ChangeSet {
        before,
        after,
        changes,
    };
    masked_changes(input, masks, &[set])
}

fn masked_changes<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    sets: &[ChangeSet<'a>],
) -> Vec<Change> {
    let mut changes = Vec::with_capacity(sets.iter().map(|set| set.changes.len()).sum());
    let mut has_masks = false;
    for set in sets.iter().filter(|set| !set.changes.is_empty()) {
        let view = masks.view(set.before, set.after);
        has_masks |= view.has_masks;
        for change in &set.changes {
            changes.push(masked_change(input, masks, view, change));
        }
    }
    // Several differences inside one masked value are one change.
    if has_masks {
        changes.dedup_by(|a, b| a.op == Op::Replace && b.op == a.op && a.pointer == b.pointer);
    }
    changes
}

fn masked_change<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    view: View<'a>,
    change: &ExplainedChange<'a>,
) -> Change {
    let difference = &change.difference;
    let path = masks.visible(view, &difference.path);
    let is_inside_a_mask = path.len() < difference.path.len();
    let (op, side) = if is_inside_a_mask {
        (Op::Replace, Side::Next)
    } else {
        (difference.op, difference.side())
    };
    let value_in = |version, side| match op {
        Op::Move => None,
        _ => follow(version, &path, side).map(Value::to_json),
    };
    let written = format_path(&path, side);
    Change {
        op,
        readable_path: Some(readable_path(&path, side)).filter(|it| *it != written),
        path: written,
        pointer: pointer(&path, side),
        from: (op == Op::Move).then(|| pointer(&path, Side::Live)),
        before: value_in(view.live, Side::Live),
        after: value_in(view.next, Side::Next),
        inner: Vec::new(),
        cause: change.cause,
        owners: change.owners.iter().map(|name| (*name).into()).collect(),
        range: range_in_manifest(input, &difference.path),
        reason: change.reason.map(Into::into),
    }
}

fn masked_finding<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    view: impl FnOnce() -> View<'a>,
    finding: Finding<'a>,
) -> Diagnostic {
    let mut diagnostic = finding.diagnostic;
    let Some(path) = finding.path else {
        if diagnostic.range.is_none() {
            diagnostic.range = range_in_manifest(input, &[]);
        }
        return diagnostic;
    };
    let visible = masks.visible(view(), &path);
    if let Some(field) = diagnostic
        .field
        .as_mut()
        .filter(|_| visible.len() < path.len())
    {
        // The server's name for the field has the keys that the path leaves out.
        let hidden = path.iter().skip(visible.len()).find_map(|step| match step {
            Step::Field(key) if !key.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                field.find(key)
            }
            _ => None,
        });
        field.truncate(hidden.map_or(field.len(), |at| at.saturating_sub(1)));
    }
    let is_removed_item = |step: &Step<'a>| matches!(step, Step::Item { next: None, .. });
    let side = if visible.iter().any(is_removed_item) {
        Side::Live
    } else {
        Side::Next
    };
    let subject = if visible.is_empty() {
        "the object".into()
    } else {
        readable_path(&visible, side)
    };
    diagnostic.message = format!("{subject} {}", diagnostic.message);
    diagnostic.pointer = Some(pointer(&visible, side));
    diagnostic.range = range_in_manifest(input, &path);
    diagnostic
}
