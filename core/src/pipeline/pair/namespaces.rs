//! The namespace in which the server would put an object.

use foldhash::HashMap;

use crate::deployer::flux;
use crate::input::read::Response;
use crate::model::Identity;
use crate::model::schema::Catalog;
use crate::model::value::Value;
use crate::pipeline::DiffContext;

pub struct Namespaces<'a> {
    catalog: Catalog<'a>,
    default: &'a str,
    /// By group and kind, whether the server's objects have a namespace. That tells the scope of
    /// a kind that has no schema.
    seen_namespaced: HashMap<(&'a str, &'a str), bool>,
}

impl<'a> Namespaces<'a> {
    pub fn new(context: DiffContext<'a>) -> Self {
        Self {
            catalog: context.catalog,
            default: context.namespace,
            seen_namespaced: HashMap::default(),
        }
    }

    pub fn learn_scopes<'r>(&mut self, responses: impl Iterator<Item = &'r Response<'a>>)
    where
        'a: 'r,
    {
        for response in responses {
            let Some(body) = &response.body else { continue };
            let id = Identity::of_object(body.value);
            let namespaced = self.seen_namespaced.entry((id.group(), id.kind));
            *namespaced.or_default() |= !id.namespace.is_empty();
        }
    }

    /// Flux fails on a namespaced object that has no namespace after the build. So where the server
    /// shows no object of a kind, the output of `flux build` tells its scope.
    pub fn learn_scopes_from_flux(&mut self, manifests: impl Iterator<Item = Value<'a>>) {
        let mut built: HashMap<_, bool> = HashMap::default();
        for manifest in manifests.filter(|it| flux::is_built(*it)) {
            let id = Identity::of_object(manifest);
            *built.entry((id.group(), id.kind)).or_default() |= !id.namespace.is_empty();
        }
        for (kind, is_namespaced) in built {
            self.seen_namespaced.entry(kind).or_insert(is_namespaced);
        }
    }

    /// The identity with no namespace if its kind is cluster-scoped, and else with one.
    pub fn resolve(&self, id: Identity<'a>) -> Identity<'a> {
        let namespaced = self
            .catalog
            .is_namespaced(id.group(), id.kind)
            .or_else(|| self.seen_namespaced.get(&(id.group(), id.kind)).copied());
        if namespaced == Some(false) {
            return Identity {
                namespace: "",
                ..id
            };
        }
        id.or_namespace(self.default)
    }
}
