//! Listing the objects of a kind page by page, and finding the kinds that can be listed.

use super::discovery::{Endpoint, api_root};
use super::{ClusterReader, ParsedReply, Purpose, Request};
use crate::input::cache::Stamp;
use crate::model::value::Value;

/// Why a GET, or a whole list, gave no result.
pub enum FetchError {
    Unanswered,
    Failed { status: u16, why: String },
}

pub struct ListItem<'a> {
    pub object: Value<'a>,
    /// The stamp of its page's reply, numbered with its position on the page.
    pub stamp: Option<Stamp>,
}

pub struct ListPage<'a> {
    pub reply: ParsedReply<'a>,
    pub items: Vec<ListItem<'a>>,
}

impl ListPage<'_> {
    /// Whether this is the very list that was asked for. A reply without its URL may answer a
    /// request that had a selector.
    pub fn proves_absence(&self, endpoint: &Endpoint<'_>) -> bool {
        let kind = self.reply.body.field("kind").text();
        let has_url = self
            .reply
            .raw
            .url
            .as_ref()
            .is_some_and(|url| url.contains('?'));
        kind.strip_suffix("List") == Some(endpoint.kind) && has_url
    }
}

/// Helm's release Secrets are large, and nothing refers to them.
pub const WITHOUT_RELEASE_SECRETS: &str = "type!=helm.sh/release.v1";

pub fn is_secret(endpoint: &Endpoint<'_>) -> bool {
    (endpoint.api_version, endpoint.kind) == ("v1", "Secret")
}

fn unusable(why: &str) -> FetchError {
    let why = why.into();
    FetchError::Failed { status: 0, why }
}

pub struct ListQuery<'t> {
    pub purpose: Purpose,
    /// This is not used for a cluster-scoped kind.
    pub namespace: &'t str,
    pub label_selector: Option<&'t str>,
    pub page_size: &'t str,
}

impl<'a> ClusterReader<'a> {
    /// Every item of a list, or none. The server leaves out their `apiVersion` and `kind`.
    pub(super) fn list(
        &mut self,
        endpoint: &Endpoint<'a>,
        query: &ListQuery<'_>,
    ) -> Result<Vec<ListItem<'a>>, FetchError> {
        self.list_where(endpoint, query, None)
    }

    pub(super) fn list_where(
        &mut self,
        endpoint: &Endpoint<'a>,
        query: &ListQuery<'_>,
        field_selector: Option<&str>,
    ) -> Result<Vec<ListItem<'a>>, FetchError> {
        let (mut items, mut tokens) = (Vec::new(), Vec::new());
        loop {
            let mut page = self.page(endpoint, query, field_selector, &mut tokens)?;
            if query.purpose == Purpose::State && !page.proves_absence(endpoint) {
                return Err(unusable("the reply may be another list"));
            }
            items.append(&mut page.items);
            if page.reply.body.at("metadata.continue").text().is_empty() {
                return Ok(items);
            }
        }
    }

    /// The page after those whose continuation `tokens` are given. Its own token is added.
    pub(super) fn page(
        &mut self,
        endpoint: &Endpoint<'a>,
        query: &ListQuery<'_>,
        field_selector: Option<&str>,
        tokens: &mut Vec<&'a str>,
    ) -> Result<ListPage<'a>, FetchError> {
        let mut parameters = vec![("limit", query.page_size)];
        parameters.extend(query.label_selector.map(|it| ("labelSelector", it)));
        parameters.extend(field_selector.map(|it| ("fieldSelector", it)));
        parameters.extend(tokens.last().map(|token| ("continue", *token)));
        let request = Request::get(query.purpose, &endpoint.collection(query.namespace));
        let reply = self.fetch(request.map(|request| request.with_query(&parameters)))?;
        let listed =
            (reply.body.get("items")).ok_or_else(|| unusable("the reply is not a list"))?;
        // This is what a host gets whose replies do not say which page they are.
        let token = reply.body.at("metadata.continue").text();
        if tokens.contains(&token) {
            return Err(unusable("the same page came twice"));
        }
        tokens.push(token);

        let (arena, mut items) = (self.exchange.arena, Vec::new());
        for (position, item) in listed.items().iter().enumerate() {
            let item = item.with(arena, "apiVersion", endpoint.api_version.into());
            items.push(ListItem {
                object: item.with(arena, "kind", endpoint.kind.into()),
                stamp: reply.stamp.map(|stamp| stamp.numbered(position + 1)),
            });
        }
        Ok(ListPage { reply, items })
    }

    /// The kinds that can be listed and deleted, each in the version that the server prefers. The
    /// API versions that could not be asked are added to `failed`.
    pub(super) fn deletable_kinds(
        &mut self,
        failed: &mut Vec<String>,
    ) -> Result<Vec<Endpoint<'a>>, FetchError> {
        let groups = self.fetch(Request::get(Purpose::Discovery, &["apis"]))?;
        let mut api_versions = vec![("", "v1")];
        for group in groups.body.field("groups").items() {
            // A kind may be served only in a version that is not its group's preferred one.
            let versions = group.field("versions").items().iter().copied();
            for version in [group.field("preferredVersion")]
                .into_iter()
                .chain(versions)
            {
                let entry = (
                    group.field("name").text(),
                    version.field("groupVersion").text(),
                );
                if !entry.1.is_empty() && !api_versions.contains(&entry) {
                    api_versions.push(entry);
                }
            }
        }

        let mut seen = foldhash::HashSet::default();
        let mut endpoints = Vec::new();
        for (group, api_version) in api_versions {
            let list = match self.fetch(Request::get(Purpose::Discovery, &api_root(api_version))) {
                Ok(reply) => reply.body,
                Err(FetchError::Unanswered) => continue,
                Err(FetchError::Failed { .. }) => {
                    failed.push(api_version.to_owned());
                    continue;
                }
            };
            for resource in list.field("resources").items() {
                let verbs = resource.field("verbs").items();
                if ["list", "delete"]
                    .iter()
                    .all(|verb| verbs.contains(&Value::Str(verb)))
                    && let Some(endpoint) = Endpoint::of(api_version, *resource)
                    && seen.insert((group, endpoint.kind))
                {
                    endpoints.push(endpoint);
                }
            }
        }
        if !self.exchange.is_settled() {
            return Err(FetchError::Unanswered);
        }
        Ok(endpoints)
    }

    /// The reply to a GET, if that succeeded. There is no request for a name that cannot be in a URL.
    pub(super) fn fetch(
        &mut self,
        request: Option<Request>,
    ) -> Result<ParsedReply<'a>, FetchError> {
        let Some(request) = request else {
            let why = "a name cannot be part of a URL".into();
            return Err(FetchError::Failed { status: 0, why });
        };
        let reply = self.exchange.ask(request).ok_or(FetchError::Unanswered)?;
        let status = reply.raw.status;
        match reply.body_or_error() {
            Ok(_) => Ok(reply),
            Err(why) => Err(FetchError::Failed { status, why }),
        }
    }
}
