//! Takes each manifest through its stages: from a session's cache, on this thread, or on several.
//! The results come in the order of the manifests either way.

use super::DiffInput;
use super::pair::Pair;
use super::resource_input::ResourceInput;
use super::result_cache::ResultCache;
use super::stages::{self, ResourceResult};
use crate::model::schema::TypeTable;
use crate::model::value::Arena;
use crate::parallel;

/// The stages cost about as much for any manifest as for this many more bytes of its text.
const FIXED_COST: usize = 8 << 10;

/// A thread takes manifests of at least this cost at a time, which is a few milliseconds' work.
const TASK_COST: usize = 512 << 10;

/// Results are large, so only those of this many tasks wait to be gathered.
const TASKS_AT_ONCE: usize = 64;

pub fn for_each_result<'a>(
    diff: DiffInput<'a>,
    cache: Option<&'a mut ResultCache>,
    gather: &mut dyn FnMut(&'a Pair<'a>, ResourceResult),
) {
    let DiffInput {
        context,
        setups,
        state,
        secrets,
        ..
    } = diff;
    // Each resource works in a scratch arena, which is then reset.
    let run_stages = |scratch: &mut Arena, pair: &Pair<'a>| {
        let (setup, mut inferred) = (setups.of(pair), TypeTable::new());
        let input = ResourceInput::new(scratch, context, state, setup, &mut inferred, pair);
        let result = stages::run(&input, secrets);
        drop(input);
        pair.manifest.origin.drop_outline();
        scratch.reset();
        result
    };
    let (pairs, mut scratch) = (diff.paired.pairs.as_slice(), diff.arena.scratch());

    if let Some(cache) = cache {
        let mut run = cache.start(diff);
        let stamps = Vec::from_iter(setups.all().map(|it| run.stamp_of(&it.setup)));
        for pair in pairs {
            let mut compute = || run_stages(&mut scratch, pair);
            let result = match stamps.get(pair.application) {
                Some(&stamp) => run.result(pair, stamp, compute),
                None => compute(),
            };
            gather(pair, result);
        }
        return;
    }
    let tasks = if parallel::IS_AVAILABLE {
        tasks(pairs)
    } else {
        Vec::new()
    };
    if tasks.len() < 2 {
        for pair in pairs {
            gather(pair, run_stages(&mut scratch, pair));
        }
        return;
    }
    for batch in tasks.chunks(TASKS_AT_ONCE) {
        let with_arenas = batch.iter().map(|&task| (task, diff.arena.scratch()));
        let results = parallel::map(with_arenas.collect(), |(task, mut scratch)| {
            Vec::from_iter(
                task.iter()
                    .map(|pair| (pair, run_stages(&mut scratch, pair))),
            )
        });
        for (pair, result) in results.into_iter().flatten() {
            gather(pair, result);
        }
    }
}

/// Cuts the manifests into runs that are each worth a thread. It gives none for a small diff.
fn tasks<'p, 'a>(mut pairs: &'p [Pair<'a>]) -> Vec<&'p [Pair<'a>]> {
    let (mut tasks, mut cost, mut length) = (Vec::new(), 0, 0);
    while let Some([last, next, ..]) = pairs.get(length..) {
        let origin = &last.manifest.origin;
        cost += FIXED_COST + origin.text_bytes().unwrap_or(0);
        length += 1;
        if cost >= TASK_COST && !origin.may_share_a_line_with(&next.manifest.origin) {
            let task;
            (task, pairs) = pairs.split_at(length);
            tasks.push(task);
            (cost, length) = (0, 0);
        }
    }
    if !tasks.is_empty() {
        tasks.push(pairs);
    }
    tasks
}
