//! What the deploy's objects compete for: room under a quota, and node ports. A dry run judges each
//! object alone, so it shows no clash between two of them.
//!
//! Each resource says what it needs. The needs are then met in the deployer's order of writes, with
//! names breaking ties, and a resource whose need cannot be met is refused.

mod node_ports;
mod quotas;

use self::node_ports::PortNeed;
pub use self::quotas::{Account, Ledger};
use super::DiffInput;
use super::explain::Explained;
use super::pair::Pair;
use super::resource_input::ResourceInput;
use crate::apiserver::Charge;
use crate::model::ClusterState;
use crate::model::value::Value;
use crate::report::{Deployer, Method, Resource};
use crate::sort::Sort;

/// What one write takes that its live object does not hold, and what it gives back.
#[derive(Clone, Default)]
pub struct Needs {
    /// What it gives back is a negative charge.
    charges: Vec<Charge>,
    ports: Vec<PortNeed>,
    freed_ports: Vec<i64>,
    /// The server took this write alone.
    passed_dry_run: bool,
}

impl Needs {
    /// `written` ends in the object that the deploy leaves, if it writes one.
    pub fn of<'a>(
        input: &ResourceInput<'a>,
        explained: &Explained<'a>,
        written: &[Value<'a>],
    ) -> Self {
        let changes = explained.live.is_none() || explained.changes.is_some();
        let Some(&after) = written
            .last()
            .filter(|_| changes && !explained.is_refused())
        else {
            return Self::default();
        };
        let before = explained.live.unwrap_or_default();
        let (ports, freed_ports) = node_ports::needed_and_freed(input, before, after);
        Self {
            charges: quotas::change_in_charges(input, before, after),
            ports,
            freed_ports,
            passed_dry_run: explained.method == Method::DryRun,
        }
    }

    /// Whether it takes a node port that a Service which the state does not show may have.
    pub fn has_unchecked_port(&self, state: &ClusterState<'_>) -> bool {
        !self.ports.is_empty()
            && !self.passed_dry_run
            && !state.list_everywhere("", "Service").is_whole
    }

    pub fn is_empty(&self) -> bool {
        self.charges.is_empty() && self.ports.is_empty() && self.freed_ports.is_empty()
    }
}

struct Write<'a> {
    pair: &'a Pair<'a>,
    /// Where its resource is in the report.
    position: usize,
    needs: Needs,
}

#[derive(Default)]
pub struct Capacity<'a> {
    writes: Vec<Write<'a>>,
}

impl<'a> Capacity<'a> {
    pub fn add(&mut self, pair: &'a Pair<'a>, position: usize, needs: Needs) {
        if !needs.is_empty() {
            self.writes.push(Write {
                pair,
                position,
                needs,
            });
        }
    }

    /// Refuses what does not fit, and returns what the rest does to the quotas.
    pub fn settle(mut self, diff: DiffInput<'a>, resources: &mut [Resource]) -> Ledger<'a> {
        self.writes.order_by_cached_key(|write| {
            let key = write.pair.manifest.id.key();
            (
                diff.state.earliest_write(key),
                key.kind,
                key.namespace,
                key.name,
            )
        });
        let mut ports = node_ports::Holders::new(diff, &self.writes);
        let mut ledger = Ledger::new(diff, &self.writes);
        for write in &self.writes {
            let Some(resource) = resources.get_mut(write.position) else {
                continue;
            };
            let mut found = ports.clashes(write);
            found.extend(ledger.overruns(write));
            resource.refused = found.iter().any(|it| it.is_refusal());
            resource.diagnostics.extend(found);
            if !resource.refused {
                ports.take(write);
                ledger.charge(write);
            }
        }
        ledger.release_pruned(false);
        ledger
    }
}

/// Argo CD prunes first, and tries a failed sync again. The others prune only once all is written.
fn prunes_first(deployer: Option<Deployer>) -> bool {
    deployer == Some(Deployer::ArgoCd)
}
