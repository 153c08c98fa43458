//! How long work is spread over workers and cut into slices.
//!
//! A long computation is an `async fn` that takes a [`Work`], does a few milliseconds at a time,
//! and awaits [`Work::pause`] in between. It never waits for anything: being `async` only makes
//! it resumable, so the same code runs on a pool or in slices on a page's main thread. Its result
//! must not depend on how many workers there are.

mod board;
mod crew;
mod governor;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod interleavings;
mod sync;
mod threads;

use std::future::poll_fn;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};

use crate::error::Result;
use crate::{ensure, memory};
use crew::Crew;
pub use threads::Threads;

/// What a caller shares with its running job.
#[derive(Default)]
pub struct Control {
    stop: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
    /// The job counts its own progress, so the steps within it do not.
    counts_itself: AtomicBool,
}

impl Control {
    pub fn stop(&self) {
        self.stop.store(true, SeqCst);
    }

    fn set(&self, done: u64, total: u64) {
        self.total.store(total, SeqCst);
        self.done.store(done, SeqCst);
    }

    /// (done, total).
    pub fn progress(&self) -> (u64, u64) {
        (self.done.load(SeqCst), self.total.load(SeqCst))
    }
}

/// Runs a task for each index below a count.
type Fork = fn(&Crew, usize, &(dyn Fn(usize) + Sync));

const LONG: Fork = |crew, count, task| {
    crew.dismiss();
    crew.threads.run(count, task);
};

struct Items<T>(*mut T);

// SAFETY: it stands for a `&mut [T]`.
unsafe impl<T: Send> Send for Items<T> {}

// SAFETY: each item is reached by the one thread that was given its index.
unsafe impl<T: Send> Sync for Items<T> {}

impl<T> Items<T> {
    fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

#[derive(Default)]
pub struct Work {
    crew: Option<Crew>,
    is_alone: AtomicBool,
    control: Arc<Control>,
}

impl Work {
    /// Work for the polling thread, helped by all but one of the pool's threads.
    pub fn new(threads: Option<Arc<Threads>>, control: Arc<Control>) -> Self {
        Self { crew: threads.map(Crew::new), is_alone: false.into(), control }
    }

    /// For a caller who wants the other cores left free.
    pub fn keep_to_one_thread(&self, is_alone: bool) {
        self.is_alone.store(is_alone, SeqCst);
    }

    pub fn workers(&self) -> usize {
        self.crew.as_ref().filter(|_| !self.is_alone.load(SeqCst)).map_or(1, Crew::size)
    }

    /// Runs `task(index, item)` for every item, in parallel if there are workers. It suits batches
    /// of equal tasks in quick succession, such as SymSGD's rounds.
    pub fn each<T: Send>(&self, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
        self.each_by(Crew::run, items, task);
    }

    /// [`Self::each`] by a parallel iterator, for tasks of about a millisecond or more.
    pub fn each_long<T: Send>(&self, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
        self.each_by(LONG, items, task);
    }

    fn each_by<T: Send>(&self, fork: Fork, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
        let count = items.len();
        let items = Items(items.as_mut_ptr());
        // SAFETY: `each_index` passes each index below `count` exactly once.
        self.each_index(fork, count, &|index| task(index, unsafe { &mut *items.at(index) }));
    }

    /// Out of line, so that a profile shows which work could be shared.
    #[inline(never)]
    fn each_index(&self, fork: Fork, count: usize, task: &(dyn Fn(usize) + Sync)) {
        match &self.crew {
            Some(crew) if count > 1 && self.workers() > 1 => fork(crew, count, task),
            _ => (0..count).for_each(task),
        }
    }

    /// [`Self::each_long`] for many items, with pauses and progress.
    pub async fn each_paced<T: Send>(
        &self,
        items: &mut [T],
        task: impl Fn(usize, &mut T) + Sync,
    ) -> Result<()> {
        let count = items.len();
        let items = Items(items.as_mut_ptr());
        // SAFETY: `each_index_paced` passes each index below `count` at most once.
        self.each_index_paced(count, &|index| task(index, unsafe { &mut *items.at(index) })).await
    }

    async fn each_index_paced(&self, count: usize, task: &(dyn Fn(usize) + Sync)) -> Result<()> {
        let mut done = 0;
        while done < count {
            let wave = (4 * self.workers()).min(count - done);
            self.each_index(LONG, wave, &|index| task(done + index));
            done += wave;
            if !self.control.counts_itself.load(SeqCst) {
                self.control.set(done as u64, count as u64);
            }
            self.pause().await?;
        }
        Ok(())
    }

    /// Calls `task(rows, their part of output)` for runs of `step` rows, each `width` items wide.
    pub async fn fill_rows<T: Send>(
        &self,
        output: &mut [T],
        width: usize,
        step: usize,
        task: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<()> {
        let mut parts = memory::collected(output.chunks_mut(step.saturating_mul(width).max(1)))?;
        self.each_paced(&mut parts, |index, part| {
            task(index * step..index * step + part.len() / width, part);
        })
        .await
    }

    /// Lets other work run, and fails with `Aborted` once the caller has asked to stop.
    pub async fn pause(&self) -> Result<()> {
        let mut paused = false;
        poll_fn(
            |_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending },
        )
        .await;
        ensure!(!self.control.stop.load(SeqCst), Aborted, "the operation was aborted");
        Ok(())
    }

    /// Reports the whole job's progress; a `total` of 0 means unknown.
    pub fn report(&self, done: u64, total: u64) {
        self.control.counts_itself.store(true, SeqCst);
        self.control.set(done, total);
    }

    /// Which of the pool's threads this is; 0 off the pool.
    pub fn current_worker() -> usize {
        rayon::current_thread_index().unwrap_or(0)
    }
}

/// Runs paced work to its end on this thread.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

/// Runs paced work to its end on a new pool of native threads.
#[cfg(test)]
pub fn on_pool<T: Send>(workers: usize, task: impl AsyncFnOnce(&Work) -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build();
    // On a clock that stands still, no helper is ever rested.
    let threads = Arc::new(Threads::new(pool.expect("the system refused a thread"), || 0.0));
    let work = Work::new(Some(threads.clone()), Arc::default());
    threads.pool.install(|| finish(task(&work)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;

    #[test]
    fn every_item_is_visited_once_at_any_pool_size() {
        for workers in [1, 2, 5] {
            on_pool(workers, async |work| {
                for count in (0..3000).map(|round| round % 150) {
                    let mut items = vec![0; count];
                    work.each(&mut items, |index, item| *item += index + 1);
                    work.each_long(&mut items, |index, item| *item += index + 1);
                    assert!(items.into_iter().eq((1..=count).map(|once| 2 * once)));
                }
            });
        }
    }

    #[test]
    fn two_tasks_run_at_the_same_time() {
        let meeting = std::sync::Barrier::new(2);
        let mut workers = [0, 0];
        on_pool(2, async |work| {
            work.each(&mut workers, |_, worker| {
                meeting.wait();
                *worker = Work::current_worker();
            });
        });
        assert_ne!(workers[0], workers[1]);
    }

    #[test]
    fn a_leader_that_falls_asleep_is_woken() {
        let meeting = std::sync::Barrier::new(2);
        let mut finished = [false; 2];
        on_pool(2, async |work| {
            let leader = Work::current_worker();
            work.each(&mut finished, |_, finished| {
                meeting.wait();
                if Work::current_worker() != leader {
                    std::thread::sleep(std::time::Duration::from_millis(50));
                }
                *finished = true;
            });
        });
        assert_eq!(finished, [true; 2]);
    }

    #[test]
    fn work_kept_to_one_thread_is_not_shared() {
        on_pool(3, async |work| {
            work.keep_to_one_thread(true);
            let mut workers = [usize::MAX; 20];
            work.each(&mut workers, |_, worker| {
                std::thread::sleep(std::time::Duration::from_millis(1));
                *worker = Work::current_worker();
            });
            assert_eq!(workers, [Work::current_worker(); 20]);
        });
    }

    #[test]
    fn rows_are_filled_in_their_places() {
        let mut output = [0; 14];
        let fill = |rows: Range<usize>, part: &mut [usize]| {
            rows.zip(part.chunks_mut(2)).for_each(|(row, cells)| cells.fill(row));
        };
        finish(Work::default().fill_rows(&mut output, 2, 3, fill)).unwrap();
        assert_eq!(output, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]);
    }

    #[test]
    fn a_stop_ends_work_at_its_next_pause() {
        let control = Arc::new(Control::default());
        let work = Work::new(None, control.clone());
        let mut items = [false; 100];
        let result = finish(work.each_paced(&mut items, |_, item| {
            *item = true;
            control.stop();
        }));
        assert_eq!(result.unwrap_err().code, Code::Aborted);
        assert!(items[0] && !items[99]);
    }
}
