//! The native filters that a metered program calls to pay for its work.

use std::cell::Cell;
use std::iter::once;

use jaq_core::data::HasLut;
use jaq_core::native::{Fun, v};
use jaq_core::{DataT, Exn, Lut, Native, ValX};
use jaq_json::Val;
use jaq_std::ValT;

use crate::limits::{MAX_DEPTH, MAX_JQ_STEPS};

/// Costs one step.
pub const TICK: &str = "_tick";
/// Costs as much as its input is large.
pub const WEIGH: &str = "_weigh";
/// Multiplies, and pays beforehand for a string that this repeats.
pub const MULTIPLY: &str = "_multiply";

const BYTES_PER_STEP: usize = 16;
/// How far recursion may take the stack. WebAssembly has 1 MB, and unoptimised frames are much larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    1 << 20
} else {
    1 << 18
};

pub struct Metered;

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = &'a Tank<'a>;
}

pub struct Tank<'a> {
    lut: &'a Lut<Metered>,
    steps: Cell<usize>,
    stack_start: usize,
}

impl<'a> HasLut<'a, Metered> for &'a Tank<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        self.lut
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

impl<'a> Tank<'a> {
    pub fn new(lut: &'a Lut<Metered>) -> Self {
        Self {
            lut,
            steps: Cell::new(MAX_JQ_STEPS),
            stack_start: stack_position(),
        }
    }

    /// Running out is a halt, which `try` does not catch.
    pub fn spend(&self, steps: usize) -> ValX<'a, (), Val> {
        let left = self
            .steps
            .get()
            .checked_sub(steps)
            .filter(|_| stack_position().abs_diff(self.stack_start) < STACK_BYTES);
        self.steps.set(left.unwrap_or_default());
        left.map(drop).ok_or_else(|| Exn::halt(1))
    }

    pub fn spend_on_text(&self, bytes: usize) -> ValX<'a, (), Val> {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    fn weigh(&self, value: &Val, depth: usize) -> ValX<'a, (), Val> {
        match value {
            _ if depth > MAX_DEPTH => Err(Exn::halt(1)),
            Val::Arr(items) => self.spend(1).and_then(|()| {
                items
                    .iter()
                    .try_for_each(|item| self.weigh(item, depth + 1))
            }),
            Val::Obj(map) => self.spend(1).and_then(|()| {
                map.iter().try_for_each(|(key, child)| {
                    self.weigh(key, depth + 1)
                        .and_then(|()| self.weigh(child, depth + 1))
                })
            }),
            // Integers grow without bound, and so does the cost of multiplying them.
            Val::Num(_) if value.is_int() && value.as_f64().is_none_or(f64::is_infinite) => {
                Err(Exn::halt(1))
            }
            _ => self.spend_on_text(value.as_bytes().map_or(0, <[u8]>::len)),
        }
    }

    fn multiply(&self, left: Val, right: Val) -> ValX<'a, Val> {
        let repeats = |text: &Val, times: &Val| {
            Some((text.as_bytes()?.len() as f64 * times.as_f64()?) as usize)
        };
        self.spend_on_text(
            repeats(&left, &right)
                .or_else(|| repeats(&right, &left))
                .unwrap_or_default(),
        )?;
        Ok((left * right)?)
    }
}

pub fn natives() -> impl Iterator<Item = Fun<Metered>> {
    let tick =
        Native::<Metered>::new(|(ctx, value)| Box::new(once(ctx.data().spend(1).map(|()| value))))
            .with_paths(|(ctx, located)| Box::new(once(ctx.data().spend(1).map(|()| located))))
            .with_update(|(ctx, value), update| match ctx.data().spend(1) {
                Ok(()) => update(value),
                Err(halt) => Box::new(once(Err(halt))),
            });
    let weigh = Native::<Metered>::new(|(ctx, value)| {
        Box::new(once(ctx.data().weigh(&value, 0).map(|()| value)))
    });
    let multiply = Native::<Metered>::new(|(mut ctx, _)| {
        let (right, left) = (ctx.pop_var(), ctx.pop_var());
        Box::new(once(ctx.data().multiply(left, right)))
    });
    // `debug` passes its input on, and there is nowhere to write to.
    let silent = || Native::<Metered>::new(|_| Box::new(std::iter::empty()));
    let all = [
        (TICK, 0, tick),
        (WEIGH, 0, weigh),
        (MULTIPLY, 2, multiply),
        ("debug_empty", 0, silent()),
        ("stderr_empty", 0, silent()),
    ];
    all.into_iter()
        .map(|(name, arity, native)| (name, v(arity), native))
}
