//! The steps that one run of a program may take, and the native filters through which a metered
//! program pays them.

use std::cell::Cell;
use std::iter::once;

use jaq_core::data::HasLut;
use jaq_core::native::{Fun, v};
use jaq_core::{DataT, Exn, Lut, Native, ValX};
use jaq_json::Val;
use jaq_std::ValT;

use crate::limits::{MAX_DEPTH, MAX_JQ_STEPS};

/// The filter that passes its input on, and costs one step.
pub const TICK: &str = "_tick";
/// The filter that passes its input on, and costs as much as that is large.
pub const WEIGH: &str = "_weigh";
/// The filter that multiplies. `"a" * n` repeats a string, which is paid for beforehand.
pub const MULTIPLY: &str = "_multiply";

const BYTES_PER_STEP: usize = 16;
/// How much stack recursion may use. WebAssembly has 1 MB, and unoptimised frames are far larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    1 << 20
} else {
    1 << 18
};

/// Tells jaq that the filters of a program can reach its [`Fuel`].
pub struct Metered;

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = &'a Fuel<'a>;
}

pub struct Fuel<'a> {
    /// jaq's table of compiled filters, which it expects to find here.
    lut: &'a Lut<Metered>,
    steps_left: Cell<usize>,
    stack_start: usize,
}

impl<'a> HasLut<'a, Metered> for &'a Fuel<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        self.lut
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

impl<'a> Fuel<'a> {
    pub fn new(lut: &'a Lut<Metered>) -> Self {
        Self {
            lut,
            steps_left: Cell::new(MAX_JQ_STEPS),
            stack_start: stack_position(),
        }
    }

    /// Running out is a halt, which `try` does not catch.
    pub fn spend(&self, steps: usize) -> ValX<'a, (), Val> {
        let stack_used = stack_position().abs_diff(self.stack_start);
        if steps > self.steps_left.get() || stack_used >= STACK_BYTES {
            self.steps_left.set(0);
            return Err(Exn::halt(1));
        }
        self.steps_left.set(self.steps_left.get() - steps);
        Ok(())
    }

    pub fn spend_on_text(&self, bytes: usize) -> ValX<'a, (), Val> {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    fn weigh(&self, value: &Val, depth: usize) -> ValX<'a, (), Val> {
        if depth > MAX_DEPTH {
            return Err(Exn::halt(1));
        }
        match value {
            Val::Arr(items) => {
                self.spend(1)?;
                for item in items.iter() {
                    self.weigh(item, depth + 1)?;
                }
                Ok(())
            }
            Val::Obj(map) => {
                self.spend(1)?;
                for (key, child) in map.iter() {
                    self.weigh(key, depth + 1)?;
                    self.weigh(child, depth + 1)?;
                }
                Ok(())
            }
            // Integers grow without bound, and so does the cost of multiplying them.
            Val::Num(_) if value.is_int() && value.as_f64().is_none_or(f64::is_infinite) => {
                Err(Exn::halt(1))
            }
            _ => self.spend_on_text(value.as_bytes().map_or(0, <[u8]>::len)),
        }
    }

    fn multiply(&self, left: Val, right: Val) -> ValX<'a, Val> {
        let bytes = repeated_len(&left, &right).or_else(|| repeated_len(&right, &left));
        self.spend_on_text(bytes.unwrap_or(0))?;
        Ok((left * right)?)
    }
}

/// The length of a repeated string, if these are a string and a number.
fn repeated_len(text: &Val, times: &Val) -> Option<usize> {
    Some((text.as_bytes()?.len() as f64 * times.as_f64()?) as usize)
}

pub fn natives() -> impl Iterator<Item = Fun<Metered>> {
    // A tick may stand anywhere in a path or an update, so it must work in all three modes.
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
