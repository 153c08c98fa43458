//! A rayon pool, and what its jobs share.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::governor::Governor;

pub struct Threads {
    pub pool: ThreadPool,
    /// In milliseconds. It decides which threads work, and never a result.
    pub(super) clock: fn() -> f64,
    governor: Mutex<Governor>,
    iterating: AtomicUsize,
}

impl Threads {
    pub fn new(pool: ThreadPool, clock: fn() -> f64) -> Self {
        Self { pool, clock, governor: Mutex::default(), iterating: AtomicUsize::new(0) }
    }

    pub(super) fn governor(&self) -> MutexGuard<'_, Governor> {
        self.governor.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a parallel iterator is running. A thread that waits in one steals other tasks
    /// meanwhile, so a task that starts now must end soon, or it could block the iterator's job.
    pub fn is_iterating(&self) -> bool {
        self.iterating.load(SeqCst) > 0
    }

    pub(super) fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        self.iterating.fetch_add(1, SeqCst);
        self.pool.install(|| (0..count).into_par_iter().with_max_len(1).for_each(task));
        self.iterating.fetch_sub(1, SeqCst);
    }
}
