//! Grows the module's memory ahead of a large diff.
//!
//! The allocator grows it by the 64 KiB, and V8 may answer each growth with a collection of the
//! whole JavaScript heap. One large step avoids that, and a page costs nothing until it is written.

use std::hint::black_box;

/// About the most that a diff takes for each byte of its input.
const ROOM_PER_BYTE: usize = 12;
const MOST_ROOM: usize = 512 << 20;
/// The diff of a smaller input grows the memory only a few times.
const LEAST_INPUT: usize = 64 << 10;

pub fn make_room(input_bytes: usize) {
    if input_bytes < LEAST_INPUT {
        return;
    }
    let mut room = Vec::<u8>::new();
    // If the host refuses, the diff may still fit.
    let _ = room.try_reserve_exact(input_bytes.saturating_mul(ROOM_PER_BYTE).min(MOST_ROOM));
    black_box(room);
}
