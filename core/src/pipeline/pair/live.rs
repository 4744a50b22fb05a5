//! Pairs each manifest with its live object. A failure to read one never counts as its absence.

use foldhash::HashSet;

use super::Pairing;
use super::cut_off::cut_off;
use crate::deployer::gitops::RelatedObjects;
use crate::input::read::{Object, Problem, Response};
use crate::model::Identity;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::schema::{Catalog, Type, flag};
use crate::model::value::{Entry, Value};
use crate::report::{Code, Diagnostic, Severity};

impl<'a> Pairing<'a> {
    pub(super) fn add_live(&mut self, responses: Vec<Response<'a>>) {
        let mut any_unattributed = false;
        for response in responses {
            // A Status names an object too loosely to be matched, and it has no apiVersion.
            let target = response.target.filter(|id| !id.api_version.is_empty());
            let target = target.map(|id| self.namespaces.resolve(id));
            match live_object(response, target) {
                Ok(Some(object)) => {
                    let object = self.resolved(object);
                    match self.why_cut_off(&object) {
                        None => self.add_live_object(object),
                        Some(problem) => {
                            // Whatever came after it in its text is lost too.
                            any_unattributed |= target.is_none();
                            let error = problem.diagnostic(Code::UnreadableInput);
                            match self.find(object.id) {
                                Some(pair) => pair.fail(error),
                                None => self.paired.diagnostics.push(error),
                            }
                        }
                    }
                }
                Ok(None) => self.paired.known_absent.extend(target.map(|id| id.key())),
                Err(failure) => match target.and_then(|id| self.find(id)) {
                    Some(pair) => pair.fail(*failure),
                    None => {
                        any_unattributed = true;
                        self.paired.diagnostics.push(*failure);
                    }
                },
            }
        }
        if !any_unattributed {
            return;
        }
        for pair in &mut self.paired.pairs {
            let id = pair.manifest.id;
            if pair.live.is_none() && !pair.failed && !self.paired.known_absent.contains(&id.key())
            {
                pair.fail(Diagnostic::new(
                    Code::UnreadableInput,
                    format!("{id} may be among the live objects that could not be read"),
                    "Fetch the live objects again.",
                ));
            }
        }
    }

    pub(super) fn add_related(&mut self, related: Option<&RelatedObjects<'a>>) {
        let given = self.paired.given_state.objects.iter();
        let given = given.map(|&(id, value)| Object {
            id,
            ..Object::without_text(value)
        });
        let found = related.iter().flat_map(|it| &it.found);
        self.paired.related = found
            .map(|it| Object::without_text(*it))
            .chain(given)
            .collect();
        self.paired
            .known_absent
            .extend(related.iter().flat_map(|it| &it.absent));
        self.paired.has_related = related.is_some();
    }

    fn why_cut_off(&mut self, object: &Object<'a>) -> Option<Problem> {
        let catalog = self.context.catalog;
        let manifest = self
            .find(object.id)
            .map_or(Value::Null, |pair| pair.manifest.value);
        cut_off(catalog, object, manifest, object.annotation(LAST_APPLIED))
    }

    /// Suggests setting `namespace` if manifests without one have no live objects in the default
    /// namespace, but do have some in another.
    pub(super) fn hint_at_another_namespace(&mut self) {
        if self.paired.extraneous.is_empty() {
            return;
        }
        let mut unmatched = HashSet::default();
        for pair in &self.paired.pairs {
            let id = pair.manifest.id;
            if !id.namespace.is_empty() && pair.manifest.metadata().field("namespace").is_zero() {
                if pair.live.is_some() {
                    return;
                }
                unmatched.insert((id.group(), id.kind, id.name));
            }
        }
        let mut others = self.paired.extraneous.iter().map(|object| object.id);
        if let Some(other) = others.find(|id| unmatched.contains(&(id.group(), id.kind, id.name))) {
            let message = format!(
                "the manifests name no namespace and so go to {}, but live has {other}",
                self.context.namespace
            );
            let help = format!(
                "If they are meant for {}, set `namespace`.",
                other.namespace
            );
            let hint = Diagnostic::new(Code::NamespaceMismatch, message, help);
            self.paired.diagnostics.push(hint);
        }
    }

    fn add_live_object(&mut self, object: Object<'a>) {
        let catalog = self.context.catalog;
        let Some(pair) = self.find(object.id) else {
            self.paired.extraneous.push(object);
            return;
        };
        match &pair.live {
            None if has_incompatible_version(catalog, &object, &pair.manifest.id) => {
                let wanted = pair.manifest.id.api_version;
                let message = format!(
                    "the live object is in {} and the manifest in {wanted}, which have different \
                     fields",
                    object.id.api_version
                );
                let help = format!("Fetch the live object as {wanted}.");
                let error = Diagnostic::new(Code::VersionMismatch, message, help);
                pair.fail(error.with_severity(Severity::Error));
            }
            None => pair.live = Some(object),
            Some(first) if first.value == object.value => {}
            Some(first) => {
                let location = first.origin.location();
                let problem = object.origin.problem(
                    &format!("{} differs from its copy at {location}", object.id),
                    "Give the live objects of one cluster at one time.",
                );
                pair.fail(problem.diagnostic(Code::DuplicateResource));
            }
        }
    }
}

/// Whether the manifest's version of a built-in kind cannot represent some fields of the live
/// object. An autoscaler in v1 keeps most of what v2 has in annotations.
pub(super) fn has_incompatible_version(
    catalog: Catalog<'_>,
    live: &Object<'_>,
    manifest: &Identity<'_>,
) -> bool {
    if live.id.api_version == manifest.api_version {
        return false;
    }
    let ty = catalog.type_of(manifest.api_version, manifest.kind);
    let Some(ty) = ty.filter(|ty| !ty.is(flag::CUSTOM)) else {
        return false;
    };
    [live.id.api_version, manifest.api_version].contains(&"autoscaling/v1")
        || has_unknown_field(ty.field("spec"), live.value.field("spec"))
}

fn has_unknown_field(ty: Type<'_>, value: Value<'_>) -> bool {
    let is_unknown =
        |(key, child): &Entry<'_>| ty.known(key).is_none_or(|ty| has_unknown_field(ty, *child));
    let mut items = value.items().iter();
    value.entries().iter().any(is_unknown) || items.any(|item| has_unknown_field(ty.item(), *item))
}

/// The object in a response, or `None` where the response says that there is none.
fn live_object<'a>(
    response: Response<'a>,
    target: Option<Identity<'a>>,
) -> Result<Option<Object<'a>>, Box<Diagnostic>> {
    let object = response.body.map(|body| body.identify()).transpose();
    let object = object.map_err(|problem| problem.diagnostic(Code::UnreadableInput))?;
    if let Some(problem) = response.problem {
        return Err(problem.diagnostic(Code::UnreadableInput).into());
    }
    if let Some(object) = object {
        if target.is_some_and(|id| id.kind != object.id.kind || id.name != object.id.name) {
            let problem = object.origin.problem(
                &format!("the reply holds {} instead", object.id),
                "Give each request its own reply.",
            );
            return Err(problem.diagnostic(Code::UnreadableInput).into());
        }
        return Ok(Some(object));
    }
    match response.refusal {
        Some(refusal) if refusal.status != 404 => Err(Box::new(Diagnostic::new(
            Code::RequestFailed,
            format!("the live object could not be read: {refusal}"),
            match refusal.status {
                403 => "Use an account that may get this kind, or leave it out with `exclude`.",
                _ => "Check the connection, and that the user may get this kind in this namespace.",
            },
        ))),
        _ => Ok(None),
    }
}
