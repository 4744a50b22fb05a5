//! One sort for the places that are not hot. The standard library's is compiled again for every item type and
//! comparison, at some kilobytes each, and the WebAssembly module is held to a size.

use std::cmp::Ordering;

/// A stable sort.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = order(items.len(), &|a, b| match (items.get(a), items.get(b)) {
        (Some(a), Some(b)) => compare(a, b),
        _ => Ordering::Equal,
    });
    rearrange(items, order);
}

pub fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// A stable sort that works out each key once.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let keys: Vec<_> = items.iter().map(key).collect();
    rearrange(
        items,
        order(keys.len(), &|a, b| keys.get(a).cmp(&keys.get(b))),
    );
}

/// For each place, the position of the item that belongs there. Empty if they are in order already.
fn order(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..len).all(|at| compare(at - 1, at).is_le()) {
        return Vec::new();
    }
    let mut order: Vec<_> = (0..len).collect();
    order.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    order
}

/// Follows each cycle of the permutation once, and marks a place as done by pointing it at itself.
fn rearrange<T>(items: &mut [T], mut order: Vec<usize>) {
    for start in 0..order.len() {
        let mut place = start;
        while let Some(from) = order
            .get_mut(place)
            .map(|from| std::mem::replace(from, place))
            && from != start
        {
            items.swap(place, from);
            place = from;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_list_sorts_as_the_standard_library_does() {
        for len in 0..=5 {
            for digits in 0..5usize.pow(len) {
                let list: Vec<_> = (0..len)
                    .map(|at| (digits / 5usize.pow(at) % 5, at))
                    .collect();
                let (mut expected, mut by_key, mut by_comparison) =
                    (list.clone(), list.clone(), list);
                expected.sort_by_key(|item| item.0);
                sort_by_key(&mut by_key, |item| item.0);
                sort_by(&mut by_comparison, |a, b| a.0.cmp(&b.0));
                assert_eq!((&by_key, &by_comparison), (&expected, &expected));
            }
        }
    }
}
