//! The objects that a binding hands to its policy as `params`.

use super::{Attributes, Decision, Hook};
use crate::cel::{Failure, Outcome};
use crate::model::label_selector::selects;
use crate::model::value::Value;
use crate::model::{Identity, Lookup, ObjectKey};

impl<'a> Attributes<'a> {
    /// The policy runs once for each, and a policy with no params runs once for null. A binding
    /// that is wrongly configured fails, whatever its actions are.
    pub fn params(&self, hook: &Hook<'a>, decision: &mut Decision<'a>) -> Vec<Value<'a>> {
        let (kind, reference) = (
            hook.policy.field("paramKind"),
            hook.binding.field("paramRef"),
        );
        if kind.is_null() || reference.is_null() {
            return vec![Value::Null];
        }
        let mut params = Vec::new();
        let kind = Identity::of(kind, Value::Null);
        if let Err(failure) = self.collect_params(kind, reference, &mut params) {
            decision.fail(hook, failure.into());
        }
        params
    }

    /// See `CollectParams`.
    fn collect_params(
        &self,
        kind: Identity<'a>,
        reference: Value<'a>,
        params: &mut Vec<Value<'a>>,
    ) -> Outcome<'a, ()> {
        let (server, request) = (&self.server, &self.request);
        let key = ObjectKey {
            namespace: self.namespace_of_params(kind, reference)?,
            name: reference.field("name").text(),
            ..kind.key()
        };
        let mut add = |object: Value<'a>| params.push(self.as_param(kind, key.namespace, object));
        if key.name.is_empty() {
            let found = server.find_all(request, key.group, key.kind, key.namespace);
            self.evaluator().spend(found.objects.len())?;
            for (_, object) in found.objects {
                if selects(reference.field("selector"), object.at("metadata.labels")) {
                    add(object);
                }
            }
            if !found.is_whole {
                return Err(Failure::Unknown);
            }
        } else {
            match server.find(request, key) {
                Lookup::Live(object) | Lookup::Deployed(object) => add(object),
                Lookup::Absent => {}
                Lookup::Unknown => return Err(Failure::Unknown),
            }
        }
        if params.is_empty() && reference.field("parameterNotFoundAction").text() == "Deny" {
            return Err(Failure::Error(
                "no params found for policy binding with `Deny` parameterNotFoundAction",
            ));
        }
        Ok(())
    }

    fn namespace_of_params(
        &self,
        kind: Identity<'a>,
        reference: Value<'a>,
    ) -> Outcome<'a, &'a str> {
        let server = &self.server;
        let is_namespaced = (server.catalog.is_namespaced(kind.group(), kind.kind)).or_else(|| {
            let known = server
                .state
                .list_everywhere(kind.group(), kind.kind)
                .objects;
            known.first().map(|it| !it.key.namespace.is_empty())
        });
        let named = reference.field("namespace").text();
        match (
            is_namespaced.ok_or(Failure::Unknown)?,
            named,
            self.namespace_name(),
        ) {
            (false, "", _) => Ok(""),
            (false, _, _) => Err(Failure::Error(
                "paramRef.namespace must not be provided for a cluster-scoped `paramKind`",
            )),
            (true, "", "") => Err(Failure::Error(
                "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources",
            )),
            (true, "", namespace) | (true, namespace, _) => Ok(namespace),
        }
    }

    /// A manifest lacks what the server adds to it.
    fn as_param(&self, kind: Identity<'a>, namespace: &'a str, object: Value<'a>) -> Value<'a> {
        if !object.at("metadata.uid").is_null() {
            return object;
        }
        let server = self.server.for_kind(kind.api_version, kind.kind);
        let namespace = (!namespace.is_empty()).then_some(namespace.into());
        let status = object.get("status");
        (server.defaulted(object))
            .with_option(server.arena, "status", status)
            .with_path(server.arena, "metadata.namespace", namespace)
    }
}
