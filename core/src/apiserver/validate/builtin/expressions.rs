//! The CEL expressions in CRDs, policies and webhook configurations. The server also checks their
//! types and estimates their cost, which is left out here.

use super::Field;
use crate::cel::{CompileError, Program};

/// Refuses an expression that is blank or has a syntax error.
pub fn syntax(expression: Field<'_>) -> Option<Program> {
    let text = expression
        .holding(expression.text().trim())
        .required()
        .text();
    if text.is_empty() || !expression.changed() {
        return None;
    }
    let compiled = Program::compile(text);
    if let Err(CompileError::Syntax { problem, offset }) = compiled {
        let position = 1 + text.get(..offset).unwrap_or(text).chars().count();
        let help = format!("Look at character {position} of the expression.");
        expression.refuse_with(&format!("is not valid CEL: it has {problem}"), &help);
    }
    compiled.ok()
}

/// Also refuses an expression that names what does not exist.
pub fn with_variables(
    expression: Field<'_>,
    is_declared: &dyn Fn(&str) -> bool,
) -> Option<Program> {
    // A new expression must also compile on the version before, so that a server can be rolled
    // back. In an update, the expression may be a stored one that has moved.
    let step_back = u8::from(!expression.is_update());
    let minor = expression
        .known_minor()
        .map(|it| it.saturating_sub(step_back));
    let program = syntax(expression)?;
    if let Some(name) = program.undeclared_name(minor, is_declared) {
        let help = "Check the spelling. A new expression can use only the libraries that the \
                    previous minor version of Kubernetes has too.";
        expression.refuse_with(&format!("has an undeclared reference to '{name}'"), help);
    }
    Some(program)
}

/// A rule of a CRD, or its `messageExpression`.
pub fn of_crd(expression: Field<'_>) {
    with_variables(expression, &|name| matches!(name, "self" | "oldSelf"));
}

/// An expression of a policy or a webhook. The objects in a policy's patch are declared too.
pub fn of_admission(expression: Field<'_>) {
    let has_params = expression.whole_object().at("spec.paramKind").is_map();
    let program = with_variables(expression, &|name| match name {
        "object" | "oldObject" | "request" | "namespaceObject" | "authorizer" | "variables" => true,
        "params" => has_params,
        _ => matches!(name, "Object" | "JSONPatch") || name.starts_with("Object."),
    });
    let declared = expression.whole_object().at("spec.variables").items();
    let is_missing = |name: &&str| declared.iter().all(|it| it.field("name").text() != *name);
    if let Some(name) = program
        .iter()
        .flat_map(|it| it.fields_of("variables"))
        .find(is_missing)
    {
        let predicate = format!("has an undeclared reference to 'variables.{name}'");
        expression.refuse_with(
            &predicate,
            "Check the spelling, or add it to spec.variables.",
        );
    }
}

/// The expressions of a policy in an alpha or a beta version, for which no schema is built in.
pub fn of_policy_without_schema(spec: Field<'_>) {
    for (list, path) in [
        ("matchConditions", &["expression"][..]),
        ("variables", &["expression"]),
        ("validations", &["expression"]),
        ("validations", &["messageExpression"]),
        ("mutations", &["applyConfiguration", "expression"]),
        ("mutations", &["jsonPatch", "expression"]),
    ] {
        for &item in spec.at(list).items() {
            let expression = path.iter().fold(item, |field, name| field.at(name));
            if !expression.text().is_empty() {
                of_admission(expression);
            }
        }
    }
}
