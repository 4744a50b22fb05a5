//! `MutatingAdmissionPolicy`. See `dispatchInvocations` in `plugin/policy/mutating`.

use super::plugin::Plugin;
use super::policy::{
    Activation, Attributes, Binding, Decision, Fault, Hook, Match, Phase, PolicyKinds, bindings,
    fixed_text,
};
use crate::apiserver::patch::json_patch;
use crate::apiserver::{Gate, Operation, Request, apply, validate, without_bookkeeping};
use crate::model::path::{Side, format_path};
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Editor, Value};
use crate::report::Code;

const KINDS: PolicyKinds = PolicyKinds {
    policy: "MutatingAdmissionPolicy",
    binding: "MutatingAdmissionPolicyBinding",
    gate: Gate::MutatingAdmissionPolicy,
};

/// What a binding makes of an object.
#[derive(Clone, PartialEq)]
struct Mutated<'a> {
    object: Value<'a>,
    decision: Decision<'a>,
    /// It has run, and its `reinvocationPolicy` is `IfNeeded`.
    may_run_again: bool,
}

/// If a policy changes the object, the server runs the whole mutating phase once more. `rerun_plugins`
/// stands for the plugins that come before this one. See `reinvoker.Admit`.
pub fn admit<'a>(
    plugin: &mut Plugin<'_, 'a>,
    object: &mut Editor<'a>,
    rerun_plugins: fn(&mut Plugin<'_, 'a>, &mut Editor<'a>),
) {
    let bindings = bindings(plugin, &KINDS);
    if bindings.is_empty() {
        return;
    }
    let (unmutated, all) = (object.value, Vec::from_iter(&bindings));
    let again = dispatch(plugin, object, &all);
    if object.value == unmutated {
        return;
    }
    plugin.review.mutation = Some([unmutated, object.value]);
    rerun_plugins(plugin, object);
    dispatch(plugin, object, &again);
    plugin.review.mutation = Some([unmutated, object.value]);
}

/// Returns the bindings that may run again.
fn dispatch<'b, 'a>(
    plugin: &mut Plugin<'_, 'a>,
    object: &mut Editor<'a>,
    bindings: &[&'b Binding<'a>],
) -> Vec<&'b Binding<'a>> {
    let unmutated = object.value;
    let attributes = Attributes::new(plugin, Phase::Mutating, unmutated, 2 * bindings.len());
    let mut again = Vec::new();
    for &binding in bindings {
        let mutated = mutate_by_any_version(&attributes, binding, object.value);
        object.value = mutated.object;
        again.extend(mutated.may_run_again.then_some(binding));
        for finding in mutated.decision.findings {
            plugin.review.add(finding);
        }
        if let Some(hook) = binding.hooks.last().filter(|_| mutated.decision.is_unknown) {
            plugin.may_be_mutated_by("policy", hook.policy_name);
        }
    }
    // The server promises no order, so a result that depends on it is only one of several.
    if bindings.len() > 1 && object.value != unmutated {
        let step = |object, binding: &&Binding<'a>| {
            mutate_by_any_version(&attributes, binding, object).object
        };
        if bindings.iter().rev().fold(unmutated, step) != object.value {
            plugin.may_be_mutated_by("order", "of the mutating policies");
        }
    }
    again
}

/// The object changes only if every version that may be in force changes it alike.
fn mutate_by_any_version<'a>(
    attributes: &Attributes<'a>,
    binding: &Binding<'a>,
    object: Value<'a>,
) -> Mutated<'a> {
    let mut results = Vec::from_iter(binding.may_be_absent.then(|| Mutated::not(object)));
    results.extend(
        binding
            .hooks
            .iter()
            .map(|hook| mutate(attributes, hook, object)),
    );
    match results.pop() {
        Some(newest) if results.iter().all(|it| it.is_like(&newest)) => newest,
        _ => Mutated::unknown(object),
    }
}

fn mutate<'a>(attributes: &Attributes<'a>, hook: &Hook<'a>, object: Value<'a>) -> Mutated<'a> {
    let mut mutated = Mutated::not(object);
    let Some(found) = attributes.match_hook(hook) else {
        return mutated;
    };
    let mut is_certain = found.is_certain;
    for params in attributes.params(hook, &mut mutated.decision) {
        let whole = attributes.whole(mutated.object);
        match Activation::new(attributes, found, hook.policy, whole, params).matches_conditions() {
            Ok(true) => {}
            Ok(false) => continue,
            Err(Fault::Unknown) => is_certain = false,
            Err(error) => {
                mutated.decision.fail(hook, error);
                continue;
            }
        }
        mutated.may_run_again = hook.policy.field("reinvocationPolicy").text() == "IfNeeded";
        for &mutation in hook.policy.field("mutations").items() {
            let invocation = Invocation {
                attributes,
                hook,
                found,
                params,
            };
            if let Err(failure) = invocation.patch(mutation, &mut mutated) {
                mutated.decision.fail(hook, failure);
            }
        }
    }
    let has_no_effect = mutated.is_like(&Mutated::not(object));
    if has_no_effect || (is_certain && !mutated.decision.is_unknown) {
        return mutated;
    }
    Mutated::unknown(object)
}

impl<'a> Mutated<'a> {
    fn not(object: Value<'a>) -> Self {
        Self {
            object,
            decision: Decision::default(),
            may_run_again: false,
        }
    }

    fn unknown(object: Value<'a>) -> Self {
        Self {
            decision: Decision::UNKNOWN,
            ..Self::not(object)
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.object == other.object && self.decision == other.decision
    }
}

/// A hook that matches, with one of its params.
struct Invocation<'r, 'a> {
    attributes: &'r Attributes<'a>,
    hook: &'r Hook<'a>,
    found: Match<'a>,
    params: Value<'a>,
}

impl<'a> Invocation<'_, 'a> {
    /// Applies one mutation, and then the defaults. See `dispatchOne`.
    fn patch(&self, mutation: Value<'a>, mutated: &mut Mutated<'a>) -> Result<(), Fault<'a>> {
        let attributes = self.attributes;
        let (server, id, evaluator) = (
            &attributes.server,
            attributes.request.id,
            attributes.evaluator(),
        );
        if self.found.api_version != id.api_version && !server.ty.is(flag::NO_CONVERSION) {
            return Err(Fault::Unknown);
        }
        let whole = attributes.whole(mutated.object);
        let activation =
            Activation::new(attributes, self.found, self.hook.policy, whole, self.params);
        let evaluate =
            |path| Ok::<_, Fault<'a>>(evaluator.to_value(activation.evaluate(mutation.at(path))?)?);
        let is_json_patch = mutation.field("patchType").text() == "JSONPatch";
        let patched = if is_json_patch {
            json_patch::apply(
                server.arena,
                evaluator,
                whole,
                evaluate("jsonPatch.expression")?,
            )?
        } else {
            self.merge(whole, evaluate("applyConfiguration.expression")?)?
        };
        if patched == whole {
            return Ok(());
        }
        let status = mutated.object.get("status").and(patched.get("status"));
        let content = without_bookkeeping(server.arena, patched, id.namespace);
        let content = content.with_option(server.arena, "status", status);
        // The server cannot go on with what its Go type does not hold, whatever the `failurePolicy`.
        if is_json_patch
            && !server.ty.is(flag::CUSTOM)
            && let Some(fault) = self.schema_fault(Operation::Store(content), content)
        {
            mutated
                .decision
                .add(self.hook, Code::AdmissionDenied, fixed_text(&fault));
            return Ok(());
        }
        mutated.object = server.decode_and_default(content);
        Ok(())
    }

    /// See `ApplyStructuredMergeDiff`.
    fn merge(&self, object: Value<'a>, patch: Value<'a>) -> Result<Value<'a>, Fault<'a>> {
        let server = &self.attributes.server;
        if !server.has_schema || !patch.is_map() {
            return Err(Fault::Unknown);
        }
        if let Some(fault) = self.schema_fault(Operation::Apply, patch) {
            return Err(Fault::error(&fault));
        }
        if let Some(field) = first_atomic(server.ty, "", patch) {
            let error = format!("may not mutate atomic arrays, maps or structs: {field}");
            return Err(Fault::error(&error));
        }
        Ok(apply::merge(server.arena, server.ty, object, patch).object)
    }

    /// The first reason why strict decoding fails on what a patch has or leads to.
    fn schema_fault(&self, operation: Operation<'a>, manifest: Value<'a>) -> Option<String> {
        let server = &self.attributes.server;
        let request = Request {
            manifest,
            is_strict: true,
            ..Request::new(operation, self.attributes.request.id)
        };
        let mut faults = validate::manifest(server, &request).into_iter();
        let fault = faults.find(|it| it.diagnostic.is_error())?;
        let path = format_path(&fault.path?, Side::Next);
        Some(format!("in its patch, {path} {}", fault.diagnostic.message))
    }
}

/// The name of a field that an apply configuration would replace whole. See `findAtomics`.
fn first_atomic<'a>(ty: Type<'a>, name: &'a str, value: Value<'a>) -> Option<&'a str> {
    match (ty.shape(), value) {
        (Shape::Map, Value::Map(_)) | (Shape::List, Value::List(_)) if ty.is_atomic(value) => {
            Some(name)
        }
        (Shape::Map, Value::Map(map)) => map
            .entries()
            .iter()
            .find_map(|&(key, child)| first_atomic(ty.of(ty.declared(key)?), key, child)),
        (Shape::List, Value::List(items)) => items
            .iter()
            .find_map(|item| first_atomic(ty.item(), name, *item)),
        _ => None,
    }
}
