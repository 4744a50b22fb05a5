//! Changes and notes that many resources have. Each is shown once, under their names.

use foldhash::{HashMap, HashSet};

use super::entry::Entry;
use super::line::{Line, Tone};
use super::paragraphs::{Paragraph, Sharing};
use super::phrases::{self, NAMES_WIDTH};
use super::sections::Section;

/// A change is shared once this many resources have it. A note is never repeated.
pub(super) const SHARED_FROM: usize = 3;

/// For the lines of each shared paragraph, the positions of the entries that have it.
pub(super) struct Shared<'p>(HashMap<&'p [Line], Vec<usize>>);

impl<'p> Shared<'p> {
    pub fn among(by_entry: &'p [Vec<Paragraph>]) -> Self {
        let mut shared: HashMap<_, Vec<usize>> = HashMap::default();
        for (position, paragraphs) in by_entry.iter().enumerate() {
            for paragraph in paragraphs.iter().filter(|it| it.sharing.is_some()) {
                let sharers = shared.entry(paragraph.lines.as_slice()).or_default();
                if sharers.last() != Some(&position) {
                    sharers.push(position);
                }
            }
        }
        Self(shared)
    }

    pub fn contains(&self, paragraph: &Paragraph) -> bool {
        !self.sharers(paragraph).is_empty()
    }

    fn sharers(&self, paragraph: &Paragraph) -> &[usize] {
        match (self.0.get(paragraph.lines.as_slice()), paragraph.sharing) {
            (Some(sharers), Some(Sharing::Change)) if sharers.len() >= SHARED_FROM => sharers,
            (Some(sharers), Some(Sharing::Note)) if sharers.len() > 1 => sharers,
            _ => &[],
        }
    }

    /// The sections of the paragraphs that no earlier entry has. A set of resources has one section
    /// for the changes that they share, and one for the notes.
    pub fn sections_starting_at(
        &self,
        position: usize,
        paragraphs: &[Paragraph],
        entries: &[Entry<'_>],
    ) -> Vec<Section> {
        let mut sections: Vec<Section> = Vec::new();
        let mut known_sets: HashMap<String, usize> = HashMap::default();
        let mut shown = HashSet::default();
        for paragraph in paragraphs {
            let sharers = self.sharers(paragraph);
            let Some(sharing) = paragraph.sharing else {
                continue;
            };
            if sharers.first() != Some(&position) || !shown.insert(&paragraph.lines) {
                continue;
            }
            let set = format!("{} {sharers:?}", sharing as u8);
            let index = *known_sets.entry(set).or_insert(sections.len());
            if index == sections.len() {
                sections.push(start_section(sharing, sharers, entries));
            }
            if let Some(section) = sections.get_mut(index) {
                section.lines.extend_from_slice(&paragraph.lines);
            }
        }
        sections
    }
}

/// A section that so far holds only the names of its resources.
fn start_section(sharing: Sharing, sharers: &[usize], entries: &[Entry<'_>]) -> Section {
    let number = sharers.len();
    let title = match sharing {
        Sharing::Change => Line::new(
            Tone::Changed,
            &format!("modified {number} resources in the same way"),
        ),
        Sharing::Note => Line::new(Tone::Quiet, &format!("notes on {number} resources")),
    };
    let mut rows: Vec<String> = Vec::new();
    for entry in sharers.iter().filter_map(|&position| entries.get(position)) {
        let name = phrases::name(entry.resource);
        match rows.last_mut() {
            Some(row) if row.len() + name.len() < NAMES_WIDTH => row.extend([", ", &name]),
            _ => rows.push(format!("in {name}")),
        }
    }
    let lines = rows.iter().map(|row| Line::new(Tone::Quiet, row));
    Section {
        is_shared: true,
        ..Section::new(title, lines.collect())
    }
}
