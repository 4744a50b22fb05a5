//! The cluster state as a snapshot saves it, with no credentials.

use crate::input::read::{Object, Role, read_values};
use crate::model::ClusterState;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::schema::{Type, is_crd};
use crate::model::value::{Arena, Value};
use crate::pipeline::DiffContext;
use crate::pipeline::mask::{DiffSecrets, Masks, secrets_among};

impl<'a> DiffContext<'a> {
    /// Masks typed lists and single objects, and returns each as JSON.
    pub fn mask_state(
        self,
        arena: &'a Arena,
        values: &[Value<'a>],
    ) -> Result<Vec<serde_json::Value>, String> {
        let mut objects_by_value = Vec::new();
        for value in values {
            let mut objects = Vec::new();
            for document in read_values(arena, &[*value], Role::ClusterState).into_documents()? {
                objects.push(document.identify().map_err(|it| it.to_string())?);
            }
            objects_by_value.push(objects);
        }
        // A Secret's value is masked in every other object too.
        let all = objects_by_value.iter().flatten();
        let mut state = ClusterState::default();
        state.set_secrets(secrets_among(arena, all.map(|it| it.value).collect()));
        let secrets = DiffSecrets::new(self.settings, &state, &[]);

        let mut saved = Vec::new();
        for (value, objects) in values.iter().zip(&objects_by_value) {
            let masked = objects.iter().map(|it| mask(arena, self, &secrets, it));
            match value.get("items") {
                Some(_) => saved.push(value.with(arena, "items", Value::list(arena, masked))),
                None => saved.extend(masked),
            }
        }
        Ok(saved.into_iter().map(Value::to_json).collect())
    }
}

fn mask<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    secrets: &'a DiffSecrets<'a>,
    object: &Object<'a>,
) -> Value<'a> {
    let (id, real) = (object.id, object.metadata());
    // Tools keep a copy of a Secret, or a token, in its annotations.
    let annotations = real.get("annotations").filter(|_| id.kind != "Secret");
    let annotations = annotations.map(|it| it.without(arena, LAST_APPLIED));
    let metadata = real.without(arena, "managedFields").with_option(
        arena,
        "annotations",
        annotations.filter(|it| !it.is_zero()),
    );
    let ty = context.catalog.type_of(id.api_version, id.kind);
    let masks = Masks::of_object(secrets, arena, ty.unwrap_or_else(Type::any), object);
    let mut masked = masks.alone(object.value.with(arena, "metadata", metadata));
    // Without its name an object would count as absent, and a masked schema would predict wrongly.
    for path in ["metadata.name", "metadata.namespace"] {
        if let name @ Value::Str(_) = object.value.at(path) {
            masked = masked.with_path(arena, path, Some(name));
        }
    }
    if is_crd(object.value) {
        masked = masked.with(arena, "spec", object.value.field("spec"));
    }
    masked
}
