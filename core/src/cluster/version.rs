//! Asking the server which Kubernetes version it runs.

use super::{Exchange, Purpose, Request};
use crate::apiserver::KubernetesVersion;
use crate::options::Settings;

/// The version that the server names. This is `None` where the options name one, and where the
/// server has not answered or gives no version.
pub fn server_version(
    exchange: &mut Exchange<'_>,
    settings: &Settings,
) -> Option<KubernetesVersion> {
    let options = &settings.options;
    if options.kubernetes_version.is_some() {
        return None;
    }
    let reply = exchange.ask(Request::get(Purpose::Version, &["version"])?)?;
    let version = reply.body_or_error().ok()?;
    // A server that emulates an older version behaves as that one does.
    let emulated = version.field("emulationMinor").text();
    let name = match emulated.trim_end_matches('+') {
        "" => version.field("gitVersion").text().to_owned(),
        minor => format!("{}.{minor}", version.field("emulationMajor").text()),
    };
    KubernetesVersion::new(Some(&name), &options.feature_gates).ok()
}
