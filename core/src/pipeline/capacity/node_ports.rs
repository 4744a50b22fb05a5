//! A node port belongs to one Service in the whole cluster, whatever its protocol.

use foldhash::{HashMap, HashSet};

use super::{Write, prunes_first};
use crate::model::path::{Side, pointer};
use crate::model::schema::builtin::CORE_V1_SERVICE;
use crate::model::schema::node::Node;
use crate::model::value::Value;
use crate::model::{ObjectKey, Order};
use crate::pipeline::DiffInput;
use crate::pipeline::ranges::range_in_manifest;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic};

#[derive(Clone)]
pub struct PortNeed {
    number: i64,
    /// The refusal if the port is taken. Its message is so far only the field's path.
    refusal: Diagnostic,
}

fn numbers(service: Value<'_>) -> impl Iterator<Item = i64> {
    let ports = service.at("spec.ports").items().iter();
    let all =
        (ports.map(|it| it.field("nodePort"))).chain([service.at("spec.healthCheckNodePort")]);
    all.filter_map(Value::as_int).filter(|number| *number != 0)
}

/// The ports that a Service asks for by number and does not have yet, and those that it gives up.
pub fn needed_and_freed<'a>(
    input: &ResourceInput<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> (Vec<PortNeed>, Vec<i64>) {
    let server = input.server();
    if server.ty.origin() != CORE_V1_SERVICE || numbers(after).eq(numbers(before)) {
        return Default::default();
    }
    let spec = Node::root(server.arena, server.ty, after).field("spec");
    let mut fields = Vec::new();
    for (index, port) in spec.each("ports").into_iter().enumerate() {
        fields.push((
            port.field("nodePort"),
            format!("spec.ports[{index}].nodePort"),
        ));
    }
    fields.push((
        spec.field("healthCheckNodePort"),
        "spec.healthCheckNodePort".into(),
    ));

    let kept: HashSet<_> = numbers(after).collect();
    let mut held: HashSet<_> = numbers(before).chain([0]).collect();
    let mut needed = Vec::new();
    for (node, field) in fields {
        let Some(number) = node.value.as_int().filter(|it| held.insert(*it)) else {
            continue;
        };
        let path = node.steps();
        let help = "Choose another port, or free this one in an earlier deploy.";
        let mut refusal = Diagnostic::new(Code::InvalidValue, format!(".{field}"), help);
        refusal.field = Some(field);
        refusal.pointer = Some(pointer(&path, Side::Next));
        refusal.range = range_in_manifest(input, &path);
        needed.push(PortNeed { number, refusal });
    }
    (
        needed,
        numbers(before).filter(|it| !kept.contains(it)).collect(),
    )
}

/// Which Service has each port, as the deploy goes on.
pub struct Holders<'a> {
    diff: DiffInput<'a>,
    by_port: HashMap<i64, Holder<'a>>,
}

#[derive(Clone, Copy)]
struct Holder<'a> {
    key: ObjectKey<'a>,
    tenure: Tenure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tenure {
    Stays,
    UntilItsWrite,
    UntilPruned,
    TakenInThisDeploy,
}

impl<'a> Holders<'a> {
    pub fn new(diff: DiffInput<'a>, writes: &[Write<'a>]) -> Self {
        let mut by_port = HashMap::default();
        if writes.iter().all(|it| it.needs.ports.is_empty()) {
            return Self { diff, by_port };
        }
        let mut set = |number, key, tenure| by_port.insert(number, Holder { key, tenure });
        for known in diff.state.list_everywhere("", "Service").objects {
            for number in numbers(known.before.object().unwrap_or_default()) {
                set(number, known.key, Tenure::Stays);
            }
        }
        for write in writes {
            for &number in &write.needs.freed_ports {
                set(number, write.pair.manifest.id.key(), Tenure::UntilItsWrite);
            }
        }
        for pruned in diff.pruned {
            let key = pruned.id.key();
            if (key.group, key.kind) != ("", "Service") {
                continue;
            }
            for number in numbers(diff.state.before(key).object().unwrap_or_default()) {
                by_port.remove(&number);
                if !prunes_first(pruned.setup.deployer) {
                    let tenure = Tenure::UntilPruned;
                    by_port.insert(number, Holder { key, tenure });
                }
            }
        }
        Self { diff, by_port }
    }

    pub fn clashes(&self, write: &Write<'a>) -> Vec<Diagnostic> {
        let own = write.pair.manifest.id.key();
        let mut refusals = Vec::new();
        for need in &write.needs.ports {
            let Some(&Holder { key, tenure }) = self.by_port.get(&need.number) else {
                continue;
            };
            let how = match tenure {
                Tenure::TakenInThisDeploy => "asks for it in this deploy too",
                _ if write.needs.passed_dry_run || key == own => continue,
                Tenure::Stays => "has it",
                Tenure::UntilPruned => "has it until it is pruned, after the writes",
                Tenure::UntilItsWrite => match self.diff.state.order(key, own) {
                    Order::After => "gives it up only later in this deploy",
                    Order::Before | Order::Unknown => continue,
                },
            };
            let mut refusal = need.refusal.clone();
            refusal.message += &format!(
                " is already allocated, so the server will refuse the apply: Service {}/{} {how}",
                key.namespace, key.name
            );
            refusals.push(refusal);
        }
        refusals
    }

    pub fn take(&mut self, write: &Write<'a>) {
        let holder = Holder {
            key: write.pair.manifest.id.key(),
            tenure: Tenure::TakenInThisDeploy,
        };
        (self.by_port).extend(write.needs.ports.iter().map(|need| (need.number, holder)));
    }
}
