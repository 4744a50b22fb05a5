//! Fields of custom resources that hold a Kubernetes type. The server stores them as they are
//! written, but an operator that writes them back canonicalizes them, so `0.5` becomes `500m`.
//! This mirrors Argo CD's `knownTypesNormalizer`.

use super::{KnownTypeField, Matcher};
use crate::apiserver::canonical;
use crate::model::Identity;
use crate::model::schema::{Type, TypeId, builtin};
use crate::model::value::{Arena, Value};

pub struct KnownType {
    group: Matcher,
    pub kind: Matcher,
    path: Vec<String>,
    type_id: TypeId,
}

impl KnownType {
    pub fn new(field: &KnownTypeField) -> Result<Self, String> {
        let type_id = match field.type_name.as_str() {
            "core/Quantity" => Some(builtin::QUANTITY),
            "meta/v1/Duration" => Some(builtin::DURATION),
            name => Type::named(&name.replace('/', ".")),
        };
        let type_id = type_id.ok_or_else(|| {
            format!(
                "{} is not a known type, such as core/v1/PodSpec",
                field.type_name
            )
        })?;
        let path = field
            .field
            .split('.')
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect();
        Ok(Self {
            group: Matcher::checked_glob(&field.group)?,
            kind: Matcher::checked_glob(&field.kind)?,
            path,
            type_id,
        })
    }

    pub fn canonicalize<'a>(
        &self,
        arena: &'a Arena,
        id: &Identity<'_>,
        object: Value<'a>,
    ) -> Value<'a> {
        if self.kind.matches(id.kind) && self.group.matches(id.group()) {
            self.within(arena, &self.path, object)
        } else {
            object
        }
    }

    fn within<'a>(&self, arena: &'a Arena, path: &[String], value: Value<'a>) -> Value<'a> {
        match (value, path.split_first()) {
            (Value::List(_), _) => {
                value.map_items(arena, |_, item| Some(self.within(arena, path, item)))
            }
            (Value::Null, _) => value,
            (_, None) => canonical(arena, Type::builtin(self.type_id), value),
            (_, Some((name, rest))) => value.map_entries(arena, |key, child| {
                Some(if key == name {
                    self.within(arena, rest, child)
                } else {
                    child
                })
            }),
        }
    }
}
