//! The same work on several threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// What `work` gives on each of `jobs` threads.
pub(crate) fn on_threads<T: Send>(jobs: NonZero<usize>, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..jobs.get()).map(|_| scope.spawn(&work)));
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// What `work` makes of each item, in their order. After an error no further item is begun.
pub fn map_in_parallel<'a, T: Sync, R: Send, E: Send>(
    items: &'a [T],
    jobs: NonZero<usize>,
    work: impl Fn(&'a T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let taken = indices.map_while(|index| Some((index, items.get(index)?)));
        let results = taken.map(|(index, item)| Ok((index, work(item)?)));
        results
            .collect::<Result<Vec<_>, E>>()
            .inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    let shares: Result<Vec<_>, E> = on_threads(jobs, worker).into_iter().collect();
    let mut results = Vec::from_iter(shares?.into_iter().flatten());
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
