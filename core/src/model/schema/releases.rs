//! Sets of Kubernetes versions, each named by its minor version: 34 is 1.34.

/// The Kubernetes versions in which something holds. The bit N stands for 1.N.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Releases(u64);

pub const ALL: Releases = Releases(u64::MAX);
pub const NONE: Releases = Releases(0);

pub const fn since(first: u8) -> Releases {
    Releases(u64::MAX << first)
}

/// Up to and including `last`.
pub const fn until(last: u8) -> Releases {
    Releases(!since(last + 1).0)
}

pub const fn between(first: u8, last: u8) -> Releases {
    Releases(since(first).0 & until(last).0)
}

impl Releases {
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, minor: u8) -> bool {
        let from_minor = self.0.checked_shr(minor.into());
        from_minor.is_some_and(|bits| bits & 1 == 1)
    }

    /// The first Kubernetes version, unless the set is empty or reaches back beyond the known
    /// versions.
    pub fn first(self) -> Option<u8> {
        if self == NONE || self.contains(0) {
            return None;
        }
        Some(self.0.trailing_zeros() as u8)
    }

    /// The last Kubernetes version, unless the set is empty or has no end.
    pub fn last(self) -> Option<u8> {
        if self == NONE || self.0.leading_zeros() == 0 {
            return None;
        }
        Some(self.0.ilog2() as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_both_ends() {
        let set = between(31, 32).or(since(35));
        let members: Vec<_> = (29..38).filter(|minor| set.contains(*minor)).collect();
        assert_eq!(members, [31, 32, 35, 36, 37]);
        assert_eq!((set.first(), set.last()), (Some(31), None));
        assert_eq!((until(21).first(), until(21).last()), (None, Some(21)));
        assert_eq!((NONE.first(), NONE.last()), (None, None));
    }
}
