//! Manifests that share a name. What that means is known only once the deployer is.

use super::{Pair, Paired, Setups};
use crate::deployer::Duplicate;
use crate::input::read::Object;
use crate::report::{Code, Diagnostic, Severity};

impl<'a> Paired<'a> {
    /// Chooses between the manifest of the pair at `position` and a later one.
    pub(super) fn resolve_duplicate(
        &mut self,
        setups: &Setups<'a>,
        position: usize,
        later: Object<'a>,
    ) {
        let Some(pair) = self.pairs.get_mut(position) else {
            return;
        };
        let location = pair.manifest.origin.location();
        let what = format!("{} is given twice, first at {location}", later.id);
        let twice = |help, code| later.origin.problem(&what, help).diagnostic(code);
        match setups.of(pair).duplicate(pair.versions(), later.value) {
            Duplicate::Error(help) => pair.fail(twice(help, Code::DuplicateResource)),
            Duplicate::Refused(help) => pair.diagnostics.push(twice(help, Code::DeployRefused)),
            Duplicate::LastWins(help) => {
                let warning = twice(help, Code::DuplicateResource).with_severity(Severity::Warning);
                pair.replace_manifest(later, warning);
            }
            Duplicate::Hook {
                keeps_last,
                other_runs,
            } => {
                let help = "One of the two is a hook, which is not compared.";
                let note = twice(help, Code::HookSkipped).with_severity(Severity::Info);
                let other = if keeps_last {
                    pair.replace_manifest(later, note)
                } else {
                    pair.diagnostics.push(note);
                    later
                };
                if other_runs {
                    self.shadowed_hooks.push(other);
                }
            }
        }
    }
}

impl<'a> Pair<'a> {
    /// Returns the manifest that the pair had.
    fn replace_manifest(&mut self, manifest: Object<'a>, why: Diagnostic) -> Object<'a> {
        self.diagnostics.push(why);
        std::mem::replace(&mut self.manifest, manifest)
    }
}
