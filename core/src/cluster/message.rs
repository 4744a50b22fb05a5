//! Requests and replies as plain data.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::model::Identity;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':');

words! {
    /// What a request is for.
    Purpose {
        /// Finding a kind's URL, or whether a namespace exists.
        Discovery = "discovery",
        /// Fetching a kind's CRD or OpenAPI document.
        Schema = "schema",
        Live = "live",
        DryRun = "dry-run",
        /// Asking for the server's Kubernetes version.
        Version = "version",
        /// Reading a Helm release's Secrets.
        Release = "release",
        /// Finding the objects that a deployer keeps track of.
        Inventory = "inventory",
        /// Reading the cluster state. The diff does without what cannot be read.
        State = "state",
    }
}

/// The object that a request is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Target {
    pub api_version: String,
    pub kind: String,
    /// `None` for a cluster-scoped object.
    pub namespace: Option<String>,
    pub name: String,
}

impl Target {
    pub(super) fn of(id: &Identity<'_>, namespaced: bool) -> Self {
        let namespace = namespaced.then(|| id.namespace.into());
        Self {
            api_version: id.api_version.into(),
            kind: id.kind.into(),
            namespace,
            name: id.name.into(),
        }
    }
}

/// One HTTP request to the API server. Send it with `Accept: application/json`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    pub purpose: Purpose,
    #[serde(rename = "for", default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    pub method: String,
    /// Encoded, from the server's root.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// The path with the encoded query.
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// Not masked: for a Secret it holds the real values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

/// The body is left out, since it may be a Secret.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("purpose", &self.purpose)
            .field("target", &self.target)
            .field("method", &self.method)
            .field("url", &self.url)
            .finish_non_exhaustive()
    }
}

impl Request {
    /// This is `None` if a segment would lead out of its place in the path.
    pub(super) fn get(purpose: Purpose, segments: &[&str]) -> Option<Self> {
        let mut path = String::new();
        for segment in segments {
            if ["", ".", ".."].contains(segment) {
                return None;
            }
            path.push('/');
            path.extend(utf8_percent_encode(segment, ESCAPED));
        }
        Some(Self {
            purpose,
            target: None,
            method: "GET".into(),
            url: path.clone(),
            path,
            query: BTreeMap::new(),
            content_type: None,
            body: None,
        })
    }

    pub(super) fn with_query(mut self, query: &[(&str, &str)]) -> Self {
        for &(name, value) in query {
            let joint = if self.query.is_empty() { '?' } else { '&' };
            self.url += &format!("{joint}{name}={}", utf8_percent_encode(value, ESCAPED));
            self.query.insert(name.into(), value.into());
        }
        self
    }
}

/// The server's answer to a request, as it came. In JSON it is the request with `status`,
/// `body` and `warnings` set.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    pub method: String,
    pub path: String,
    /// Tells apart the pages of one list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Tells apart the creations that are posted to one path.
    #[serde(rename = "for", default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// The HTTP status, or 0 where there was no answer and `body` says why.
    pub status: u16,
    #[serde(default)]
    pub body: String,
    /// The values of the `Warning` headers.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// The body and the warnings are left out, since either may hold a Secret's values.
impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply")
            .field("target", &self.target)
            .field("method", &self.method)
            .field("url", self.url.as_ref().unwrap_or(&self.path))
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}

impl Reply {
    pub fn new(
        request: &Request,
        status: u16,
        body: impl Into<String>,
        warnings: Vec<String>,
    ) -> Self {
        let Request {
            method,
            path,
            target,
            ..
        } = request;
        Self {
            method: method.clone(),
            path: path.clone(),
            url: Some(request.url.clone()),
            target: target.clone(),
            status,
            body: body.into(),
            warnings,
        }
    }

    pub(super) fn succeeded(&self) -> bool {
        (200..300).contains(&self.status)
    }
}
