//! `MutatingAdmissionWebhook` and `ValidatingAdmissionWebhook`. No webhook is called, so all that
//! can be told is whether the server would call one. See `ShouldCallHook`.

use super::plugin::Plugin;
use super::policy::{Activation, Attributes, Fault, Phase, ignores_failures, versions};
use crate::model::ADMISSION_GROUP;
use crate::model::value::Value;

/// `object` is null for a deletion.
pub fn note_matches<'a>(plugin: &mut Plugin<'_, 'a>, phase: Phase, object: Value<'a>) {
    // See `IsExemptAdmissionConfigurationResource`.
    if plugin.request.id.group() == ADMISSION_GROUP {
        return;
    }
    let kind = match phase {
        Phase::Mutating => "MutatingWebhookConfiguration",
        Phase::Validating => "ValidatingWebhookConfiguration",
    };
    let configurations = plugin.server.state.list(ADMISSION_GROUP, kind, "");
    if !configurations.is_whole {
        plugin.review.ends_unknown("the webhooks");
    }
    if configurations.objects.is_empty() {
        return;
    }
    let attributes = Attributes::new(plugin, phase, object, configurations.objects.len());
    for known in configurations.objects {
        for configuration in versions(plugin, known).filter_map(|it| it.object()) {
            let webhooks = configuration.field("webhooks").items().iter();
            for webhook in webhooks.filter(|it| may_be_called(&attributes, **it)) {
                let (name, owner) = (webhook.field("name").text(), known.key.name);
                let name = format!("{name} of {owner}");
                if phase == Phase::Mutating && !object.is_null() {
                    plugin.may_be_mutated_by("webhook", &name);
                } else {
                    plugin.cannot_decide("webhook", &name);
                }
            }
        }
    }
}

fn may_be_called<'a>(attributes: &Attributes<'a>, webhook: Value<'a>) -> bool {
    let Some(found) = attributes.match_resources(webhook, webhook.field("rules")) else {
        return false;
    };
    if webhook.field("matchConditions").items().is_empty() {
        return true;
    }
    match Activation::new(attributes, found, webhook, attributes.object(), Value::Null)
        .matches_conditions()
    {
        Ok(holds) => holds,
        Err(Fault::Error(_)) => !ignores_failures(webhook),
        Err(Fault::Unknown) => true,
    }
}
