//! The variables, types and functions that an expression names.

use super::expression::{Expression, Kind, Macro, first_part};
use super::value::type_named;

#[derive(Debug, Default)]
pub struct Names {
    /// Each has the fields that follow it, as in `self.spec`, since they may be part of its name.
    variables: Vec<String>,
    /// The types of object literals.
    types: Vec<String>,
    /// Each comes with the minor version of Kubernetes that first has it, if any has.
    functions: Vec<(String, Option<u8>)>,
}

impl Names {
    pub fn of(root: &Expression) -> Self {
        let mut names = Self::default();
        names.collect(root, &mut Vec::new());
        names
    }

    /// `bound` has the variables of the macros around the expression.
    fn collect<'e>(&mut self, expression: &'e Expression, bound: &mut Vec<&'e str>) {
        match &expression.kind {
            Kind::Name(name)
            | Kind::Select {
                dotted_name: Some(name),
                ..
            } => {
                if !bound.contains(&first_part(name)) {
                    self.variables.push(name.trim_start_matches('.').into());
                }
                return;
            }
            Kind::Object(name) => self.types.push(name.trim_start_matches('.').into()),
            Kind::Call { function, .. } if function.since() != Some(0) => {
                let name = function.name.trim_start_matches('.');
                self.functions.push((name.into(), function.since()));
            }
            Kind::Comprehension { form, .. } if *form == Macro::SortBy => {
                self.functions.push(("sortBy".into(), Some(34)));
            }
            // A server that lacks the macro takes its variables for undeclared ones.
            Kind::Comprehension { variables, .. } => {
                if let [_, second] = variables.as_slice() {
                    self.functions.push((second.clone(), Some(32)));
                }
            }
            _ => {}
        }
        let outer = bound.len();
        for (at, operand) in expression.operands.iter().enumerate() {
            if let (1, Kind::Comprehension { variables, .. }) = (at, &expression.kind) {
                bound.extend(variables.iter().map(String::as_str));
            }
            self.collect(operand, bound);
        }
        bound.truncate(outer);
    }

    pub fn has_variable(&self, variable: &str) -> bool {
        self.variables.iter().any(|it| first_part(it) == variable)
    }

    pub fn fields_of(&self, variable: &str) -> impl Iterator<Item = &str> {
        let below = self.variables.iter().filter_map(|it| it.split_once('.'));
        below
            .filter(move |it| it.0 == variable)
            .map(|it| first_part(it.1))
    }

    pub fn first_undeclared(
        &self,
        minor: Option<u8>,
        is_declared: &dyn Fn(&str) -> bool,
    ) -> Option<&str> {
        let is_missing = |since: Option<u8>| since.is_none_or(|it| it > minor.unwrap_or(u8::MAX));
        if let Some((name, _)) = self.functions.iter().find(|it| is_missing(it.1)) {
            return minor.and(Some(name));
        }
        let exists = |name: &str| {
            is_declared(name) || type_named(name).is_some() || name.starts_with("google.protobuf.")
        };
        for name in &self.variables {
            let mut prefixes = name.match_indices('.').map(|(at, _)| name.split_at(at).0);
            if !exists(name) && !prefixes.any(exists) {
                return Some(first_part(name));
            }
        }
        self.types.iter().map(String::as_str).find(|it| !exists(it))
    }
}
