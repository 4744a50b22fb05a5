//! Whether a change is at or under a path, which is written as it is for a rule.

use super::{CompiledPattern, Pattern};
use crate::model::path::{Side, pointer_tokens};
use crate::model::value::Arena;
use crate::{Change, Error};

impl Change {
    /// Whether the change is at or under a path. That is a path as a report or any rendering gives
    /// it, with `*` for any key or item, or a JSON pointer. An item is known only by its index and
    /// by the fields that the change's own path names.
    ///
    /// ```
    /// use kubedelta::{Differ, Options};
    ///
    /// let with = |value| format!(
    ///     "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: shop}}, data: {{a.conf: {value}}}}}"
    /// );
    /// let report = Differ::new(Options::default())?.diff(&with("new"), &with("old"));
    /// let change = &report.resources[0].changes[0];
    /// assert!(change.is_under(".data")? && change.is_under(r#".data["a.conf"]"#)?);
    /// assert!(!change.is_under(".data.a")?);
    /// # Ok::<(), kubedelta::Error>(())
    /// ```
    pub fn is_under(&self, path: &str) -> Result<bool, Error> {
        let tokens = pointer_tokens(&self.pointer).unwrap_or_default();
        if let Some(wanted) = pointer_tokens(path) {
            return Ok(tokens.starts_with(&wanted));
        }
        let wanted = CompiledPattern::new(path).map_err(|failure| {
            Error::options(format!(
                "the path {path:?} {}. {}",
                failure.what, failure.help
            ))
        })?;
        if tokens.is_empty() {
            return Ok(false);
        }

        let mismatch = || Error::Report("a change's path does not fit its pointer".into());
        let own = CompiledPattern::new(self.shown_path()).map_err(|_| mismatch())?;
        let arena = Arena::new();
        let (mut own_rest, mut rests) = (own.start(), vec![wanted.start()]);
        for token in &tokens {
            let (step, child, after) = own_rest.first_step(&arena, token).ok_or_else(mismatch)?;
            own_rest = after;
            for rest in std::mem::take(&mut rests) {
                rest.advance(step, Side::Next, child, |next| {
                    if rests.iter().all(|known| known.offset() != next.offset()) {
                        rests.push(next);
                    }
                });
            }
            if rests.iter().any(|rest| rest.is_finished()) {
                return Ok(true);
            }
        }
        Ok(rests.into_iter().any(|rest| self.has_inner_key(rest)))
    }

    /// Whether a key that changes inside the string is at or under what is left of a path.
    fn has_inner_key(&self, rest: Pattern<'_>) -> bool {
        let wanted = rest.text.get(rest.offset()..).unwrap_or_default();
        let mut below = self
            .inner
            .iter()
            .filter_map(|key| key.path.strip_prefix(wanted));
        below.any(|below| below.is_empty() || below.starts_with(['.', '[']))
    }
}
