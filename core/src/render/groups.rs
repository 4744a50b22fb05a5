//! Groups equal texts, so that each is printed once with a count.

use foldhash::HashMap;

use crate::report::Resource;

/// Texts in the order in which they were first added.
#[derive(Default)]
pub(super) struct Groups<'r> {
    pub all: Vec<Group<'r>>,
    positions: HashMap<String, usize>,
}

pub(super) struct Group<'r> {
    pub text: String,
    pub times: usize,
    /// The resources that it was added for, each once.
    pub resources: Vec<&'r Resource>,
}

impl<'r> Groups<'r> {
    /// Returns whether the text is new.
    pub fn add(&mut self, text: &str, resource: &'r Resource) -> bool {
        let known = self.positions.get(text);
        let Some(group) = known.and_then(|&position| self.all.get_mut(position)) else {
            self.positions.insert(text.to_owned(), self.all.len());
            self.all.push(Group {
                text: text.to_owned(),
                times: 1,
                resources: vec![resource],
            });
            return true;
        };
        group.times += 1;
        let last = group.resources.last();
        if !last.is_some_and(|last| std::ptr::eq(*last, resource)) {
            group.resources.push(resource);
        }
        false
    }

    /// The most common text. A tie goes to the first, and the result is empty if there are no
    /// texts.
    pub fn commonest(&self) -> String {
        let commonest = self.all.iter().rev().max_by_key(|group| group.times);
        commonest.map_or(String::new(), |group| group.text.clone())
    }
}
