//! Dropping the fields of features that are off, as each strategy's `dropDisabledFields` does.

use super::gated_fields::{GatedField, Removal};
use crate::apiserver::decode::type_of_field;
use crate::apiserver::{ApiServer, Gate};
use crate::model::schema::builtin::CORE_V1_POD_SPEC;
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Editor, Value};

/// A field that the server drops, and the feature gate that would keep it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DroppedField {
    pub gate: &'static str,
    /// A dotted path, which stands for every item of the lists on its way.
    pub path: String,
}

pub fn drop_disabled_fields<'a>(
    server: &ApiServer<'a>,
    object: &mut Editor<'a>,
) -> Vec<DroppedField> {
    if server.ty.is(flag::CUSTOM) {
        return Vec::new();
    }
    let mut dropper = Dropper {
        server,
        path: Vec::new(),
        in_use: Vec::new(),
        dropped: Vec::new(),
    };
    let live = server.live.unwrap_or(Value::Null);
    if let Some(rest) = dropper.visit(server.ty, object.value, live) {
        object.value = rest;
    }
    dropper.dropped
}

struct Dropper<'s, 'a> {
    server: &'s ApiServer<'a>,
    /// The names of the fields on the way to the value in hand.
    path: Vec<&'a str>,
    /// For each gate that has come up, whether the live object uses its feature.
    in_use: Vec<(Gate, bool)>,
    dropped: Vec<DroppedField>,
}

impl<'a> Dropper<'_, 'a> {
    /// What is left of a value, or `None` if it goes whole. `live` is what the live object has in
    /// the same place, and serves only to skip what the write leaves alone.
    fn visit(&mut self, ty: Type<'a>, value: Value<'a>, live: Value<'a>) -> Option<Value<'a>> {
        if value.same(live) || ty.shape() == Shape::Any {
            return Some(value);
        }
        match value {
            Value::Map(_) => self.visit_map(ty, value, live),
            Value::List(items) => {
                let rest = value.map_items(self.server.arena, |at, item| {
                    let live = live.items().get(at).copied().unwrap_or(Value::Null);
                    self.visit(ty.item(), item, live)
                });
                let is_emptied = rest.is_zero() && !items.is_empty();
                if is_emptied { None } else { Some(rest) }
            }
            _ => Some(value),
        }
    }

    fn visit_map(&mut self, ty: Type<'a>, map: Value<'a>, live: Value<'a>) -> Option<Value<'a>> {
        let arena = self.server.arena;
        let mut rest = map.map_entries(arena, |key, child| {
            if !child.is_map() && !child.is_list() {
                return Some(child);
            }
            let live = live.field(key);
            if child.same(live) {
                return Some(child);
            }
            self.path.push(key);
            let child = self.visit(type_of_field(ty, key, child), child, live);
            self.path.pop();
            child
        });
        for field in self.disabled_fields_of(ty) {
            if !self.is_set(field, rest, self.path.last().copied()) || self.is_in_use(field.gate) {
                continue;
            }
            self.note(field);
            rest = match (field.removal, field.spared) {
                (Removal::Owner, _) => return None,
                (Removal::Reset, Some(spared)) => rest.with(arena, field.name, spared.into()),
                _ => rest.without(arena, field.name),
            };
            if field.removal == Removal::FieldAndEmptyOwner && rest.is_zero() {
                return None;
            }
        }
        if ty.origin() == CORE_V1_POD_SPEC && !rest.field("volumes").same(map.field("volumes")) {
            let mut spec = Editor::new(arena, rest);
            drop_mounts_of_lost_volumes(&mut spec, map);
            rest = spec.value;
        }
        Some(rest)
    }

    fn disabled_fields_of(&self, ty: Type<'a>) -> &'a [GatedField] {
        let owner = ty.origin();
        let all = &self.server.kube_version.disabled_fields;
        let (_, from_owner) = all.split_at(all.partition_point(|field| field.owner < owner));
        let count = from_owner
            .iter()
            .take_while(|field| field.owner == owner)
            .count();
        from_owner.split_at(count).0
    }

    /// An object that got a feature while its gate was on keeps it, and may use more of it.
    fn is_in_use(&mut self, gate: Gate) -> bool {
        if let Some(&(_, in_use)) = self.in_use.iter().find(|(known, _)| *known == gate) {
            return in_use;
        }
        let in_use = match self.server.live {
            None => false,
            // Any reference counts, with a namespace or without. See `dataSourceRefInUse`.
            Some(live) if gate == Gate::CrossNamespaceVolumeDataSource => {
                !live.at("spec.dataSourceRef").is_null()
            }
            Some(live) => self.uses(gate, self.server.ty, live, None),
        };
        self.in_use.push((gate, in_use));
        in_use
    }

    /// Whether a value, which is under the field `under`, has any field of a gate.
    fn uses(&self, gate: Gate, ty: Type<'a>, value: Value<'a>, under: Option<&str>) -> bool {
        if ty.shape() == Shape::Any {
            return false;
        }
        if let Value::List(items) = value {
            return items
                .iter()
                .any(|item| self.uses(gate, ty.item(), *item, under));
        }
        for field in self.disabled_fields_of(ty) {
            if field.gate == gate && self.is_set(field, value, under) {
                return true;
            }
        }
        value
            .entries()
            .iter()
            .any(|&(key, child)| self.uses(gate, type_of_field(ty, key, child), child, Some(key)))
    }

    /// Whether a struct, which is under the field `under`, has a field that this kind's strategy
    /// counts as the feature's.
    fn is_set(&self, field: &GatedField, owner: Value<'_>, under: Option<&str>) -> bool {
        let has_it = match owner.field(field.name) {
            Value::Null => false,
            Value::Str(text) => field.spared != Some(text),
            _ => true,
        };
        has_it
            && (field.under.is_none() || field.under == under)
            && field.is_dropped_from(self.server.ty.origin())
    }

    fn note(&mut self, field: &GatedField) {
        let mut path = self.path.join(".");
        path.push('.');
        path.push_str(field.name);
        let dropped = DroppedField {
            gate: field.gate.name(),
            path,
        };
        if !self.dropped.contains(&dropped) {
            self.dropped.push(dropped);
        }
    }
}

/// When a volume is dropped from a pod spec, its mounts go too. See `dropImageVolumes`.
fn drop_mounts_of_lost_volumes<'a>(spec: &mut Editor<'a>, before: Value<'a>) {
    let (arena, after) = (spec.arena, spec.value);
    let has_volume = |spec: Value<'a>, name: Value<'a>| {
        spec.field("volumes")
            .items()
            .iter()
            .any(|volume| volume.field("name") == name)
    };
    spec.each_container(|container| {
        let mounts = container.at("volumeMounts").map_items(arena, |_, mount| {
            let name = mount.field("name");
            let is_lost = has_volume(before, name) && !has_volume(after, name);
            if is_lost { None } else { Some(mount) }
        });
        container.set_unless_empty("volumeMounts", mounts);
    });
}
