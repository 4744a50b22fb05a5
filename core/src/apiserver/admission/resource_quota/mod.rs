//! `ResourceQuota`: what an object is charged against its namespace's quotas.
//!
//! Whether a charge fits depends on the rest of the deploy, so the pipeline adds the charges up.
//! The one denial here is of a pod that does not say what it needs.

mod scopes;
mod usage;

use super::limit_ranger;
use super::plugin::{Plugin, containers};
use crate::apiserver::pod_resources::{LIMITS, REQUESTS};
use crate::apiserver::{ApiServer, Moment};
use crate::model::schema::builtin::CORE_V1_POD;
use crate::model::value::Value;
use crate::model::{Identity, Lookup};

const QUOTA: &str = "ResourceQuota";

/// How much of one resource an object uses under one quota of its namespace.
#[derive(Clone, PartialEq, Eq)]
pub struct Charge {
    pub quota: String,
    /// As the quota names it, such as `requests.cpu`.
    pub resource: String,
    /// In billionths.
    pub amount: i128,
}

impl Charge {
    /// Whether both are for the same resource of the same quota.
    pub fn is_like(&self, other: &Self) -> bool {
        self.quota == other.quota && self.resource == other.resource
    }
}

/// See `Constraints` of the pod evaluator.
pub fn validate<'a>(plugin: &mut Plugin<'_, 'a>, object: Value<'a>) {
    let (server, namespace) = (plugin.server, plugin.request.id.namespace);
    if namespace.is_empty() || !plugin.is_creation() {
        return;
    }
    let quotas = plugin.find_all(("", QUOTA), namespace, "the ResourceQuotas");
    let has_own = [LIMITS, REQUESTS].map(|path| !object.field("spec").at(path).is_zero());
    if server.ty.origin() != CORE_V1_POD || has_own.contains(&true) {
        return;
    }
    for (key, quota) in quotas.objects {
        if !scopes::match_object(quota, CORE_V1_POD, object) {
            continue;
        }
        // The server goes by the status, which a controller writes a moment after the deploy.
        let stored = server.state.before(key).object().unwrap_or_default();
        let is_in_force = |name| {
            plugin.request.moment != Moment::OwnWrite
                || stored.at("status.hard").get(name).is_some()
        };
        let hard = quota.at("spec.hard").entries().iter();
        let names = Vec::from_iter(hard.map(|it| it.0).filter(|name| is_in_force(name)));
        for name in names {
            let (path, resource) = match name.strip_prefix("limits.") {
                Some(resource) => (LIMITS, resource),
                None => (REQUESTS, name.strip_prefix("requests.").unwrap_or(name)),
            };
            if !matches!(resource, "cpu" | "memory") {
                continue;
            }
            for container in containers(plugin.root(object).field("spec")) {
                let field = container.at(path).field(resource);
                if field.value.is_null() && limit_ranger::knows_defaults(plugin) {
                    let predicate = format!(
                        "must be set, because the ResourceQuota {} has {name}",
                        key.name
                    );
                    let help = "Set it, or give the namespace a LimitRange with a default.";
                    plugin.deny(key, field, predicate, help);
                }
            }
        }
    }
}

impl<'a> ApiServer<'a> {
    /// What an object of this server's type is charged, under each quota that its namespace has
    /// before the deploy or after it.
    pub fn charges(&self, id: &Identity<'a>, object: Value<'a>) -> Vec<Charge> {
        let mut charges = Vec::new();
        let quotas = self.state.list("", QUOTA, id.namespace).objects;
        if quotas.is_empty() || object.is_null() {
            return charges;
        }
        let usage = usage::of(self, id, object);
        for known in quotas {
            let [old, new] = [known.before, known.written()]
                .map(|it: Lookup<'a>| it.object().unwrap_or_default());
            // A quota's scopes never change.
            if !scopes::match_object(new, self.ty.origin(), object) {
                continue;
            }
            let lists = [new.at("spec.hard"), old.at("status.hard")];
            for (resource, amount) in &usage {
                if *amount > 0 && lists.iter().any(|hard| hard.get(resource).is_some()) {
                    charges.push(Charge {
                        quota: known.key.name.into(),
                        resource: resource.clone(),
                        amount: *amount,
                    });
                }
            }
        }
        charges
    }
}
