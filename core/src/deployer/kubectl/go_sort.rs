//! The order in which kubectl meets list items that share a merge key, which decides whose value
//! survives. See `sortMergeListsByNameArray`.
//!
//! kubectl sorts a list by key with Go's `sort.Sort`, an unstable pattern-defeating quicksort, and
//! its "less" is also true of equal keys. Up to twelve items, that just reverses the equal ones.
//! Past that, only taking the same steps gives the same order.

use crate::model::value::{Arena, KeyIndex, Value};

/// Go sorts a range of up to this many items by insertion.
const SHORT: usize = 12;
/// From this many items on, Go takes more samples for a pivot, and fixes a nearly sorted range.
const LONG: usize = 50;
/// Choosing a pivot in a long range makes this many comparisons.
const COMPARISONS_FOR_A_PIVOT: u32 = 12;

/// A list whose items are found by key, those with one key in kubectl's order.
pub struct SortedList<'a> {
    keys: KeyIndex<'a>,
    items: &'a [Value<'a>],
}

impl<'a> SortedList<'a> {
    pub fn new(arena: &'a Arena, keys: &KeyIndex<'a>, items: &'a [Value<'a>]) -> Self {
        let as_text = |key: &Value<'_>| match key {
            Value::Str(text) => (*text).to_owned(),
            other => other.to_text(),
        };
        let texts: Vec<_> = keys.keys().iter().map(as_text).collect();
        let mut sorter = Sorter {
            keys: &texts,
            order: (0..texts.len()).collect(),
        };
        sorter.sort(0, texts.len(), bit_length(texts.len()));
        let arranged = |values: &[Value<'a>]| {
            let in_order = sorter.order.iter().filter_map(|at| values.get(*at));
            Value::list(arena, in_order.copied()).items()
        };
        Self {
            keys: KeyIndex::new(arena, arranged(keys.keys())),
            items: arranged(items),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn with_key(&self, key: Value<'a>) -> impl Iterator<Item = Value<'a>> + use<'_, 'a> {
        let positions = self.keys.all(key);
        positions.filter_map(|at| self.items.get(at).copied())
    }
}

fn bit_length(number: usize) -> u32 {
    usize::BITS - number.leading_zeros()
}

/// Its ranges run from `from` up to but not including `to`.
struct Sorter<'k> {
    keys: &'k [String],
    /// For each index, the position in `keys` of the item that is there now.
    order: Vec<usize>,
}

struct Pivot {
    position: usize,
    /// How many of the sampled pairs were out of order.
    inversions: u32,
}

struct Partition {
    /// Where the items that failed the test start.
    boundary: usize,
    any_moved: bool,
}

impl Sorter<'_> {
    fn is_before(&self, a: usize, b: usize) -> bool {
        let key = |at: usize| self.keys.get(*self.order.get(at)?);
        key(a) <= key(b)
    }

    fn swap(&mut self, a: usize, b: usize) {
        if a.max(b) < self.order.len() {
            self.order.swap(a, b);
        }
    }

    /// After `tries` lopsided partitions it gives up on quicksort. See `pdqsort`.
    fn sort(&mut self, mut from: usize, mut to: usize, mut tries: u32) {
        let mut was_balanced = true;
        let mut was_partitioned = true;
        while to - from > SHORT {
            if tries == 0 {
                self.heap_sort(from, to);
                return;
            }
            if !was_balanced {
                self.break_patterns(from, to);
                tries -= 1;
            }
            let mut pivot = self.choose_pivot(from, to);
            if pivot.inversions == COMPARISONS_FOR_A_PIVOT {
                if let Some(descending) = self.order.get_mut(from..to) {
                    descending.reverse();
                }
                pivot.position = to - 1 - (pivot.position - from);
                pivot.inversions = 0;
            }
            let looks_sorted = was_balanced && was_partitioned && pivot.inversions == 0;
            if looks_sorted && self.finish_nearly_sorted(from, to) {
                return;
            }

            self.swap(from, pivot.position);
            if from > 0 && !self.is_before(from - 1, from) {
                let is_like_the_pivot = |sorter: &Self, at| !sorter.is_before(from, at);
                from = self.partition(from, to, is_like_the_pivot).boundary;
                continue;
            }
            let partition = self.partition(from, to, |sorter, at| sorter.is_before(at, from));
            let middle = partition.boundary - 1;
            self.swap(from, middle);
            was_partitioned = !partition.any_moved;
            was_balanced = (middle - from).min(to - middle) >= (to - from) / 8;
            if middle - from < to - middle {
                self.sort(from, middle, tries);
                from = partition.boundary;
            } else {
                self.sort(partition.boundary, to, tries);
                to = middle;
            }
        }
        for at in from + 1..to {
            self.move_forward(at, from);
        }
    }

    /// Moves an item towards the front, to its sorted position or as far as `floor`.
    fn move_forward(&mut self, mut at: usize, floor: usize) {
        while at > floor && self.is_before(at, at - 1) {
            self.swap(at, at - 1);
            at -= 1;
        }
    }

    /// Puts the items that pass a test right after the pivot, which is at `from`.
    fn partition(
        &mut self,
        from: usize,
        to: usize,
        goes_first: impl Fn(&Self, usize) -> bool,
    ) -> Partition {
        let (mut low, mut high) = (from + 1, to);
        let mut any_moved = false;
        while low < high {
            if goes_first(self, low) {
                low += 1;
            } else if !goes_first(self, high - 1) {
                high -= 1;
            } else {
                self.swap(low, high - 1);
                low += 1;
                high -= 1;
                any_moved = true;
            }
        }
        Partition {
            boundary: low,
            any_moved,
        }
    }

    /// The median of three samples, or in a long range the median of three such medians.
    fn choose_pivot(&self, from: usize, to: usize) -> Pivot {
        let mut inversions = 0;
        let mut samples = [1, 2, 3].map(|quarter| from + (to - from) / 4 * quarter);
        if to - from >= LONG {
            samples = samples.map(|at| self.median([at - 1, at, at + 1], &mut inversions));
        }
        Pivot {
            position: self.median(samples, &mut inversions),
            inversions,
        }
    }

    fn median(&self, [a, b, c]: [usize; 3], inversions: &mut u32) -> usize {
        let mut in_order = |first, second| {
            if self.is_before(second, first) {
                *inversions += 1;
                return (second, first);
            }
            (first, second)
        };
        let (a, b) = in_order(a, b);
        let (b, _) = in_order(b, c);
        in_order(a, b).1
    }

    /// Fixes up to five misplaced items of a long range, and says whether the range is then in
    /// order. See `partialInsertionSort`.
    fn finish_nearly_sorted(&mut self, from: usize, to: usize) -> bool {
        let mut at = from + 1;
        for _ in 0..5 {
            while at < to && !self.is_before(at, at - 1) {
                at += 1;
            }
            if at == to || to - from < LONG {
                return at == to;
            }
            self.swap(at, at - 1);
            if at - from >= 2 {
                self.move_forward(at - 1, 0);
            }
            let mut next = at + 1;
            while next < to && self.is_before(next, next - 1) {
                self.swap(next, next - 1);
                next += 1;
            }
        }
        false
    }

    /// Three items near the middle trade places with ones that xorshift picks.
    fn break_patterns(&mut self, from: usize, to: usize) {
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
        let length = to - from;
        for root in (0..=(length - 1) / 2).rev() {
            self.sift_down(from, root, length);
        }
        for size in (0..length).rev() {
            self.swap(from, from + size);
            self.sift_down(from, 0, size);
        }
    }

    /// `root` counts from the start of the heap, which is at `from` and has `size` items.
    fn sift_down(&mut self, from: usize, root: usize, size: usize) {
        let mut child = 2 * root + 1;
        if child + 1 < size && self.is_before(from + child, from + child + 1) {
            child += 1;
        }
        if child < size && self.is_before(from + root, from + child) {
            self.swap(from + root, from + child);
            self.sift_down(from, child, size);
        }
    }
}
