//! What a regular expression may cost, in the steps that the limits count.
//!
//! The engine follows all states of a pattern at once, so a search takes at worst the text's length
//! times their number. It tells neither that number nor the work that it did.

/// So many states are followed over one byte in one step.
const STATES_PER_STEP: usize = 32;
/// A pattern with more states than this does not compile.
const MAX_STATES: usize = 1 << 16;

#[derive(Debug, Clone, Copy)]
pub struct RegexCost {
    states: usize,
    groups: usize,
    /// Whether a match can be of any length.
    is_unbounded: bool,
}

impl RegexCost {
    /// Counts a state for each character or class, as often as `{n,m}` repeats it.
    pub fn of(pattern: &str) -> Self {
        let (mut states, mut last_atom) = (0, 0);
        let mut group_starts = Vec::new();
        let (mut groups, mut is_unbounded) = (0, false);
        let mut rest = pattern.chars();
        while let Some(character) = rest.next() {
            let mut atom = 1;
            match character {
                '\\' => _ = rest.next(),
                '[' => skip_class(&mut rest),
                '(' => {
                    groups += 1;
                    group_starts.push(states);
                }
                ')' => atom += states - group_starts.pop().unwrap_or(0),
                '*' | '+' => {
                    is_unbounded = true;
                    atom += last_atom;
                }
                '?' => atom += last_atom,
                '{' => {
                    let counts: String = rest.by_ref().take_while(|it| *it != '}').collect();
                    is_unbounded |= counts.trim_end().ends_with(',');
                    let numbers = counts.split(',').filter_map(|it| it.trim().parse().ok());
                    let times: usize = numbers.max().unwrap_or(1);
                    atom = times.max(1).saturating_mul(last_atom).min(MAX_STATES);
                    states += atom.saturating_sub(last_atom);
                }
                _ => {}
            }
            states = MAX_STATES.min(states + 1);
            last_atom = atom;
        }
        Self {
            states,
            groups,
            is_unbounded,
        }
    }

    pub fn of_compiling(self) -> usize {
        self.states_with_groups()
    }

    pub fn of_search(self, text_bytes: usize) -> usize {
        text_bytes.saturating_mul(self.states_with_groups()) / STATES_PER_STEP
    }

    /// Before it settles on a match, the engine may try for a longer one up to the end of the text.
    /// The search for the next match then goes over those bytes again.
    pub fn of_looking_ahead(self, bytes_left: usize) -> usize {
        if self.is_unbounded {
            self.of_search(bytes_left)
        } else {
            self.of_search(bytes_left.min(self.states))
        }
    }

    /// Each state carries the bounds of all groups along.
    fn states_with_groups(self) -> usize {
        self.states.saturating_mul(1 + self.groups / 16)
    }
}

/// Moves past the `]` that ends a class.
fn skip_class(rest: &mut std::str::Chars<'_>) {
    while let Some(character) = rest.next() {
        match character {
            '\\' => _ = rest.next(),
            ']' => return,
            _ => {}
        }
    }
}
