//! The values that Flux puts in place of a manifest's `${VARIABLE}`s, which may come from a Secret.

use crate::deployer::flux::has_variables;
use crate::model::path::Step;
use crate::model::value::{Arena, Value};
use crate::rules::{Cover, Versions};

/// Covers what stands where a manifest has a variable. Beside a variable it also covers what no
/// manifest has any more, since that may have been one.
pub struct Substituted<'a> {
    pub arena: &'a Arena,
    /// What the manifest and the previous manifest have at this node.
    pub templates: [Value<'a>; 2],
}

impl<'a> Cover<'a> for Substituted<'a> {
    type Why = ();

    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self> {
        let templates = self.templates.map(|template| match template.items() {
            // The items of a list without keys may have moved, so any of them may be this one's.
            [Value::Str(_), ..] => template,
            _ => parent
                .ty
                .find(self.arena, template, step)
                .unwrap_or_default(),
        });
        let has_left = templates.iter().all(|it| it.is_null()) && child.live.is_none();
        (has_left || templates.into_iter().any(has_variables))
            .then_some(Self { templates, ..*self })
    }

    fn covers(&self, node: &Versions<'a>) -> Option<()> {
        let value = node.next.filter(|it| !it.is_map() && !it.is_list())?;
        let is_as_written =
            |template: &Value<'a>| *template == value || template.items().contains(&value);
        (!self.templates.iter().any(is_as_written)).then_some(())
    }
}
