//! When in a deploy an object is written.

/// Whether one object is written before another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Order {
    Before,
    After,
    /// They are written at once or by different applications, or one of them is not written.
    Unknown,
}

/// A step of a deploy. The writes of one step run in no certain order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step<'a> {
    pub phase: i8,
    /// A sync wave or a hook's weight.
    pub wave: i64,
    pub rank: usize,
    /// What the deployer sorts by within a rank.
    pub name: &'a str,
}

/// The steps at which an object may be written.
#[derive(Clone, Copy)]
pub struct WriteTime<'a> {
    pub application: usize,
    pub earliest: Step<'a>,
    pub latest: Step<'a>,
    /// The deployer waits after each wave, as Argo CD does for two seconds.
    pub pauses_after_wave: bool,
}

impl Step<'_> {
    pub const FIRST: Self = Self {
        phase: i8::MIN,
        wave: 0,
        rank: 0,
        name: "",
    };
}

impl WriteTime<'_> {
    pub(super) fn pauses_before(&self, later: &Self) -> bool {
        let (own, other) = (self.latest, later.earliest);
        self.pauses_after_wave && (own.phase, own.wave) < (other.phase, other.wave)
    }

    pub fn against(&self, other: &Self) -> Order {
        if self.application != other.application {
            Order::Unknown
        } else if self.latest < other.earliest {
            Order::Before
        } else if self.earliest > other.latest {
            Order::After
        } else {
            Order::Unknown
        }
    }
}
