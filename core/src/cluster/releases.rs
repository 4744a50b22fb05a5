//! Reading the release Secrets of the Helm release that is named, or of the releases that the live
//! objects name. Helm's `configmap` driver stores them as ConfigMaps.

use super::discovery::Endpoint;
use super::listing::{FetchError, ListItem, ListQuery};
use super::{ClusterReader, Purpose};
use crate::deployer::{DeployerConfig, Owner, helm};
use crate::model::value::Value;
use crate::report::{Code, Diagnostic, Severity};

const SECRETS: Endpoint<'static> = Endpoint {
    api_version: "v1",
    kind: "Secret",
    plural: "secrets",
    namespaced: true,
};

const CONFIG_MAPS: Endpoint<'static> = Endpoint {
    kind: "ConfigMap",
    plural: "configmaps",
    ..SECRETS
};

impl<'a> ClusterReader<'a> {
    pub(super) fn read_release_secrets(
        &mut self,
        config: &'a DeployerConfig,
        deployed: &[Value<'a>],
    ) -> Vec<ListItem<'a>> {
        let in_live = helm::releases_named_by(config, deployed);
        let mut secrets = Vec::new();
        for release in helm::releases_to_read(config, self.namespace, deployed) {
            let Owner::Release { name, namespace } = release else {
                continue;
            };
            let selector = helm::release_secret_selector(name);
            let query = ListQuery {
                purpose: Purpose::Release,
                namespace: helm::storage_namespace(config, namespace),
                label_selector: Some(&selector),
                // Each release Secret may take a megabyte.
                page_size: "20",
            };
            let has_objects = in_live.contains(&release);
            let mut listed = self.list(&SECRETS, &query);
            if has_objects && listed.as_ref().is_ok_and(Vec::is_empty) {
                listed = self.list(&CONFIG_MAPS, &query);
            }
            match listed {
                Ok(own) if own.is_empty() => self.application.release_is_new = !has_objects,
                Ok(own) => secrets.extend(own),
                Err(FetchError::Unanswered) => {}
                // A host that does not know this request answers so, and nobody asked for it.
                Err(FetchError::Failed { status: 404, .. }) if config.release.is_none() => {}
                Err(FetchError::Failed { why, .. }) => {
                    let warning = Diagnostic::new(
                        Code::RequestFailed,
                        format!("the release Secrets of {release} could not be read: {why}"),
                        "What Helm removes is estimated without them. Use an account that may \
                         list Secrets, or give the last revision's manifests as `previous`.",
                    );
                    let warning = warning.with_severity(Severity::Warning);
                    self.snapshot.diagnostics.push(warning);
                }
            }
        }
        secrets
    }
}
