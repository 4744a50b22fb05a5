//! Whether the form of a condition shows that it holds wherever some others do.

use super::Program;
use super::expression::{Access, Expression, Kind, Literal, Macro, Operator};

/// How many pairs of nodes are compared for one condition. Past that, it is not shown to hold.
const MAX_STEPS: usize = 20_000;

impl Program {
    /// `is_absent` tells of the fields that `self` is known to lack.
    pub fn follows_from(&self, premises: &[Self], is_absent: &dyn Fn(&str) -> bool) -> bool {
        let mut proof = Proof {
            steps: 0,
            is_absent,
        };
        proof.holds(&self.root, premises)
    }
}

struct Proof<'p> {
    steps: usize,
    is_absent: &'p dyn Fn(&str) -> bool,
}

impl Proof<'_> {
    fn holds(&mut self, condition: &Expression, premises: &[Program]) -> bool {
        if let Kind::And = condition.kind {
            return condition.operands.iter().all(|it| self.holds(it, premises));
        }
        self.constant(condition) == Some(true)
            || premises
                .iter()
                .take(MAX_STEPS)
                .any(|it| self.implies(&it.root, condition))
    }

    /// The value of a condition that the absent fields decide.
    fn constant(&self, condition: &Expression) -> Option<bool> {
        match (&condition.kind, condition.operands.as_slice()) {
            (Kind::Literal(Literal::Bool(value)), _) => Some(*value),
            (
                Kind::Select {
                    field,
                    access: Access::Presence,
                    ..
                },
                [object],
            ) => {
                let is_of_self = matches!(&object.kind, Kind::Name(name) if name == "self");
                (is_of_self && (self.is_absent)(field)).then_some(false)
            }
            (Kind::Not, [operand]) => self.constant(operand).map(|value| !value),
            (Kind::And | Kind::Or, operands) => {
                let deciding = matches!(condition.kind, Kind::Or);
                let values = Vec::from_iter(operands.iter().map(|it| self.constant(it)));
                match values.contains(&Some(deciding)) {
                    true => Some(deciding),
                    false => (!values.contains(&None)).then_some(!deciding),
                }
            }
            (Kind::Conditional, [test, yes, no]) => {
                self.constant(if self.constant(test)? { yes } else { no })
            }
            (Kind::Binary(operator @ (Operator::Equal | Operator::NotEqual)), [left, right]) => {
                Some(
                    (self.constant(left)? == self.constant(right)?)
                        == (*operator == Operator::Equal),
                )
            }
            _ => None,
        }
    }

    fn implies(&mut self, premise: &Expression, condition: &Expression) -> bool {
        self.steps += 1;
        let (old, new) = (premise.operands.as_slice(), condition.operands.as_slice());
        match (&premise.kind, &condition.kind) {
            _ if self.steps > MAX_STEPS => false,
            (_, Kind::And) => new.iter().all(|it| self.implies(premise, it)),
            (Kind::Or, _) => old.iter().all(|it| self.implies(it, condition)),
            (_, Kind::Or) if new.iter().any(|it| self.implies(premise, it)) => true,
            (Kind::And, _) => old.iter().any(|it| self.implies(it, condition)),
            (
                Kind::Comprehension {
                    form: Macro::All | Macro::Exists,
                    ..
                },
                _,
            ) if same_kind(&premise.kind, &condition.kind) => {
                matches!((old, new), ([list, body], [new_list, new_body]) if same(list, new_list) && self.implies(body, new_body))
            }
            (Kind::Binary(operator), Kind::Binary(other)) if operator == other => {
                match (old, new) {
                    ([left, right], [new_left, new_right]) => {
                        same(left, new_left) && allows_as_much(*operator, right, new_right)
                    }
                    _ => false,
                }
            }
            _ => same(premise, condition),
        }
    }
}

/// Whether a comparison that holds with `old` on its right also holds with `new`.
fn allows_as_much(operator: Operator, old: &Expression, new: &Expression) -> bool {
    use Operator::*;
    match (operator, &old.kind, &new.kind) {
        (
            Less | LessOrEqual,
            Kind::Literal(Literal::Int(old)),
            Kind::Literal(Literal::Int(new)),
        ) => old <= new,
        (
            Greater | GreaterOrEqual,
            Kind::Literal(Literal::Int(old)),
            Kind::Literal(Literal::Int(new)),
        ) => old >= new,
        (In, Kind::List, Kind::List) => old
            .operands
            .iter()
            .all(|item| new.operands.iter().any(|it| same(item, it))),
        _ => same(old, new),
    }
}

fn same(one: &Expression, other: &Expression) -> bool {
    same_kind(&one.kind, &other.kind)
        && one.operands.len() == other.operands.len()
        && one
            .operands
            .iter()
            .zip(&other.operands)
            .all(|(a, b)| same(a, b))
}

fn same_kind(one: &Kind, other: &Kind) -> bool {
    use Kind::*;
    match (one, other) {
        (Literal(a), Literal(b)) => a == b,
        (Name(a), Name(b)) | (Object(a), Object(b)) => a == b,
        (
            Select { field, access, .. },
            Select {
                field: other,
                access: how,
                ..
            },
        ) => (field, access) == (other, how),
        (Index(a), Index(b)) => a == b,
        (Binary(a), Binary(b)) => a == b,
        (Call { function: a, .. }, Call { function: b, .. }) => a.name == b.name,
        (
            Comprehension { form, variables },
            Comprehension {
                form: other,
                variables: names,
            },
        ) => (form, variables) == (other, names),
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
