//! Admission noise in a dry run. A change is shown unless it is proven to be noise.

use crate::ownership::{Claim, Manager, Roster};
use crate::path::Step;
use crate::predict::{Applier, Subject};
use crate::schema::builtin;
use crate::select::{Cover, Node};
use crate::value::{Arena, Value};

/// One manager's hold on a node, before and after the dry run.
#[derive(Clone, Copy)]
struct Hold<'a> {
    is_applier: bool,
    before: Option<Claim<'a>>,
    after: Option<Claim<'a>>,
}

pub struct Noise<'a> {
    arena: &'a Arena,
    holds: Vec<Hold<'a>>,
    /// What the offline prediction has here.
    offline: Option<Value<'a>>,
}

impl<'a> Noise<'a> {
    /// `None` where nothing can be proven: the applier is a guess, or ownership is not on record.
    pub fn new(
        subject: &Subject<'a>,
        applier: &Applier<'a>,
        after: &[Manager<'a>],
        offline: Value<'a>,
    ) -> Option<Self> {
        if applier.guessed || subject.managers.is_empty() || after.is_empty() {
            return None;
        }
        let (then, now) = (Roster::new(subject.managers), Roster::new(after));
        let claim = |roster: &Roster<'_, 'a>, who: &Manager<'a>| {
            roster
                .find(who)
                .map(|manager| Claim::Listed(manager.fields))
        };
        let hold = |who: &Manager<'a>| Hold {
            is_applier: who.name == applier.name && who.subresource.is_empty(),
            before: claim(&then, who),
            after: claim(&now, who),
        };
        let holds = subject.managers.iter().chain(after).map(hold).collect();
        Some(Self {
            arena: subject.arena,
            holds,
            offline: Some(offline),
        })
    }
}

/// Any change in a pod template starts a rollout, whoever makes it.
fn holds_pod_template(node: &Node<'_>) -> bool {
    let has_containers = |value: Value<'_>| value.at("spec.containers").is_list();
    node.ty.origin() == builtin::CORE_V1_POD_TEMPLATE_SPEC
        || [node.live, node.next]
            .into_iter()
            .flatten()
            .any(has_containers)
}

impl<'a> Cover<'a> for Noise<'a> {
    type Why = ();

    fn step(&self, parent: &Node<'a>, step: Step<'a>, child: &Node<'a>) -> Option<Self> {
        if holds_pod_template(child) {
            return None;
        }
        let down = |claim: Option<Claim<'a>>| claim?.step(self.arena, parent.ty, step);
        let holds = self.holds.iter().map(|hold| Hold {
            before: down(hold.before),
            after: down(hold.after),
            ..*hold
        });
        let holds = holds
            .filter(|hold| hold.before.or(hold.after).is_some())
            .collect();
        let offline = self
            .offline
            .and_then(|offline| parent.ty.find(self.arena, offline, step));
        Some(Self {
            arena: self.arena,
            holds,
            offline,
        })
    }

    fn covers(&self, node: &Node<'a>) -> Option<()> {
        // A container on both sides is left to its children, of which one may be a pod template.
        let is_container =
            |value: Option<Value<'_>>| value.is_some_and(|value| value.is_map() || value.is_list());
        let settled = self
            .holds
            .iter()
            .all(|hold| !hold.is_applier && hold.before == hold.after);
        (settled
            && self.offline == node.live
            && !(is_container(node.live) && is_container(node.next)))
        .then_some(())
    }
}
