//! A server-side apply converts the object to each API version that managedFields name. Without a
//! conversion webhook that only changes `apiVersion`, so a field that the other version lacks makes
//! the apply fail. See `versionConverter.Convert`.

use super::schema;
use crate::apiserver::{ApiServer, Operation, Request, Response};
use crate::model::Finding;
use crate::model::schema::flag;
use crate::report::{Code, Diagnostic};

pub fn check<'a>(response: &Response<'a>) -> Option<Finding<'a>> {
    let (server, request) = (&response.server, &response.request);
    let live = server.live?;
    if !matches!(request.operation, Operation::Apply) || !server.ty.is(flag::NO_CONVERSION) {
        return None;
    }
    let mut tried = vec![request.id.api_version];
    for manager in server.managers {
        let version = manager.api_version;
        if tried.contains(&version) {
            continue;
        }
        tried.push(version);
        let Some(ty) = server.catalog.type_of(version, request.id.kind) else {
            continue;
        };
        let with_status = live.with_option(server.arena, "status", server.stored.get("status"));
        for object in [with_status, response.merged.object] {
            let request = Request {
                manifest: object,
                ..*request
            };
            let own = schema::manifest(server, &request);
            let found = schema::manifest(&ApiServer { ty, ..*server }, &request);
            let mut faults = found.into_iter().filter(|it| {
                matches!(it.diagnostic.code, Code::UnknownField | Code::InvalidType)
                    && it.diagnostic.is_error()
                    && own.iter().all(|own| own.path != it.path)
            });
            if let Some(fault) = faults.next() {
                let predicate = format!(
                    "does not fit the schema of {version}, in which managedFields record {}, so \
                     the server will refuse the apply",
                    manager.name
                );
                let help = "Change the apiVersion of that entry in metadata.managedFields with \
                    kubectl patch, or remove the entry.";
                return Some(Finding {
                    diagnostic: Diagnostic::new(Code::DeployRefused, predicate, help),
                    ..fault
                });
            }
        }
    }
    None
}
