//! Spreads independent pieces of work over threads.

use std::cmp::Reverse;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Does `work` on each item and returns the results in the items' order.
///
/// The heaviest items start first, so that no thread is left alone with a large one at the end.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    weight: impl Fn(&T) -> u64,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut queue: Vec<usize> = (0..items.len()).collect();
    queue.sort_by_key(|&index| Reverse(weight(&items[index])));
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<(usize, R)> {
        let taken = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        taken.map(|&index| (index, work(&items[index]))).collect()
    };
    let mut results = thread::scope(|scope| {
        // Login nodes cap threads. Those that did start, this one at least, share all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads.min(items.len())).map_while(spawn).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does both at once, or in turn if no thread can be had.
pub(crate) fn join<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, &first);
        let second = second();
        (other.map_or_else(|_| first(), |other| other.join().unwrap_or_else(|panic| resume_unwind(panic))), second)
    })
}

/// Whether an item is so much of the `total` that cores would idle unless it used two.
pub(crate) fn deserves_two(weight: u64, total: u64, threads: usize) -> bool {
    threads > 1 && u128::from(weight) * threads as u128 * 2 >= u128::from(total) * 3
}
