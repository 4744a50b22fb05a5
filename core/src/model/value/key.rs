//! Compares short strings, which is much of a diff's work. These functions give the same results as
//! `str`'s own, but eight bytes at a time and inline: a call to `memcmp` costs more than such a
//! comparison, and in WebAssembly it goes a byte at a time.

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
    for (x, y) in a.iter().zip(b) {
        if x != y {
            return x.cmp(y);
        }
    }
    a.len().cmp(&b.len())
}

#[inline(always)]
pub fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && (std::ptr::addr_eq(a, b) || same_bytes(a.as_bytes(), b.as_bytes()))
}

/// The slices must be equally long. The last word compared may overlap the one before it.
#[inline]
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
        // Texts of every length, each differing from the others in one place or in none.
        let mut texts = Vec::new();
        for len in 0..20 {
            for altered in 0..=len {
                let letters = ('a'..='z').take(len).enumerate();
                let text = letters.map(|(at, letter)| if at == altered { 'é' } else { letter });
                texts.push(text.collect::<String>());
            }
        }
        // The copies lie elsewhere in memory, so equal texts are really compared.
        let copies = texts.clone();
        for a in &texts {
            for b in &copies {
                assert_eq!(key_order(a, b), a.cmp(b), "{a} {b}");
                assert_eq!(same_text(a, b), a == b, "{a} {b}");
            }
        }
    }
}
