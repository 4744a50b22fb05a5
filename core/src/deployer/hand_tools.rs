//! The field managers that stand for a person at a keyboard.

use crate::model::managed_fields::Manager;
use crate::rules::Matcher;

/// kubectl's editing commands and dashboards. A browser's requests are `Mozilla`'s.
const DEFAULT_GLOBS: [&str; 6] = [
    "kubectl",
    "kubectl-{edit,patch,set,label,annotate,scale,rollout,replace,taint,cordon,drain}",
    "{k9s,oc,Mozilla,node-fetch}",
    "{dashboard,kubernetes-dashboard,dashboard-api}",
    "{headlamp,Headlamp}",
    "{lens,Lens,freelens,Freelens}",
];

#[derive(Default)]
pub struct HandTools(Vec<Matcher>);

impl HandTools {
    pub fn new(globs: Option<&[String]>) -> Self {
        match globs {
            Some(globs) => Self(globs.iter().map(|glob| Matcher::glob(glob)).collect()),
            None => Self(DEFAULT_GLOBS.into_iter().map(Matcher::glob).collect()),
        }
    }

    pub fn includes(&self, manager: &Manager<'_>) -> bool {
        self.0.iter().any(|tool| tool.matches(manager.name))
    }
}
