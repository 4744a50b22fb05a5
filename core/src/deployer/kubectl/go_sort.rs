//! The order in which kubectl meets list items that share a merge key, which decides whose value survives.
//!
//! kubectl sorts a list by key with Go's `sort.Sort`, an unstable pattern-defeating quicksort, under a "less" that is
//! also true of equal keys. Up to twelve items that just reverses equal ones. Past that, only taking the same steps
//! gives the same order.

use crate::model::value::{Arena, KeyIndex, Value};

const SHORT: usize = 12;

/// A list whose items are found by key, those with one key in kubectl's order.
pub struct Sorted<'a> {
    keys: KeyIndex<'a>,
    items: &'a [Value<'a>],
}

impl<'a> Sorted<'a> {
    pub fn new(arena: &'a Arena, keys: &KeyIndex<'a>, items: &'a [Value<'a>]) -> Self {
        let as_text = |key: &Value<'_>| key.as_str().map_or_else(|| key.to_text(), str::to_owned);
        let texts: Vec<_> = keys.keys().iter().map(as_text).collect();
        let mut sorter = Sorter {
            keys: &texts,
            order: (0..texts.len()).collect(),
        };
        sorter.sort(0, texts.len(), bit_length(texts.len()));
        let arranged = |values: &[Value<'a>]| {
            Value::list(
                arena,
                sorter
                    .order
                    .iter()
                    .filter_map(|at| values.get(*at).copied()),
            )
            .items()
        };
        Self {
            keys: KeyIndex::new(arena, arranged(keys.keys())),
            items: arranged(items),
        }
    }

    pub fn with_key(&self, key: Value<'a>) -> impl Iterator<Item = Value<'a>> + use<'_, 'a> {
        let items = self.items;
        self.keys
            .all(key)
            .filter_map(move |at| items.get(at).copied())
    }
}

fn bit_length(number: usize) -> u32 {
    usize::BITS - number.leading_zeros()
}

/// Ranges run from `from` up to but not including `to`.
struct Sorter<'k> {
    keys: &'k [String],
    order: Vec<usize>,
}

impl Sorter<'_> {
    fn before(&self, a: usize, b: usize) -> bool {
        let key = |at: usize| self.keys.get(*self.order.get(at)?);
        key(a) <= key(b)
    }

    fn swap(&mut self, a: usize, b: usize) {
        if a.max(b) < self.order.len() {
            self.order.swap(a, b);
        }
    }

    fn sort(&mut self, mut from: usize, mut to: usize, mut tries: u32) {
        let (mut balanced, mut untouched) = (true, true);
        while to - from > SHORT {
            if tries == 0 {
                return self.heap_sort(from, to);
            }
            if !balanced {
                self.scatter(from, to);
                tries -= 1;
            }
            let (mut pivot, mut inversions) = self.pivot(from, to);
            if inversions == 12 {
                self.order.get_mut(from..to).unwrap_or_default().reverse();
                (pivot, inversions) = (to - 1 - (pivot - from), 0);
            }
            if balanced && untouched && inversions == 0 && self.finish_nearly_sorted(from, to) {
                return;
            }
            self.swap(from, pivot);
            if from > 0 && !self.before(from - 1, from) {
                from = self
                    .split(from, to, |sorter, at| !sorter.before(from, at))
                    .0;
                continue;
            }
            let (after, moved) = self.split(from, to, |sorter, at| sorter.before(at, from));
            let middle = after - 1;
            self.swap(from, middle);
            untouched = !moved;
            balanced = (middle - from).min(to - middle) >= (to - from) / 8;
            if middle - from < to - middle {
                self.sort(from, middle, tries);
                from = after;
            } else {
                self.sort(after, to, tries);
                to = middle;
            }
        }
        (from + 1..to).for_each(|at| self.sink(at, from));
    }

    /// Moves an item towards the front, as far as `floor`.
    fn sink(&mut self, mut at: usize, floor: usize) {
        while at > floor && self.before(at, at - 1) {
            self.swap(at, at - 1);
            at -= 1;
        }
    }

    /// Puts the items that pass a test right after the pivot at `from`. Says where the rest start, and if any moved.
    fn split(
        &mut self,
        from: usize,
        to: usize,
        goes_first: impl Fn(&Self, usize) -> bool,
    ) -> (usize, bool) {
        let (mut low, mut high, mut moved) = (from + 1, to, false);
        while low < high {
            if goes_first(self, low) {
                low += 1;
            } else if !goes_first(self, high - 1) {
                high -= 1;
            } else {
                self.swap(low, high - 1);
                (low, high, moved) = (low + 1, high - 1, true);
            }
        }
        (low, moved)
    }

    /// The median of three samples, or in a long range of three such medians, and how many pairs were out of order.
    fn pivot(&self, from: usize, to: usize) -> (usize, u32) {
        let mut inversions = 0;
        let mut median = |[a, b, c]: [usize; 3]| {
            let mut ordered = |a, b| {
                let inverted = self.before(b, a);
                inversions += u32::from(inverted);
                if inverted { (b, a) } else { (a, b) }
            };
            let (a, b) = ordered(a, b);
            let (b, _) = ordered(b, c);
            ordered(a, b).1
        };
        let mut samples = [1, 2, 3].map(|quarter| from + (to - from) / 4 * quarter);
        if to - from >= 50 {
            samples = samples.map(|at| median([at - 1, at, at + 1]));
        }
        (median(samples), inversions)
    }

    /// Mends up to five misplaced items of a long range. True if the range is then in order.
    fn finish_nearly_sorted(&mut self, from: usize, to: usize) -> bool {
        let mut at = from + 1;
        for _ in 0..5 {
            at = (at..to).find(|at| self.before(*at, at - 1)).unwrap_or(to);
            if at == to || to - from < 50 {
                return at == to;
            }
            self.swap(at, at - 1);
            if at - from >= 2 {
                self.sink(at - 1, 0);
            }
            let mut next = at + 1;
            while next < to && self.before(next, next - 1) {
                self.swap(next, next - 1);
                next += 1;
            }
        }
        false
    }

    /// After a lopsided split, three items near the middle trade places with ones picked by xorshift.
    fn scatter(&mut self, from: usize, to: usize) {
        let length = to - from;
        let mut random = length as u64;
        for offset in 0..3 {
            random ^= random << 13;
            random ^= random >> 7;
            random ^= random << 17;
            let other = (random % (1 << bit_length(length))) as usize % length;
            self.swap(from + length / 4 * 2 - 1 + offset, from + other);
        }
    }

    fn heap_sort(&mut self, from: usize, to: usize) {
        (0..=(to - from - 1) / 2)
            .rev()
            .for_each(|root| self.sift(from, root, to - from));
        for size in (0..to - from).rev() {
            self.swap(from, from + size);
            self.sift(from, 0, size);
        }
    }

    fn sift(&mut self, from: usize, root: usize, size: usize) {
        let left = 2 * root + 1;
        let child =
            left + usize::from(left + 1 < size && self.before(from + left, from + left + 1));
        if child < size && self.before(from + root, from + child) {
            self.swap(from + root, from + child);
            self.sift(from, child, size);
        }
    }
}
