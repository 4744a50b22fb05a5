//! The live objects that have no manifest, and that the deploy deletes.

use super::Context;
use super::mask::Masks;
use super::pair::Paired;
use crate::apiserver::without_bookkeeping;
use crate::input::read::Object;
use crate::model::schema::Type;
use crate::model::value::Arena;
use crate::report::{Resource, Status};

pub fn pruned<'a>(context: Context<'a>, arena: &'a Arena, paired: &Paired<'a>) -> Vec<Resource> {
    let mut resources = Vec::new();
    let asked = context.settings.options.prune == Some(true);
    // An object may belong to a manifest that could not be read.
    if !asked || !paired.has_manifests || !paired.all_manifests_read {
        return resources;
    }
    let mut seen = paired.left_out.clone();
    for live in &paired.extraneous {
        if seen.insert(live.id.key()) && context.settings.prunes(live.value) {
            resources.push(deletion(context, arena, live));
        }
    }
    resources
}

fn deletion<'a>(context: Context<'a>, arena: &'a Arena, live: &Object<'a>) -> Resource {
    let mut resource = super::mask::blank_resource(&live.id, Status::Pruned);
    if context.settings.options.objects == Some(true) {
        let ty = context.catalog.type_of(live.id.api_version, live.id.kind);
        let masks = Masks::of_object(context, arena, ty.unwrap_or_else(Type::any), live);
        let content = without_bookkeeping(arena, live.value, live.id.namespace);
        resource.live = Some(masks.alone(content).to_json());
    }
    resource
}
