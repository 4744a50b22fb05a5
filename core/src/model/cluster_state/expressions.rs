//! The CEL expressions of policies and webhooks, so that each is compiled at most once.

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::cel_source::CelSource;
use crate::model::value::Value;

#[derive(Clone, Default)]
pub struct Expressions(HashMap<String, Arc<CelSource>>);

impl Expressions {
    /// Adds the expressions anywhere in a policy or a webhook configuration.
    pub(super) fn add_all(&mut self, value: Value<'_>) {
        for item in value.items() {
            self.add_all(*item);
        }
        for &(key, child) in value.entries() {
            match key {
                "expression" | "messageExpression" | "valueExpression" => {
                    let source = CelSource::new(child.text());
                    self.0
                        .extend(source.map(|it| (it.text.clone(), Arc::new(it))));
                }
                "metadata" | "status" => {}
                _ => self.add_all(child),
            }
        }
    }

    pub(super) fn get(&self, text: &str) -> Option<&CelSource> {
        self.0.get(text).map(Arc::as_ref)
    }

    /// Takes over the programs that a session's last diff compiled, and leaves these for its next.
    pub(super) fn share_with(&mut self, session: &mut Self) {
        for (text, earlier) in session.0.drain() {
            if let Some(source) = self.0.get_mut(&text) {
                *source = earlier;
            }
        }
        *session = self.clone();
    }
}
