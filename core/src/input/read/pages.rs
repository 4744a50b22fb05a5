//! Finds a paginated list that lacks a page.

use foldhash::HashMap;

use super::Origin;
use crate::model::value::Value;

/// The lists whose last page has not come yet.
#[derive(Default)]
pub(super) struct ListPages<'a> {
    /// The latest page of each list, by the kind and resourceVersion that all its pages share.
    open: HashMap<(&'a str, Option<&'a str>), Page<'a>>,
    /// Pages that were followed by something other than their next page.
    broken: Vec<Page<'a>>,
    count: usize,
}

struct Page<'a> {
    list: Value<'a>,
    origin: Origin<'a>,
    number: usize,
}

impl<'a> ListPages<'a> {
    pub fn add(&mut self, list: Value<'a>, origin: &Origin<'a>) {
        let version = list.at("metadata.resourceVersion").as_str();
        let key = (list.field("kind").text(), version);
        if let Some(before) = self.open.remove(&key)
            && !follows(before.list, list)
        {
            self.broken.push(before);
        }
        if !list.at("metadata.continue").is_zero() {
            self.count += 1;
            let page = Page {
                list,
                origin: origin.clone(),
                number: self.count,
            };
            self.open.insert(key, page);
        }
    }

    /// The origin of the first page whose next page is missing.
    pub fn first_unfinished(&self) -> Option<Origin<'a>> {
        let unfinished = self.open.values().chain(&self.broken);
        let first = unfinished.min_by_key(|page| page.number)?;
        Some(first.origin.clone())
    }
}

/// Whether a list can be the page after another of the same kind and resourceVersion.
fn follows(page: Value<'_>, next: Value<'_>) -> bool {
    if next.get("metadata").is_none() {
        return false;
    }
    let remaining = |list: Value<'_>| list.at("metadata.remainingItemCount").as_int();
    let (items, next_items) = (page.field("items").items(), next.field("items").items());
    let is_last = next.at("metadata.continue").is_zero();
    if let Some(promised) = remaining(page)
        && let Some(later) = remaining(next).or(is_last.then_some(0))
        && promised != later.saturating_add(next_items.len() as i64)
    {
        return false;
    }
    let (Some(last), Some(first)) = (items.last(), next_items.first()) else {
        return true;
    };
    // The server lists objects of one kind, in the order of their keys in etcd.
    let key = |item: &Value<'_>| {
        let metadata = item.field("metadata");
        [metadata.field("namespace"), metadata.field("name")]
            .map(Value::text)
            .join("/")
    };
    last.field("kind") == first.field("kind") && key(last) < key(first)
}
