//! A resource's changes as paragraphs: each field with its cause, and its values in the form that
//! suits them.

use super::entry::{DisplayStatus, Entry};
use super::line::{Line, Tone};
use super::paragraphs::{Paragraph, Sharing};
use super::{Options, causes, crd, inner, phrases, role, values};
use crate::report::{Cause, Change, MASKS, Op, Resource};

pub(super) fn of_entry(entry: &Entry<'_>, options: &Options) -> Vec<Paragraph> {
    let resource = entry.resource;
    let folds = |is_of_the_kind: bool| is_of_the_kind && !options.verbose;
    let is_crd = folds(crd::is_crd(resource));
    let reads_as_permissions = folds(role::reads_as_permissions(entry));

    let mut shown = Vec::new();
    let (mut rule_changes, mut descriptions) = (Vec::new(), 0);
    for change in entry.changes() {
        if reads_as_permissions && role::is_in_rules(change) {
            rule_changes.push(change);
        } else if is_crd && crd::is_description(change) {
            descriptions += 1;
        } else {
            shown.push((change, values_of(change, is_crd, options)));
        }
    }

    let repeats = if is_crd {
        crd::repeats(&shown)
    } else {
        vec![Some(0); shown.len()]
    };
    let mut paragraphs = Vec::new();
    for ((change, values), repeats) in shown.into_iter().zip(repeats) {
        let Some(repeats) = repeats else { continue };
        let mut lines = vec![heading(resource, change, change.shown_path())];
        lines.extend(values);
        if repeats > 0 {
            let places = phrases::count(repeats, "more place");
            lines.push(Line::new(Tone::Hunk, &format!("and the same in {places}")));
        }
        paragraphs.push(paragraph(entry, change, lines));
    }

    // The first change that the manifest did not ask for gives the cause, so that drift shows.
    let unusual = rule_changes.iter().find(|it| it.cause != Cause::Manifest);
    if let Some(change) = unusual.or(rule_changes.first()) {
        let mut lines = vec![heading(resource, change, ".rules")];
        lines.extend(role::permissions(resource));
        paragraphs.push(paragraph(entry, change, lines));
    }
    if descriptions > 0 {
        let folded = phrases::count(descriptions, "changed description");
        paragraphs.push(Paragraph::alone(vec![Line::new(Tone::Quiet, &folded)]));
    }
    paragraphs
}

fn heading(resource: &Resource, change: &Change, path: &str) -> Line {
    let mut heading = Line::new(Tone::Field, path);
    heading.add_remark(&causes::remark(resource, change));
    // The words for drift name the owners already.
    if change.cause != Cause::Drift
        && let Some(applier) = &resource.field_manager
        && change.owners.iter().any(|owner| owner != applier)
    {
        heading.add_remark(&format!("owned by {}", change.owners.join(", ")));
    }
    heading
}

pub(super) fn values_of(change: &Change, is_crd: bool, options: &Options) -> Vec<Line> {
    let whole = |tone, value| {
        if is_crd {
            crd::outline(tone, value, &change.pointer)
        } else {
            values::whole(tone, value)
        }
    };
    match (&change.before, &change.after) {
        _ if change.op == Op::Move => vec![Line::new(Tone::Context, &movement(change))],
        (Some(before), Some(after)) if !change.inner.is_empty() => {
            inner::lines(before, after, &change.inner, options)
        }
        (Some(before), Some(after)) => values::replacement(before, after, options.context),
        (Some(before), None) => whole(Tone::Removed, before),
        (None, Some(after)) => whole(Tone::Added, after),
        (None, None) => Vec::new(),
    }
}

fn paragraph(entry: &Entry<'_>, change: &Change, lines: Vec<Line>) -> Paragraph {
    // Masks look alike whatever they hide, so they do not show that two changes are the same. Also,
    // a shared section lists only modified resources.
    let is_masked = lines
        .iter()
        .any(|line| MASKS.iter().any(|mask| line.text().contains(mask)));
    let can_be_shared = !is_masked && entry.status == DisplayStatus::Modified;
    Paragraph {
        lines,
        location: change.range.as_ref().map(phrases::location),
        range: change.range.clone(),
        notice: None,
        sharing: can_be_shared.then_some(Sharing::Change),
    }
}

pub(super) fn movement(change: &Change) -> String {
    let from = last_token(change.from.as_deref().unwrap_or("?"));
    format!("moves from index {from} to {}", last_token(&change.pointer))
}

fn last_token(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or(pointer, |(_, token)| token)
}
