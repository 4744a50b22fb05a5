//! Reading many objects of one kind in a namespace as a list, in place of a request for each.
//!
//! A list is read only while it is mostly made of objects that are wanted. Whatever it leaves open,
//! as when it is forbidden, is then read singly.

use foldhash::{HashMap, HashSet};

use super::discovery::Endpoint;
use super::listing::{FetchError, ListPage, ListQuery, WITHOUT_RELEASE_SECRETS, is_secret};
use super::objects::ObjectLookup;
use super::{ClusterReader, ParsedReply, Purpose};
use crate::model::Identity;

/// Fewer objects than this are read singly.
const MIN_WANTED: usize = 12;

/// A list may bring in this many objects for each one that is wanted.
const MAX_LISTED_PER_WANTED: usize = 3;

const MAX_PAGE_SIZE: usize = 500;

/// A kind's `apiVersion` and name, and a namespace, which is empty for the cluster scope.
type CollectionKey<'a> = [&'a str; 3];

#[derive(Default)]
pub struct Collections<'a>(HashMap<CollectionKey<'a>, Collection<'a>>);

#[derive(Default)]
pub struct Collection<'a> {
    /// Each object as if it had been read by itself, in the order of the list.
    pub objects: Vec<ParsedReply<'a>>,
    positions: HashMap<&'a str, usize>,
    progress: Progress,
}

#[derive(Default, PartialEq, Eq)]
enum Progress {
    AwaitsAPage,
    Whole,
    #[default]
    Abandoned,
}

fn key_of<'a>(endpoint: &Endpoint<'a>, namespace: &'a str) -> CollectionKey<'a> {
    let namespace = if endpoint.namespaced { namespace } else { "" };
    [endpoint.api_version, endpoint.kind, namespace]
}

impl<'a> Collections<'a> {
    /// What a list says of an object, or `None` if it must be read singly.
    pub fn look_up(&self, endpoint: &Endpoint<'a>, id: &Identity<'a>) -> Option<ObjectLookup<'a>> {
        let collection = self.0.get(&key_of(endpoint, id.namespace))?;
        if let Some(&position) = collection.positions.get(id.name) {
            return Some(ObjectLookup::Found(*collection.objects.get(position)?));
        }
        match collection.progress {
            Progress::AwaitsAPage => Some(ObjectLookup::unanswered()),
            // A list of Secrets leaves out those of Helm's type.
            Progress::Whole if !is_secret(endpoint) => Some(ObjectLookup::Absent),
            Progress::Whole | Progress::Abandoned => None,
        }
    }

    pub fn whole(&self, endpoint: &Endpoint<'a>, namespace: &'a str) -> Option<&Collection<'a>> {
        let collection = self.0.get(&key_of(endpoint, namespace));
        collection.filter(|it| it.progress == Progress::Whole)
    }
}

impl<'a> ClusterReader<'a> {
    /// Lists each kind in each namespace where many of these objects are.
    pub(super) fn list_where_many(&mut self, wanted: &[Identity<'a>], purpose: Purpose) {
        if wanted.len() < MIN_WANTED {
            return;
        }
        let mut groups = indexmap::IndexMap::<_, (Endpoint<'a>, HashSet<&str>)>::new();
        for id in wanted {
            if let Ok(endpoint) = self.discovery.endpoint(&mut self.exchange, id) {
                let group = groups.entry(key_of(&endpoint, id.namespace));
                group
                    .or_insert((endpoint, HashSet::default()))
                    .1
                    .insert(id.name);
            }
        }
        for (key @ [_, _, namespace], (endpoint, names)) in groups {
            if names.len() >= MIN_WANTED && !self.collections.0.contains_key(&key) {
                let collection = self.read_collection(&endpoint, namespace, &names, purpose);
                self.collections.0.insert(key, collection);
            }
        }
    }

    fn read_collection(
        &mut self,
        endpoint: &Endpoint<'a>,
        namespace: &str,
        names: &HashSet<&str>,
        purpose: Purpose,
    ) -> Collection<'a> {
        let most_listed = MAX_LISTED_PER_WANTED * names.len();
        let query = ListQuery {
            purpose,
            namespace,
            label_selector: None,
            page_size: &most_listed.min(MAX_PAGE_SIZE).to_string(),
        };
        let selector = is_secret(endpoint).then_some(WITHOUT_RELEASE_SECRETS);
        let (mut collection, mut missing) = (Collection::default(), names.len());
        let mut tokens = Vec::new();
        loop {
            let ListPage { reply, items } = match self.page(endpoint, &query, selector, &mut tokens)
            {
                Ok(page) if page.proves_absence(endpoint) => page,
                Err(FetchError::Unanswered) => {
                    collection.progress = Progress::AwaitsAPage;
                    return collection;
                }
                _ => return collection,
            };
            for item in items {
                let name = item.object.at("metadata.name").text();
                missing = missing.saturating_sub(names.contains(name).into());
                collection.positions.insert(name, collection.objects.len());
                collection.objects.push(ParsedReply {
                    body: item.object,
                    ..reply
                });
            }
            if reply.body.at("metadata.continue").text().is_empty() {
                collection.progress = Progress::Whole;
                return collection;
            }
            // The server does not count what remains of a list that has a selector.
            let remaining = reply.body.at("metadata.remainingItemCount").as_int();
            let is_worth_it = match remaining.and_then(|it| usize::try_from(it).ok()) {
                Some(remaining) => remaining <= MAX_LISTED_PER_WANTED * missing,
                None => collection.objects.len() < most_listed && missing > 0,
            };
            if !is_worth_it {
                return collection;
            }
        }
    }
}
