//! Spreads large work over the cores, where the feature `parallel` is on.

use std::sync::{Mutex, MutexGuard, PoisonError};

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
