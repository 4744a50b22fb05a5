//! Ranges of addresses or of ports.

use crate::model::address::Cidr;
use crate::sort::Sort;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span<'a> {
    /// The IP family or the protocol.
    pub space: &'a str,
    pub first: u128,
    pub last: u128,
}

impl Span<'_> {
    pub fn of_cidr(text: &str) -> Option<Self> {
        let cidr = Cidr::parse(text.trim())?;
        let (first, last) = cidr.bounds();
        Some(Self {
            space: cidr.address.family(),
            first,
            last,
        })
    }

    pub fn contains(self, other: Self) -> bool {
        self.space == other.space && self.first <= other.first && other.last <= self.last
    }

    /// What is left of this span without the others, which must be sorted.
    pub fn without(self, others: &[Self]) -> Vec<Self> {
        let (mut left, mut first) = (Vec::new(), self.first);
        for other in others {
            if other.space != self.space || other.last < first || other.first > self.last {
                continue;
            }
            if other.first > first {
                left.push(Self {
                    first,
                    last: other.first - 1,
                    ..self
                });
            }
            if other.last >= self.last {
                return left;
            }
            first = other.last + 1;
        }
        left.push(Self { first, ..self });
        left
    }
}

/// A set of addresses or ports.
pub struct Spans<'a>(Vec<Span<'a>>);

impl<'a> Spans<'a> {
    pub fn new(mut spans: Vec<Span<'a>>) -> Self {
        spans.order();
        spans.dedup_by(|next, kept| {
            let joins = next.space == kept.space && next.first <= kept.last.saturating_add(1);
            if joins {
                kept.last = kept.last.max(next.last);
            }
            joins
        });
        Self(spans)
    }

    pub fn contains(&self, span: Span<'a>) -> bool {
        let after = self
            .0
            .partition_point(|it| (it.space, it.first) <= (span.space, span.first));
        let candidate = after.checked_sub(1).and_then(|at| self.0.get(at));
        candidate.is_some_and(|it| it.contains(span))
    }
}
