//! Walks the syntax tree.

use super::compare::Logic;
use super::expression::{Access, Expression, Kind, Literal, first_part};
use super::library::Function;
use super::operators::OVERFLOW;
use super::value::{CelValue, Failure, NO_OVERLOAD, Outcome, type_named};
use super::{Evaluator, Program, Variables};
use crate::model::pattern::Pattern;

impl<'a> Evaluator<'a> {
    /// A name that does not exist is unknown, since a newer server may have it.
    pub fn evaluate(&self, program: &'a Program, variables: Variables<'_, 'a>) -> Outcome<'a> {
        let mut scope = Scope {
            evaluator: self,
            variables,
            locals: Vec::new(),
        };
        scope.evaluate(&program.root)
    }
}

/// One run of a program.
pub struct Scope<'s, 'a> {
    pub evaluator: &'s Evaluator<'a>,
    variables: Variables<'s, 'a>,
    /// The variables of the macros that are running, with the innermost last.
    pub locals: Vec<(&'a str, Outcome<'a>)>,
}

impl<'a> Scope<'_, 'a> {
    pub fn evaluate(&mut self, expression: &'a Expression) -> Outcome<'a> {
        let _level = self.evaluator.descend()?;
        match (&expression.kind, expression.operands.as_slice()) {
            (Kind::Literal(literal), _) => Ok(value_of(literal)),
            (Kind::Name(name), _) => self.name(name),
            (
                Kind::Select {
                    field,
                    access,
                    dotted_name,
                },
                [target],
            ) => self.select(target, field, *access, dotted_name.as_deref()),
            (Kind::List, items) => self.list(items),
            (Kind::Map, entries) => self.map(entries),
            (Kind::Object(name), entries) if is_patch_type(name) => self.map(entries),
            (Kind::And, conditions) => self.logic(Logic::all(), conditions),
            (Kind::Or, conditions) => self.logic(Logic::any(), conditions),
            (Kind::Conditional, [condition, then, otherwise]) => {
                self.conditional(condition, then, otherwise)
            }
            (Kind::Not, [operand]) => self.condition(operand).map(|it| CelValue::Bool(!it)),
            (Kind::Negate, [operand]) => self.evaluate(operand).and_then(negate),
            (Kind::Index(_) | Kind::Binary(_), [left, right]) => {
                self.pair(&expression.kind, left, right)
            }
            (Kind::Call { function, pattern }, arguments) => {
                self.call(function, pattern.as_deref(), arguments)
            }
            (Kind::Comprehension { form, variables }, operands) => {
                self.comprehension(*form, variables, operands)
            }
            _ => Err(Failure::Unknown),
        }
    }

    pub fn condition(&mut self, expression: &'a Expression) -> Outcome<'a, bool> {
        self.evaluate(expression)?.as_bool()
    }

    fn conditional(
        &mut self,
        condition: &'a Expression,
        then: &'a Expression,
        otherwise: &'a Expression,
    ) -> Outcome<'a> {
        let branch = if self.condition(condition)? {
            then
        } else {
            otherwise
        };
        // As a whole branch, `has(a.?b.c)` can give the server an optional in place of a bool.
        let mut chain = std::iter::successors(Some(branch), |it| it.operands.first())
            .map_while(Expression::access);
        if chain.next() == Some(Access::Presence) && chain.any(|it| it == Access::Optional) {
            return Err(Failure::Unknown);
        }
        self.evaluate(branch)
    }

    fn local(&self, name: &str) -> Option<Outcome<'a>> {
        let mut innermost_first = self.locals.iter().rev();
        innermost_first.find(|it| it.0 == name).map(|it| it.1)
    }

    fn global(&self, name: &str) -> Option<Outcome<'a>> {
        let name = name.strip_prefix('.').unwrap_or(name);
        (self.variables)(name).or_else(|| type_named(name).map(Ok))
    }

    fn name(&self, name: &str) -> Outcome<'a> {
        self.evaluator.spend_on_bytes(name.len())?;
        let found = self.local(name).or_else(|| self.global(name));
        found.unwrap_or(Err(Failure::Unknown))
    }

    fn select(
        &mut self,
        target: &'a Expression,
        field: &'a str,
        access: Access,
        dotted_name: Option<&str>,
    ) -> Outcome<'a> {
        if let Some(name) = dotted_name
            && self.local(first_part(name)).is_none()
            && let Some(value) = self.global(name)
        {
            return match access {
                Access::Required => value,
                Access::Optional => self.evaluator.optional(Some(value?)),
                Access::Presence => value.and(Ok(CelValue::Bool(true))),
            };
        }
        let target = self.evaluate(target)?;
        self.evaluator.access(target, CelValue::Str(field), access)
    }

    fn pair(&mut self, kind: &Kind, left: &'a Expression, right: &'a Expression) -> Outcome<'a> {
        let left = self.evaluate(left)?;
        if let (Kind::Index(_), CelValue::Optional(None)) = (kind, left) {
            return Ok(left);
        }
        let right = self.evaluate(right)?;
        match *kind {
            Kind::Index(access) => self.evaluator.access(left, right, access),
            Kind::Binary(operator) => self.evaluator.binary(operator, left, right),
            _ => Err(Failure::Unknown),
        }
    }

    fn logic(&mut self, mut logic: Logic<'a>, conditions: &'a [Expression]) -> Outcome<'a> {
        for condition in conditions {
            self.evaluator.spend(0)?;
            if logic.is_settled_by(self.condition(condition)) {
                break;
            }
        }
        logic.result().map(CelValue::Bool)
    }

    /// An item or a value in a literal, or `None` for `?value` that has no content.
    fn element(&mut self, expression: &'a Expression) -> Outcome<'a, Option<CelValue<'a>>> {
        match (&expression.kind, expression.operands.as_slice()) {
            (Kind::OptionalElement, [optional]) => match self.evaluate(optional)? {
                CelValue::Optional(content) => Ok(content.copied()),
                _ => Err(NO_OVERLOAD),
            },
            _ => self.evaluate(expression).map(Some),
        }
    }

    fn list(&mut self, operands: &'a [Expression]) -> Outcome<'a> {
        let mut items = Vec::with_capacity(operands.len());
        for operand in operands {
            items.extend(self.element(operand)?);
        }
        self.evaluator.list(&items)
    }

    /// The specification makes a repeated key an error, but the server keeps the last value.
    fn map(&mut self, operands: &'a [Expression]) -> Outcome<'a> {
        let mut entries = Vec::new();
        for [key, value] in operands.as_chunks().0 {
            let key = self.evaluate(key)?;
            let value = self.element(value)?;
            if let Some(earlier) = self.evaluator.position_of_key(&entries, key)? {
                // To the server, keys such as `0` and `0u` are distinct, though they are equal.
                if entries.remove(earlier).0.type_name() != key.type_name() {
                    return Err(Failure::Unknown);
                }
            }
            entries.extend(value.map(|value| (key, value)));
        }
        self.evaluator.map(&entries)
    }

    fn call(
        &mut self,
        function: &Function,
        pattern: Option<&Pattern>,
        operands: &'a [Expression],
    ) -> Outcome<'a> {
        let mut arguments = Vec::with_capacity(operands.len());
        for operand in operands {
            // The alternative to an optional is evaluated only if it is needed.
            match (arguments.as_slice(), function.name.as_str()) {
                ([CelValue::Optional(Some(content))], ".orValue") => return Ok(**content),
                ([present @ CelValue::Optional(Some(_))], ".or") => return Ok(*present),
                ([CelValue::Optional(None)], _) => arguments.push(self.evaluate(operand)?),
                // Until 1.36 the server passes a value that is no optional through. Policies rely on
                // that, but cel-go has since made it an error.
                ([_], ".or" | ".orValue") if self.evaluator.minor > 36 => {
                    return Err(Failure::Unknown);
                }
                ([plain], ".or" | ".orValue") => return Ok(*plain),
                _ => arguments.push(self.evaluate(operand)?),
            }
        }
        function.call(self.evaluator, &arguments, pattern)
    }
}

/// Whether a type is one of those that a MutatingAdmissionPolicy builds its patch from.
fn is_patch_type(name: &str) -> bool {
    name == "JSONPatch" || first_part(name) == "Object"
}

fn value_of(literal: &Literal) -> CelValue<'_> {
    match literal {
        Literal::Null => CelValue::Null,
        Literal::Bool(flag) => CelValue::Bool(*flag),
        Literal::Int(number) => CelValue::Int(*number),
        Literal::Uint(number) => CelValue::Uint(*number),
        Literal::Double(number) => CelValue::Double(*number),
        Literal::String(text) => CelValue::Str(text),
        Literal::Bytes(bytes) => CelValue::Bytes(bytes),
    }
}

fn negate(value: CelValue<'_>) -> Outcome<'_> {
    match value {
        CelValue::Int(number) => number.checked_neg().map(CelValue::Int).ok_or(OVERFLOW),
        CelValue::Double(number) => Ok(CelValue::Double(-number)),
        // The server's answer for these depends on its version.
        CelValue::Bool(_) | CelValue::Duration(_) => Err(Failure::Unknown),
        _ => Err(NO_OVERLOAD),
    }
}
