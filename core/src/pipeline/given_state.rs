//! The input `clusterState`: its objects, and the lists among them that prove absence.

mod saved;

use foldhash::HashSet;

use super::DiffContext;
use crate::input::StateInput;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::schema::{group_of, is_crd};
use crate::model::value::{Arena, Value};
use crate::model::{Identity, ListScope};
use crate::report::{Code, Diagnostic, MASKED, Report, Topic, Unchecked};

#[derive(Default)]
pub struct GivenState<'a> {
    pub objects: Vec<(Identity<'a>, Value<'a>)>,
    pub lists: Vec<WholeList<'a>>,
    pub diagnostics: Vec<Diagnostic>,
    unread: Vec<&'a str>,
}

/// A typed list, such as a `SecretList`.
pub struct WholeList<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    /// Where the list says that it was read. Without that, it is whole for the cluster scope and
    /// for the manifests' namespaces.
    pub scope: Option<ListScope<'a>>,
}

impl<'a> GivenState<'a> {
    pub fn new(arena: &'a Arena, context: DiffContext<'a>, input: StateInput<'a>) -> Self {
        let StateInput { contents, unread } = input;
        let mut problems = contents.problems;
        let mut objects = Vec::with_capacity(contents.documents.len());
        for document in contents.documents {
            match document.identify() {
                Ok(object) => {
                    let id = resolve(context, object.id);
                    objects.push((id, without_secrets(arena, &id, object.value)));
                }
                Err(problem) => problems.push(problem),
            }
        }
        // What could not be read may be an item of any list.
        let lists = contents.typed_lists.into_iter();
        let lists = lists.filter(|_| problems.is_empty());
        Self {
            objects,
            unread,
            lists: lists.filter_map(WholeList::of).collect(),
            diagnostics: Vec::from_iter(
                problems
                    .iter()
                    .map(|it| it.diagnostic(Code::UnreadableInput)),
            ),
        }
    }

    /// Names, under the topic `admission`, the lists that the cluster did not give.
    pub fn note_unread(&self, report: &mut Report, allowed: &[Topic]) {
        const MOST_NAMED: usize = 4;
        if self.unread.is_empty() || !report.changed {
            return;
        }
        let (named, more) = self.unread.split_at(self.unread.len().min(MOST_NAMED));
        let mut message = format!("the cluster state could not be read: {}", named.join(", "));
        if !more.is_empty() {
            message += &format!(" and {} more", more.len());
        }
        let help = "Use an account that may list the state, or give a snapshot as `clusterState`.";
        match report
            .unchecked
            .iter_mut()
            .find(|it| it.topic == Topic::Admission)
        {
            Some(gap) => {
                gap.message = format!("{}; {message}", gap.message);
                gap.help = format!("{} {help}", gap.help);
            }
            None => report.unchecked.push(Unchecked {
                allowed: allowed.contains(&Topic::Admission),
                ..Unchecked::new(Topic::Admission, message, help)
            }),
        }
    }
}

impl<'a> WholeList<'a> {
    fn of(list: Value<'a>) -> Option<Self> {
        let link = list.at("metadata.selfLink").text();
        // A query may have selected only some objects.
        if link.contains('?') {
            return None;
        }
        let segments: Vec<_> = link.split('/').collect();
        let scope = match segments.as_slice() {
            [""] => None,
            [.., "namespaces", namespace, _] => Some(ListScope::Namespace(namespace)),
            _ => Some(ListScope::Everywhere),
        };
        Some(Self {
            group: group_of(list.field("apiVersion").as_str()?),
            kind: list.field("kind").text().strip_suffix("List")?,
            scope,
        })
    }

    pub fn scopes(&self, namespaces: &HashSet<&'a str>) -> Vec<ListScope<'a>> {
        match self.scope {
            Some(scope) => vec![scope],
            None => Vec::from_iter(
                namespaces
                    .iter()
                    .chain(&[""])
                    .map(|it| ListScope::Namespace(it)),
            ),
        }
    }
}

/// An object of an unknown kind is taken as the server gave it.
fn resolve<'a>(context: DiffContext<'a>, id: Identity<'a>) -> Identity<'a> {
    match context.catalog.is_namespaced(id.group(), id.kind) {
        Some(true) => id.or_namespace(context.namespace),
        Some(false) => Identity {
            namespace: "",
            ..id
        },
        None => id,
    }
}

/// A Secret keeps the names of its keys, and its values become unknown, so that no check can quote
/// them. So does whatever a snapshot has masked, so that no check judges the mask.
fn without_secrets<'a>(arena: &'a Arena, id: &Identity<'a>, object: Value<'a>) -> Value<'a> {
    if is_crd(object) {
        return object;
    }
    let mut object = masks_as_unknown(arena, object);
    if id.kind == "Secret" && id.group().is_empty() {
        for field in ["data", "stringData"] {
            let keys = object.get(field).map(|data| match data {
                Value::Map(_) => data.map_entries(arena, |_, _| Some(Value::Unknown)),
                Value::Null => data,
                _ => Value::Unknown,
            });
            object = object.with_option(arena, field, keys);
        }
        if let Some(annotations) = object.field("metadata").get("annotations") {
            let rest = annotations.without(arena, LAST_APPLIED);
            object = object.with_path(arena, "metadata.annotations", Some(rest));
        }
    }
    object
}

fn masks_as_unknown<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    match value {
        Value::Str(text) if text.contains(MASKED) => Value::Unknown,
        Value::Map(_) => value.map_entries(arena, |_, it| Some(masks_as_unknown(arena, it))),
        Value::List(_) => value.map_items(arena, |_, it| Some(masks_as_unknown(arena, it))),
        _ => value,
    }
}

#[cfg(test)]
mod tests;
