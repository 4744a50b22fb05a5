//! A custom resource against the CEL rules of its CRD: `Validator.Validate` in
//! apiextensions-apiserver's `pkg/apiserver/schema/cel`.

use std::cell::OnceCell;

use super::custom::correlate;
use super::field::Field;
use super::immutable::way_out;
use super::{MAX_REFUSALS, Verdict, refusal};
use crate::apiserver::{ApiServer, Gate, Response, decode};
use crate::cel::{CelValue, Evaluator, Failure, Outcome, Program};
use crate::limits::cel_steps;
use crate::model::schema::ValidationRule;
use crate::model::schema::constraints::Constraints;
use crate::model::value::{Size, Value};
use crate::model::{Finding, Quotation};
use crate::report::Code;

/// What the rules of the object's kind refuse, and how many of them ended unknown.
pub fn check<'a>(
    server: &ApiServer<'a>,
    response: &Response<'a>,
    object: Value<'a>,
) -> Verdict<'a> {
    let id = &response.request.id;
    let schema = server.catalog.constraints_of(id.api_version, id.kind);
    let Some(schema) = schema.filter(|schema| schema.has_rules) else {
        return Verdict::default();
    };
    let mut verdict = run(server, schema, object);
    if !verdict.refusals.is_empty() && server.ty.storage().is_some() {
        // The server validates before it converts to the storage version, which may prune a field
        // or give it a default.
        let unconverted = decode::in_own_version(server.arena, server.ty, response.merged.object);
        let certain = run(server, schema, unconverted).refusals;
        verdict.refusals.retain(|it| certain.contains(it));
    }
    verdict
}

fn run<'a>(server: &ApiServer<'a>, schema: &'a Constraints, object: Value<'a>) -> Verdict<'a> {
    let arena = server.arena;
    let (mut object, mut old) = (object, server.live);
    if let Some(live) = server.live {
        // The server reads the old object through today's schema, which may have new defaults. The
        // new object keeps a status that the request does not write.
        let status = server.stored.get("status");
        let whole = live.with_option(arena, "status", live.get("status").or(status));
        let whole = server.defaulted(whole);
        if live.get("status").or(object.get("status")).is_none() {
            object = object.with_option(arena, "status", status.and(whole.get("status")));
        }
        old = Some(whole);
    }
    let size = Size::of(object);
    let steps = cel_steps(size.cost(), size.text_bytes());
    let root = Field::root(arena, server.kube_version, object, old);
    let mut walk = Walk {
        server,
        evaluator: Evaluator::new(arena, server.kube_version.minor(), steps),
        ratchets: !root.gate_is_off(Gate::CRDValidationRatcheting),
        verdict: Verdict::default(),
    };
    walk.value(root, schema, old, None);
    walk.verdict
}

/// A value with the schema that it has, and the value that it replaces.
struct Node<'a> {
    place: Field<'a>,
    schema: &'a Constraints,
    old: Option<Value<'a>>,
    is_unchanged: OnceCell<bool>,
}

impl Node<'_> {
    /// The root never counts as unchanged, because the schema does not describe its metadata.
    fn is_unchanged(&self) -> bool {
        let compare = || {
            let is_same = |old| is_same_for_ratcheting(self.place, self.schema, old);
            !self.place.is_root() && self.old.is_some_and(is_same)
        };
        *self.is_unchanged.get_or_init(compare)
    }
}

struct Walk<'w, 'a> {
    server: &'w ApiServer<'a>,
    evaluator: Evaluator<'a>,
    ratchets: bool,
    verdict: Verdict<'a>,
}

impl<'a> Walk<'_, 'a> {
    /// `ancestor` is the nearest one that has an old value. Ratcheting goes by it for a value that
    /// has none, such as an item of an atomic list.
    fn value(
        &mut self,
        place: Field<'a>,
        schema: &'a Constraints,
        old: Option<Value<'a>>,
        ancestor: Option<&Node<'a>>,
    ) {
        if !place.exists() {
            return;
        }
        let node = Node {
            place,
            schema,
            old: old.filter(|old| !old.is_null()),
            is_unchanged: OnceCell::new(),
        };
        let correlated = node.old.map(|_| &node).or(ancestor);
        for rule in &schema.rules {
            self.rule(rule, &node, correlated);
        }
        for &(key, _) in place.value().entries() {
            if let Some(child) = schema.under(key).filter(|child| child.has_rules) {
                let old = old.and_then(|old| old.get(key));
                self.value(child_of(place, schema, key), child, old, correlated);
            }
        }
        if let Some(element) = schema.element.as_deref().filter(|it| it.has_rules) {
            let olds = correlate(place, &schema.list_keys, old);
            for (index, item) in place.items().iter().enumerate() {
                let old = olds.get(index).copied().flatten();
                self.value(*item, element, old, correlated);
            }
        }
    }

    /// `validateExpressions`
    #[inline(never)]
    fn rule(&mut self, rule: &'a ValidationRule, node: &Node<'a>, correlated: Option<&Node<'a>>) {
        if self.verdict.refusals.len() >= MAX_REFUSALS {
            return;
        }
        let program = Program::of(&rule.rule);
        let is_transition = program.is_none_or(|program| program.reads("oldSelf"));
        let runs_without_old = rule.optional_old_self && self.ratchets;
        if program.is_some() && is_transition && node.old.is_none() && !runs_without_old {
            return;
        }
        let is_ratcheted =
            || self.ratchets && !is_transition && correlated.is_some_and(Node::is_unchanged);
        let finding = match self.evaluate(program, node, rule.optional_old_self) {
            Ok(CelValue::Bool(true)) => return,
            Err(Failure::Error(_)) => self.error(rule, node),
            _ if is_ratcheted() => return,
            Ok(CelValue::Bool(false)) => self.failure(rule, node),
            _ => {
                self.verdict.unevaluated_rules += 1;
                return;
            }
        };
        self.verdict.refusals.push(finding);
    }

    fn evaluate(
        &self,
        program: Option<&'a Program>,
        node: &Node<'a>,
        old_self_is_optional: bool,
    ) -> Outcome<'a> {
        let read = |value| self.evaluator.read(value, Some(node.schema));
        let variables = |name: &str| match (name, node.old) {
            ("self", _) => Some(read(node.place.value())),
            ("oldSelf", old) if old_self_is_optional => {
                let old = old.map(read).transpose();
                Some(old.and_then(|old| self.evaluator.optional(old)))
            }
            ("oldSelf", old) => old.map(read),
            _ => None,
        };
        (self.evaluator).evaluate(program.ok_or(Failure::Unknown)?, &variables)
    }

    /// The refusal for a rule that is false.
    fn failure(&self, rule: &'a ValidationRule, node: &Node<'a>) -> Finding<'a> {
        let place = blamed_field(rule, node);
        let mut finding = if rule.forbids_change() {
            let help = format!("Undo the change, or {}", way_out(self.server.ty));
            self.refusal(Code::ImmutableField, place, "cannot change", &help)
        } else {
            let help = format!("Make this true of {}: {}", subject(rule), one_line(rule));
            self.refusal(Code::InvalidValue, place, "breaks a rule of its CRD", &help)
        };
        finding.quotation = self.computed_message(rule, node);
        if finding.quotation.is_none() {
            let message = &mut finding.diagnostic.message;
            match rule.message.as_str() {
                "" => message.extend([": failed rule: ", &one_line(rule)]),
                fixed => message.extend([": ", fixed]),
            }
        }
        finding
    }

    /// The refusal for a rule whose evaluation fails, which ratcheting does not cover.
    fn error(&self, rule: &'a ValidationRule, node: &Node<'a>) -> Finding<'a> {
        let help = format!(
            "The rule cannot be evaluated on this value: {}",
            one_line(rule)
        );
        let predicate = "makes a rule of its CRD fail";
        let mut finding = self.refusal(Code::InvalidValue, node.place, predicate, &help);
        // The error may quote a key, so the rule is run again to see what that was made from.
        let evaluate = || self.evaluate(Program::of(&rule.rule), node, rule.optional_old_self);
        if let (Err(Failure::Error(error)), sources) = self.evaluator.tracing(&evaluate) {
            let text = match rule.message.as_str() {
                "" => format!("{error} evaluating rule: {}", one_line(rule)),
                fixed => format!("{error} evaluating rule: {fixed}"),
            };
            finding.quotation = Some(Quotation { text, sources });
        }
        finding
    }

    fn refusal(&self, code: Code, place: Field<'a>, predicate: &str, help: &str) -> Finding<'a> {
        let field = if place.is_root() {
            "<nil>".into()
        } else {
            place.field()
        };
        refusal(code, &place.path(self.server.ty), field, predicate, help)
    }

    /// The result of `messageExpression`, if the server would use it.
    fn computed_message(&self, rule: &'a ValidationRule, node: &Node<'a>) -> Option<Quotation<'a>> {
        let program = Program::of(rule.message_expression.as_ref()?);
        // Here the server binds the plain old value, even under `optionalOldSelf`.
        let evaluate = || self.evaluate(program, node, false);
        let (outcome, sources) = self.evaluator.tracing(&evaluate);
        let text = outcome.ok()?.as_message()?.into();
        Some(Quotation { text, sources })
    }
}

/// What `self` is, as seen from the field that a refusal names.
fn subject(rule: &ValidationRule) -> &'static str {
    match rule.field_path.as_str() {
        "" => "the value",
        _ => "the object that has the field",
    }
}

fn one_line(rule: &ValidationRule) -> String {
    let lines: Vec<_> = rule.rule.text.trim().lines().map(str::trim).collect();
    lines.join(" ")
}

/// The server's causes have a property after a dot, and a map's key in brackets.
fn child_of<'a>(place: Field<'a>, schema: &Constraints, key: &'a str) -> Field<'a> {
    if schema.properties.is_empty() {
        place.key(key)
    } else {
        place.at(key)
    }
}

/// The value that a rule is on, or the field below it that its `fieldPath` names.
fn blamed_field<'a>(rule: &ValidationRule, node: &Node<'a>) -> Field<'a> {
    let arena = node.place.arena();
    let (mut place, mut schema) = (node.place, node.schema);
    for (depth, key) in rule.field_path_keys().iter().enumerate() {
        place = child_of(place, schema, arena.alloc_str(key));
        // The server adds the whole path as one field, so a dot comes even before a bracket.
        if depth == 0 && schema.properties.is_empty() {
            place = place.spelt(arena.alloc_str(&format!("[{key}]")));
        }
        schema = schema.under(key).unwrap_or(schema);
    }
    place
}

/// `CorrelatedObject.CachedDeepEqual`. The items of a map list may be in any order, and a field
/// that the schema does not describe always counts as a change.
fn is_same_for_ratcheting<'a>(place: Field<'a>, schema: &Constraints, old: Value<'a>) -> bool {
    let is_same = |place, schema: Option<&Constraints>, old: Option<Value<'a>>| {
        (schema.zip(old)).is_some_and(|(schema, old)| is_same_for_ratcheting(place, schema, old))
    };
    match (place.value(), old) {
        (Value::Map(map), Value::Map(olds)) if map.entries().len() == olds.entries().len() => map
            .entries()
            .iter()
            .all(|&(key, _)| is_same(place.at(key), schema.under(key), old.get(key))),
        (Value::List(items), Value::List(olds))
            if items.len() == olds.len() && !schema.list_keys.is_empty() =>
        {
            let olds = correlate(place, &schema.list_keys, Some(old));
            let mut pairs = place.items().iter().zip(olds);
            pairs.all(|(item, old)| is_same(*item, schema.element.as_deref(), old))
        }
        (value, old) => value == old,
    }
}
