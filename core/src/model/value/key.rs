//! Comparing short strings, which is much of a diff's work. A call to `memcmp` costs more than the comparison, and
//! in WebAssembly it goes a byte at a time.

use std::cmp::Ordering;

/// The order of a map's keys, which is that of `str`.
#[inline]
pub fn key_order(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    match (a.first(), b.first()) {
        (Some(x), Some(y)) if x != y => x.cmp(y),
        _ => order_by_words(a, b),
    }
}

fn order_by_words(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((x, a_rest)), Some((y, b_rest))) =
        (a.split_first_chunk(), b.split_first_chunk())
    {
        if u64::from_ne_bytes(*x) != u64::from_ne_bytes(*y) {
            return u64::from_be_bytes(*x).cmp(&u64::from_be_bytes(*y));
        }
        (a, b) = (a_rest, b_rest);
    }
    a.iter()
        .zip(b)
        .find(|(x, y)| x != y)
        .map_or(a.len().cmp(&b.len()), |(x, y)| x.cmp(y))
}

#[inline(always)]
pub fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && (std::ptr::addr_eq(a, b) || same_bytes(a.as_bytes(), b.as_bytes()))
}

/// Of two slices of one length. The last word may overlap the one before it.
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    let long = |word: Option<&[u8; 8]>| word.copied().map(u64::from_ne_bytes);
    let short = |word: Option<&[u8; 4]>| word.copied().map(u32::from_ne_bytes);
    match a.len() {
        0..4 => a.iter().zip(b).all(|(x, y)| x == y),
        4..8 => {
            short(a.first_chunk()) == short(b.first_chunk())
                && short(a.last_chunk()) == short(b.last_chunk())
        }
        _ => {
            let mut words = a.as_chunks().0.iter().zip(b.as_chunks().0);
            long(a.last_chunk()) == long(b.last_chunk())
                && words.all(|(x, y)| long(Some(x)) == long(Some(y)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_comparisons() {
        let base = "abcdefghijklmnopqrs";
        let cut = |len| base.chars().take(len);
        let altered = |len, at| {
            cut(len)
                .enumerate()
                .map(move |(index, char)| if index == at { 'é' } else { char })
        };
        let texts: Vec<String> = (0..20)
            .flat_map(|len| (0..=len).map(move |at| altered(len, at).collect()))
            .collect();
        for (a, b) in texts
            .iter()
            .flat_map(|a| texts.iter().map(move |b| (a, b.clone())))
        {
            assert_eq!(
                (key_order(a, &b), same_text(a, &b)),
                (a.cmp(&b), *a == b),
                "{a} {b}"
            );
        }
    }
}
