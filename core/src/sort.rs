//! A stable sort that is compiled once. The standard library's is compiled anew for each type and
//! each order, to about a kilobyte of the gzipped WebAssembly module.

use std::cmp::Ordering;

pub trait Sort<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// The keys are worked out for each comparison.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|one, other| key(one).cmp(&key(other)));
    }

    /// Each key is worked out once.
    fn order_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.len() > 1 {
            let positions = positions_by(self, compare);
            rearrange(positions, &mut |one, other| self.swap(one, other));
        }
    }

    fn order_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        if self.len() > 1 {
            let positions = positions_by(&Vec::from_iter(self.iter().map(key)), K::cmp);
            rearrange(positions, &mut |one, other| self.swap(one, other));
        }
    }
}

fn positions_by<T>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<usize> {
    sorted_positions(items.len(), &|one, other| {
        let both = items.get(one).zip(items.get(other));
        both.map_or(Ordering::Equal, |(one, other)| compare(one, other))
    })
}

#[inline(never)]
fn sorted_positions(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..len);
    positions.sort_by(|one, other| compare(*one, *other));
    positions
}

/// Brings to each place the item that is now at `sources[place]`, one cycle at a time.
#[inline(never)]
fn rearrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        // A place that is done becomes its own source.
        while let Some(source) = sources
            .get_mut(place)
            .map(|it| std::mem::replace(it, place))
        {
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let items = Vec::from_iter((0..len).map(|position| (rng.u8(..20), position)));
            let (mut by_key, mut whole, mut expected) = (items.clone(), items.clone(), items);
            let mut by_cached_key = by_key.clone();
            by_key.order_by_key(|item| item.0);
            by_cached_key.order_by_cached_key(|item| item.0);
            whole.order();
            expected.sort_by_key(|item| item.0);
            assert_eq!(by_key, expected);
            assert_eq!(by_cached_key, expected);
            assert_eq!(whole, expected);
        }
    }
}
