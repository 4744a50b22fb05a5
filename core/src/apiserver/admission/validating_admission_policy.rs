//! `ValidatingAdmissionPolicy`. See `Dispatch` and `Validate` in `plugin/policy/validating`.

use super::plugin::Plugin;
use super::policy::{
    Activation, Attributes, Binding, Decision, Fault, Hook, Phase, PolicyKinds, bindings,
    fixed_text, ignores_failures,
};
use crate::apiserver::Gate;
use crate::cel::CelValue;
use crate::model::Quotation;
use crate::model::value::Value;
use crate::report::{Code, Severity};

const KINDS: PolicyKinds = PolicyKinds {
    policy: "ValidatingAdmissionPolicy",
    binding: "ValidatingAdmissionPolicyBinding",
    gate: Gate::ValidatingAdmissionPolicy,
};

/// `object` is null for a deletion.
pub fn validate<'a>(plugin: &mut Plugin<'_, 'a>, object: Value<'a>) {
    let bindings = bindings(plugin, &KINDS);
    if bindings.is_empty() {
        return;
    }
    let attributes = Attributes::new(plugin, Phase::Validating, object, bindings.len());
    for binding in &bindings {
        let decision = decide_for_any_version(&attributes, binding);
        plugin.review.findings.extend(decision.findings);
        if let Some(hook) = binding.hooks.last().filter(|_| decision.is_unknown) {
            plugin.cannot_decide("policy", hook.policy_name);
        }
    }
}

/// A denial is certain only if every version that may be in force denies.
fn decide_for_any_version<'a>(attributes: &Attributes<'a>, binding: &Binding<'a>) -> Decision<'a> {
    let mut decisions = Vec::from_iter(binding.may_be_absent.then(Decision::default));
    decisions.extend(binding.hooks.iter().map(|hook| decide(attributes, hook)));
    let all_agree = decisions.iter().all(|it| Some(it) == decisions.first());
    if all_agree || decisions.iter().all(Decision::denies) {
        return decisions.pop().unwrap_or_default();
    }
    decisions.retain(|it| !it.findings.is_empty());
    let mut possible = decisions.pop().unwrap_or_default();
    possible.is_unknown = true;
    for finding in &mut possible.findings {
        finding.diagnostic.severity = Severity::Warning;
        finding.diagnostic.message += " (this deploy changes the policy, so it may not apply)";
    }
    possible
}

fn decide<'a>(attributes: &Attributes<'a>, hook: &Hook<'a>) -> Decision<'a> {
    let mut decision = Decision::default();
    let Some(found) = attributes.match_hook(hook) else {
        return decision;
    };
    for params in attributes.params(hook, &mut decision) {
        let mut activation =
            Activation::new(attributes, found, hook.policy, attributes.object(), params);
        match activation.matches_conditions() {
            Ok(true) => decision.extend(run_validations(&activation, hook)),
            Ok(false) => {}
            // An object that passes need not care whether the policy is for it.
            Err(Fault::Unknown) => {
                decision.is_unknown |= !run_validations(&activation, hook).is_silent()
            }
            Err(Fault::Error(_)) if ignores_failures(hook.policy) => {}
            Err(Fault::Error(error)) => act(hook, error, &mut decision),
        }
    }
    if found.is_certain || decision.is_silent() {
        decision
    } else {
        Decision::UNKNOWN
    }
}

fn run_validations<'a>(activation: &Activation<'_, 'a>, hook: &Hook<'a>) -> Decision<'a> {
    let mut decision = Decision::default();
    let validations = hook.policy.field("validations").items();
    for &validation in validations
        .iter()
        .filter(|_| code_of_action(hook).is_some())
    {
        match activation.evaluate(validation.field("expression")) {
            Ok(CelValue::Bool(true)) => {}
            Ok(_) => act(hook, message(activation, validation), &mut decision),
            Err(Fault::Unknown) => decision.is_unknown = true,
            Err(Fault::Error(_)) if ignores_failures(hook.policy) => {}
            Err(Fault::Error(error)) => act(hook, error, &mut decision),
        }
    }
    // An error in an annotation denies the request, whatever the binding's actions are. One that
    // is unknown, such as the user's name, is taken to be none.
    for annotation in hook.policy.field("auditAnnotations").items() {
        if let Err(error @ Fault::Error(_)) =
            activation.evaluate(annotation.field("valueExpression"))
        {
            decision.fail(hook, error);
        }
    }
    decision
}

/// Does what the binding asks for when a validation fails.
fn act<'a>(hook: &Hook<'a>, reason: Quotation<'a>, decision: &mut Decision<'a>) {
    if let Some(code) = code_of_action(hook) {
        decision.add(hook, code, reason);
    }
}

/// `Audit` shows nothing to the client, and a binding cannot have both of the others.
fn code_of_action(hook: &Hook<'_>) -> Option<Code> {
    let mut actions = hook.binding.field("validationActions").items().iter();
    actions.find_map(|action| match action.text() {
        "Deny" => Some(Code::AdmissionDenied),
        "Warn" => Some(Code::AdmissionWarning),
        _ => None,
    })
}

fn message<'a>(activation: &Activation<'_, 'a>, validation: Value<'a>) -> Quotation<'a> {
    let computed = validation
        .get("messageExpression")
        .and_then(|it| activation.message(it));
    computed.unwrap_or_else(|| match validation.field("message").text().trim() {
        "" => fixed_text(&format!(
            "failed expression: {}",
            validation.field("expression").text().trim()
        )),
        fixed => fixed_text(fixed),
    })
}
