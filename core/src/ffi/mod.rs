//! What only the bindings and the command use. None of it is part of the documented interface, and
//! any release may change it.

mod children;
mod revisions;

pub use self::children::note_unseen_children;
pub use self::revisions::{note_changed_config, note_unseen_deletions, note_unstable_render};
pub use crate::cluster::{Attempt, Driver, NextStep};
pub use crate::differ::{ClusterDiff, diff_stored, model_type, read_values};
pub use crate::differ::{ClusterSnapshot, SavedState};
pub use crate::input::{Tape, decode, from_json};
pub use crate::model::nearest;
pub use crate::pipeline::{helm_failure, program_message, renderer_failure};
pub use crate::render::escape::controls as escape_controls;

use std::io;
use std::ops::Range;

use crate::model::schema::builtin_table;
use crate::render::{Options, Spelling};
use crate::{Deploy, Differ, Error, Input, Report, Resource, Session, Slot};

/// What `<kubedelta-report>` draws.
pub mod view {
    pub use crate::render::view::{details, options, overview, sides};
}

/// For the command: says which inputs are the output of a renderer that succeeded. Such an input
/// may be empty without the option `allowEmpty`.
pub fn mark_as_rendered(deploy: &mut Deploy<'_>, desired: bool, previous: bool) {
    deploy.may_be_empty = crate::input::MayBeEmpty { desired, previous };
}

/// For the command: the Kubernetes version that a diff with no cluster predicts for, as in `1.34`.
pub fn kubernetes_version(differ: &Differ) -> String {
    differ.settings.kube_version.name()
}

/// For the command: the built-in APIs that every cluster of that version serves, as a chart's
/// `.Capabilities` names them: `apps/v1` and `apps/v1/Deployment`.
pub fn served_api_versions(differ: &Differ) -> Vec<String> {
    let kinds = builtin_table(differ.settings.kube_version.minor())
        .kinds()
        .iter();
    let is_stable = |version: &str| !version.contains("alpha") && !version.contains("beta");
    let served = kinds.filter(|it| is_stable(&it.api_version) && !it.plural.is_empty());
    served
        .flat_map(|it| {
            [
                it.api_version.to_string(),
                format!("{}/{}", it.api_version, it.kind),
            ]
        })
        .collect()
}

/// For the command: as `Input::push_bytes`, for a file that may be large.
pub fn push_file(input: &mut Input<'_>, source: Option<&str>, bytes: Vec<u8>) {
    input.push_file(source, bytes);
}

/// The `toApply` that a resource lacks because it holds a masked value.
pub fn withheld_manifest(resource: &Resource) -> Option<&serde_json::Value> {
    resource.withheld.manifest()
}

/// A resource that was saved apart from its report, with the fields that its release lacked.
pub fn upgrade_resource(mut resource: Resource) -> Resource {
    resource.upgrade();
    resource
}

/// What is wrong with a text that is past [`crate::limits::MAX_TEXT_BYTES`], for a host that
/// refuses the text before it copies it.
pub fn too_long() -> String {
    crate::limits::too_long()
}

/// Adds a tape of a host's objects to an input.
pub fn push_tape(input: &mut Input<'_>, tape: Tape) {
    input.push_tape(tape);
}

/// Writes what [`Report::to_json_pretty`] gives, without holding the whole text.
pub fn write_json_pretty(report: &Report, writer: impl io::Write) -> io::Result<()> {
    report.write_json_pretty(writer)
}

/// Edits a part of a session that is one text. On false, the host sets the whole text.
pub fn splice(
    session: &mut Session,
    slot: Slot,
    name: &str,
    units: Range<usize>,
    new: &str,
) -> bool {
    session.splice(slot, name, units, new)
}

/// Shows a session's last report without the objects that the host has from the report before.
pub fn without_reused_objects<T>(session: &mut Session, show: impl FnOnce(&Report) -> T) -> T {
    session.without_reused_objects(show)
}

/// An error's message, with a host's names for the options.
pub fn describe(error: &Error, spelling: Spelling) -> String {
    spelling.describe(error)
}

/// A text that has `options` in backticks, with a host's names for them.
pub fn fill_in(text: &str, options: &[String], spelling: Spelling) -> String {
    Options::spelt(spelling).fill_in(text, options)
}

/// An error about options that a host could not hand over.
pub fn options_error(message: String) -> Error {
    Error::options(message)
}

/// A host's name for an option.
pub fn name_of(option: &str, spelling: Spelling) -> String {
    spelling.name_of(option)
}

/// For the command: adds the refusal of a release that Helm could not store. `release` is the JSON
/// that Helm's dry run prints, which is what Helm stores.
pub fn check_release_size(report: &mut Report, release: &str) {
    if let Some(refusal) = crate::deployer::helm::oversized_release(release)
        && !report.diagnostics.contains(&refusal)
    {
        report.diagnostics.push(refusal);
        (report.ok, report.changed) = (false, true);
    }
}

/// For the command: adds the warning that an upgrade leaves `crds/` out. `crds` is the diff that
/// applying that folder would give.
pub fn note_crds_left_out(report: &mut Report, crds: &Report) {
    let warning = crate::deployer::helm::crds_left_out(report, crds);
    report.diagnostics.extend(warning);
}
