//! The board under loom, which tries the threads' interleavings and fails on a data race or a deadlock.

#[allow(clippy::duplicate_mod)]
#[path = "board.rs"]
mod board;

mod sync {
    pub use loom::cell::UnsafeCell;
    pub use loom::sync::atomic::{AtomicBool, AtomicU64};
    pub use loom::sync::{Condvar, Mutex};

    /// One spin, so that loom covers both finding the helpers done and falling asleep.
    pub const PATIENCE: u32 = 1;

    pub fn spin_loop() {}
}

use std::sync::Arc;

use loom::cell::UnsafeCell;

use board::Board;

struct Visits([UnsafeCell<u32>; 2]);

// SAFETY: loom checks every access.
unsafe impl Sync for Visits {}

impl Visits {
    fn add(&self, index: usize) -> u32 {
        // SAFETY: loom checks every access.
        self.0[index].with_mut(|count| unsafe { count.replace(*count + 1) })
    }
}

/// Each helper makes `looks` attempts to run a task, while the leader posts `batches` of two.
fn check(helpers: usize, looks: usize, batches: usize) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let board = Arc::new(Board::new());
        for seat in 1..=helpers {
            let board = board.clone();
            loom::thread::spawn(move || (0..looks).for_each(|_| _ = board.run_one(seat)));
        }
        for _ in 0..batches {
            let visits = Visits(Default::default());
            board.lead(2, &|_, index| _ = visits.add(index), || ());
            assert_eq!([visits.add(0), visits.add(1)], [1, 1]);
        }
    });
}

#[test]
fn a_helper_that_lags_a_batch_runs_each_task_once() {
    check(1, 2, 2);
}

#[test]
fn two_helpers_run_each_task_once() {
    check(2, 1, 1);
}
