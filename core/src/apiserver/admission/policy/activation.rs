//! Runs a policy's expressions with the variables that the server gives them.

use std::cell::Cell;

use super::{Attributes, Fault, Match, fixed_text};
use crate::cel::{CelValue, Failure, Outcome, Program};
use crate::model::Quotation;
use crate::model::value::Value;

pub struct Activation<'r, 'a> {
    attributes: &'r Attributes<'a>,
    object: Value<'a>,
    old_object: Value<'a>,
    request: Value<'a>,
    params: Value<'a>,
    namespace: Value<'a>,
    /// The policy's `variables`, each of which is evaluated when it is first read.
    variables: Vec<(Value<'a>, Cell<Option<Outcome<'a>>>)>,
    spec: Value<'a>,
}

impl<'r, 'a> Activation<'r, 'a> {
    /// `spec` is that of a policy, or a webhook. `object` is whole.
    pub fn new(
        attributes: &'r Attributes<'a>,
        found: Match<'a>,
        spec: Value<'a>,
        object: Value<'a>,
        params: Value<'a>,
    ) -> Self {
        let variables = spec.field("variables").items().iter();
        let has_placeholders = attributes.request.has_placeholders;
        Self {
            attributes,
            object: match has_placeholders {
                true => Value::Unknown,
                false => attributes.in_version(object, found.api_version),
            },
            old_object: attributes.in_version(attributes.old_object(), found.api_version),
            request: attributes.admission_request(found.api_version),
            params,
            namespace: attributes.namespace(),
            variables: variables.map(|it| (*it, Cell::new(None))).collect(),
            spec,
        }
    }

    /// An error says which expression it is from, as the server's does.
    pub fn evaluate(&self, expression: Value<'a>) -> Result<CelValue<'a>, Fault<'a>> {
        match self.run(expression) {
            Ok(value) => Ok(value),
            // With no schema, a field that is missing may be one that has a default.
            Err(Failure::Error(error)) if self.attributes.server.has_schema => {
                let text = format!("{error}, in the expression {}", expression.text().trim());
                // The error may quote a key, which may have been made from any value.
                let (again, sources) = self.trace(expression);
                match again {
                    Err(Failure::Error(_)) => Err(Fault::Error(Quotation {
                        sources,
                        ..fixed_text(&text)
                    })),
                    _ => Err(Fault::Unknown),
                }
            }
            Err(_) => Err(Fault::Unknown),
        }
    }

    /// The result of a `messageExpression`, if the server would use it.
    pub fn message(&self, expression: Value<'a>) -> Option<Quotation<'a>> {
        let (outcome, sources) = self.trace(expression);
        let text = outcome.ok()?.as_message()?.into();
        Some(Quotation { text, sources })
    }

    /// Also gives the values that the expression reads, by itself or through variables.
    fn trace(&self, expression: Value<'a>) -> (Outcome<'a>, Vec<Value<'a>>) {
        self.forget_variables();
        self.attributes
            .evaluator()
            .tracing(&|| self.run(expression))
    }

    fn forget_variables(&self) {
        self.variables.iter().for_each(|it| it.1.set(None));
    }

    fn run(&self, expression: Value<'a>) -> Outcome<'a> {
        let source = self.attributes.server.state.expression(expression.text());
        let program = source.and_then(Program::of).ok_or(Failure::Unknown)?;
        self.attributes
            .evaluator()
            .evaluate(program, &|name| self.variable(name))
    }

    fn variable(&self, name: &str) -> Option<Outcome<'a>> {
        let value = match name {
            "object" => self.object,
            "oldObject" => self.old_object,
            "request" => self.request,
            "params" => self.params,
            "namespaceObject" => self.namespace,
            _ => return self.composited_variable(name.strip_prefix("variables.")?),
        };
        Some(self.attributes.evaluator().read(value, None))
    }

    fn composited_variable(&self, name: &str) -> Option<Outcome<'a>> {
        let mut variables = self.variables.iter();
        let (variable, result) = variables.find(|it| it.0.field("name").text() == name)?;
        if result.get().is_none() {
            // No server accepts a variable that reads itself.
            result.set(Some(Err(Failure::Unknown)));
            result.set(Some(self.run(variable.field("expression"))));
        }
        result.get()
    }

    /// Whether all `matchConditions` hold. One that is false outweighs an error in another. See
    /// `matchconditions.Matcher`.
    pub fn matches_conditions(&mut self) -> Result<bool, Fault<'a>> {
        // The server gives conditions no Namespace.
        self.namespace = Value::Null;
        let mut result = Ok(true);
        for condition in self.spec.field("matchConditions").items() {
            match self.evaluate(condition.field("expression")) {
                Ok(CelValue::Bool(false)) => return Ok(false),
                Err(fault) if result != Err(Fault::Unknown) => result = Err(fault),
                _ => {}
            }
        }
        self.namespace = self.attributes.namespace();
        self.forget_variables();
        result
    }
}
