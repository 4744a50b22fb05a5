//! Spreads large work over the cores, where the feature `parallel` is on.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::sort::Sort;

/// A thread takes at least this much text at a time.
pub const TASK_BYTES: usize = 256 << 10;

/// Maps tasks in order. A single task starts no thread, so callers make each worth one.
///
/// The threads last only for this call. A pool that stayed would hang in a forked process, such as
/// a Python worker, which has the pool but not its threads.
pub fn map<T: Send, R: Send>(tasks: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if tasks.len() > 1 && thread_count() > 1 {
        use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

        let builder = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
        if let Ok(pool) = builder.num_threads(thread_count().min(tasks.len())).build() {
            // Tasks differ in size, so none may wait behind another on a busy thread.
            let tasks = tasks.into_par_iter().with_max_len(1);
            return pool.install(|| tasks.map(&work).collect());
        }
    }
    tasks.into_iter().map(work).collect()
}

pub const IS_AVAILABLE: bool = cfg!(feature = "parallel");

pub fn is_worth_threads(text_bytes: usize) -> bool {
    IS_AVAILABLE && text_bytes >= 2 * TASK_BYTES
}

/// Gathers documents into tasks for [`map`]. The largest task comes first, so that the other
/// threads do the rest while one parses a document that cannot be cut.
pub fn parsing_tasks<T>(documents: Vec<T>, bytes_of: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let mut tasks: Vec<(usize, Vec<T>)> = Vec::new();
    for document in documents {
        let unfilled = tasks.pop_if(|(bytes, _)| *bytes < TASK_BYTES);
        let (mut bytes, mut task) = unfilled.unwrap_or_default();
        bytes += bytes_of(&document);
        task.push(document);
        tasks.push((bytes, task));
    }
    tasks.order_by_key(|(bytes, _)| Reverse(*bytes));
    tasks.into_iter().map(|(_, task)| task).collect()
}

/// As much as a main thread has.
#[cfg(feature = "parallel")]
const STACK_BYTES: usize = 8 << 20;

/// Each thread reserves memory of its own, and what spans resources leaves little for more to gain.
#[cfg(feature = "parallel")]
fn thread_count() -> usize {
    const MAX_THREADS: usize = 8;
    let chosen = std::env::var("RAYON_NUM_THREADS").ok();
    let chosen = chosen.and_then(|it| it.parse().ok()).filter(|it| *it > 0);
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    chosen.unwrap_or_else(|| cores().min(MAX_THREADS))
}

/// The core does not panic, so no lock is ever poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
