//! Prints the fields and words of the types that cross to JavaScript, for `tests/js/unit/types.test.mjs`.

use kubedelta::*;
use serde_aux::serde_introspection::serde_introspect as names;

fn main() {
    let shapes = serde_json::json!({
        "fields": {
            "Change": names::<Change>(),
            "ClusterRequest": names::<Request>(),
            "Conflict": names::<Conflict>(),
            "Diagnostic": names::<Diagnostic>(),
            "KnownTypeField": names::<KnownTypeField>(),
            "Options": names::<Options>(),
            "Position": names::<Position>(),
            "Range": names::<Range>(),
            "RenderOptions": names::<render::Options>(),
            "Reply": names::<Reply>(),
            "Report": names::<Report>(),
            "Resource": names::<Resource>(),
            "Rule": names::<Rule>(),
            "Target": names::<Target>(),
        },
        "words": {
            "Apply": Apply::ALL,
            "ApplyMode": ApplyMode::ALL,
            "Cause": Cause::ALL,
            "Code": Code::ALL,
            "Format": render::Format::ALL,
            "Method": Method::ALL,
            "Op": Op::ALL,
            "Purpose": Purpose::ALL,
            "Severity": Severity::ALL,
            "Status": Status::ALL,
        },
    });
    println!("{shapes}");
}
