//! Prints the fields of each public struct and the words of each public enum, as serde spells
//! them. The Python and TypeScript types are checked against this.

use kubedelta::*;
use serde_aux::serde_introspection::serde_introspect as names;

fn main() {
    let types = serde_json::json!({
        "fields": {
            "Change": names::<Change>(),
            "Conflict": names::<Conflict>(),
            "Diagnostic": names::<Diagnostic>(),
            "Effect": names::<Effect>(),
            "InnerChange": names::<InnerChange>(),
            "KnownTypeField": names::<KnownTypeField>(),
            "Match": names::<Match>(),
            "Options": names::<Options>(),
            "Position": names::<Position>(),
            "Range": names::<Range>(),
            "RenderOptions": names::<render::Options>(),
            "Reply": names::<Reply>(),
            "Report": names::<Report>(),
            "Request": names::<Request>(),
            "Resource": names::<Resource>(),
            "Rule": names::<Rule>(),
            "SourceChange": names::<SourceChange>(),
            "SourceUser": names::<SourceUser>(),
            "Target": names::<Target>(),
            "Unchecked": names::<Unchecked>(),
        },
        "words": {
            "Apply": Apply::ALL,
            "ApplyMode": ApplyMode::ALL,
            "Cause": Cause::ALL,
            "Code": Code::ALL,
            "Deployer": Deployer::ALL,
            "DeployerMode": DeployerMode::ALL,
            "EffectCode": EffectCode::ALL,
            "Format": render::Format::ALL,
            "Method": Method::ALL,
            "Op": Op::ALL,
            "Purpose": Purpose::ALL,
            "Severity": Severity::ALL,
            "SourceField": SourceField::ALL,
            "Status": Status::ALL,
            "Topic": Topic::ALL,
        },
    });
    println!("{types}");
}
