//! The steps that one run of a program may take.
//!
//! jaq gives the operations on values no context, so the fuel belongs to the thread. Once it has
//! run out, every operation fails, and the next tick halts the program.

use std::cell::Cell;

use jaq_core::{Error, ValR};
use jaq_json::Val;
use jaq_std::ValT;

use super::metered::Metered;
use crate::limits::MAX_DEPTH;

const BYTES_PER_STEP: usize = 16;
/// How much stack a program's recursion may use. Unoptimised frames are far larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    1 << 20
} else {
    1 << 17
};

thread_local! {
    /// `None` once the run has passed a limit.
    static STEPS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
    static STACK_START: Cell<usize> = const { Cell::new(0) };
}

pub type Paid = ValR<(), Metered>;

/// Starts a run.
pub fn fill(steps: usize) {
    STEPS_LEFT.set(Some(steps));
    STACK_START.set(stack_position());
}

/// `None` if the run has passed a limit. Whatever it yielded is then worthless.
pub fn steps_left() -> Option<usize> {
    STEPS_LEFT.get()
}

/// Ends the run as one that has passed a limit.
pub fn exhaust() -> Error<Metered> {
    STEPS_LEFT.set(None);
    Error::new(Metered(Val::Null))
}

pub fn spend(steps: usize) -> Paid {
    let left = steps_left().and_then(|left| left.checked_sub(steps));
    STEPS_LEFT.set(Some(left.ok_or_else(exhaust)?));
    Ok(())
}

pub fn spend_on_text(bytes: usize) -> Paid {
    spend(bytes / BYTES_PER_STEP)
}

/// Pays for a step that may be part of a recursion.
pub fn tick() -> Paid {
    if stack_position().abs_diff(STACK_START.get()) >= STACK_BYTES {
        return Err(exhaust());
    }
    spend(1)
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

/// Pays for going over a string, or over a list or a map but not what is in it.
pub fn spend_on_top(value: &Val) -> Paid {
    match value {
        Val::Arr(items) => spend(1 + items.len()),
        Val::Obj(map) => spend(1 + map.len()),
        _ => spend(1 + value.as_bytes().map_or(0, <[u8]>::len) / BYTES_PER_STEP),
    }
}

/// Pays for going over all of a value, as if nothing in it were shared. Whatever goes into a list
/// or a map is weighed, so no value is larger than its run can afford, or too deep to drop.
pub fn weigh(value: &Val) -> Paid {
    weigh_within(value, MAX_DEPTH)
}

fn weigh_within(value: &Val, levels: usize) -> Paid {
    match value {
        Val::Arr(_) | Val::Obj(_) if levels == 0 => return Err(exhaust()),
        Val::Arr(items) => {
            for item in items.iter() {
                weigh_within(item, levels - 1)?;
            }
        }
        Val::Obj(map) => {
            for (key, child) in map.iter() {
                spend_on_top(key)?;
                weigh_within(child, levels - 1)?;
            }
        }
        // Integers grow without bound, and so does the cost of multiplying them.
        Val::Num(_) if value.is_int() && value.as_f64().is_none_or(f64::is_infinite) => {
            return Err(exhaust());
        }
        _ => return spend_on_top(value),
    }
    spend(1)
}
