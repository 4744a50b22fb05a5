//! Finds the objects that a label selector matches, without trying every object.

use foldhash::HashMap;

use super::label_selector::selects;
use super::value::{Entry, Value};

/// Objects are known by their positions in the list that the index was made from.
pub struct LabelIndex<'a> {
    labels: Vec<Option<Value<'a>>>,
    all: Vec<usize>,
    /// The objects that have a label, with one value or with `None` for any.
    by_label: HashMap<(&'a str, Option<&'a str>), Vec<usize>>,
}

impl<'a> LabelIndex<'a> {
    /// `labels` has each object's map of labels, or `None` for an object that does not exist.
    pub fn new(labels: Vec<Option<Value<'a>>>) -> Self {
        let (mut all, mut by_label) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        for (position, labels) in labels.iter().enumerate() {
            let Some(labels) = labels else {
                continue;
            };
            all.push(position);
            for &(key, value) in labels.entries() {
                for value in [None, Some(value.text())] {
                    by_label.entry((key, value)).or_default().push(position);
                }
            }
        }
        Self {
            labels,
            all,
            by_label,
        }
    }

    pub fn has_key(&self, key: &'a str) -> bool {
        !self.with(key, None).is_empty()
    }

    /// The objects that have the rarest of these labels, and so may have them all.
    pub fn candidates(&self, wanted: &[Entry<'a>]) -> &[usize] {
        let lists = wanted
            .iter()
            .map(|(key, value)| self.with(key, Some(value.text())));
        lists.min_by_key(|list| list.len()).unwrap_or(&self.all)
    }

    /// The objects that a `metav1.LabelSelector` matches.
    pub fn selected_by(&self, selector: Value<'a>) -> Vec<usize> {
        let mut shortest = vec![self.candidates(selector.field("matchLabels").entries())];
        let total = |lists: &[&[usize]]| lists.iter().map(|it| it.len()).sum::<usize>();
        for requirement in selector.field("matchExpressions").items() {
            let key = requirement.field("key").text();
            let values = requirement.field("values").items().iter();
            let lists = match requirement.field("operator").text() {
                "In" => values.map(|it| self.with(key, Some(it.text()))).collect(),
                "Exists" => vec![self.with(key, None)],
                _ => continue,
            };
            if total(&lists) < total(&shortest) {
                shortest = lists;
            }
        }
        let mut found = shortest.concat();
        found.sort_unstable();
        found.dedup();
        found.retain(|&position| {
            let labels = self.labels.get(position).copied().flatten();
            labels.is_some_and(|labels| selects(selector, labels))
        });
        found
    }

    fn with(&self, key: &'a str, value: Option<&'a str>) -> &[usize] {
        self.by_label.get(&(key, value)).map_or(&[], Vec::as_slice)
    }
}
