//! Fork and join in under a microsecond.
//!
//! A round of SymSGD can be as short as 10 µs, and waking a sleeping rayon thread takes longer
//! than that. So helpers are rayon tasks that spin for a while between batches, and go back to
//! the pool when none comes. The leader takes every task that no helper has claimed, so it never
//! depends on a helper being free, and never runs another job's work while it waits.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use super::Threads;
use super::board::{BATCH, Board};
use super::sync::PATIENCE;

/// A job's helpers take part in this many batches before the governor may rest them, so that load
/// during an earlier job does not keep this one from its workers.
const FIRST_BATCHES: usize = 2;

struct CrewState {
    board: Board,
    /// A helper whose seat is not below this goes back to the pool.
    open_seats: AtomicUsize,
    /// Whether a helper is queued or running for each seat but the leader's.
    seats: Vec<AtomicBool>,
}

impl CrewState {
    fn help(&self, seat: usize, threads: &Threads) {
        let mut idle = 0;
        let patience = if threads.is_iterating() { 1 } else { PATIENCE };
        while idle < patience && seat < self.open_seats.load(SeqCst) {
            idle = if self.board.run_one(seat) { 0 } else { idle + 1 };
            std::hint::spin_loop();
        }
        self.seats[seat].store(false, SeqCst);
    }
}

/// The number of tasks done (the low byte) and their total nanoseconds, in one atomic word.
#[derive(Default)]
struct TaskTimes(AtomicU64);

impl TaskTimes {
    fn add(&self, milliseconds: f64) {
        self.0.fetch_add(((milliseconds * 1e6) as u64) << 8 | 1, SeqCst);
    }

    /// The mean milliseconds per task, if any ran.
    fn mean(self) -> Option<f64> {
        let word = self.0.into_inner();
        (word != 0).then(|| (word >> 8) as f64 / 1e6 / f64::from(word as u8))
    }
}

pub struct Crew {
    pub threads: Arc<Threads>,
    shared: Arc<CrewState>,
    /// Batches in which a helper did a task.
    helped: AtomicUsize,
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.dismiss();
    }
}

impl Crew {
    pub fn new(threads: Arc<Threads>) -> Self {
        let seats = (0..threads.pool.current_num_threads().min(BATCH)).map(|_| false.into());
        let shared =
            CrewState { board: Board::new(), open_seats: 0.into(), seats: seats.collect() };
        Self { threads, shared: Arc::new(shared), helped: 0.into() }
    }

    pub fn size(&self) -> usize {
        self.shared.seats.len()
    }

    /// Gives the helpers' threads back to the pool, until the next batch.
    pub fn dismiss(&self) {
        self.shared.open_seats.store(0, SeqCst);
    }

    pub fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        for first in (0..count).step_by(BATCH) {
            self.run_batch(BATCH.min(count - first), &|index| task(first + index));
        }
    }

    fn run_batch(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let clock = self.threads.clock;
        let start = clock();
        let allowed = self.threads.governor().seats(self.size(), start);
        let seats = if self.helped.load(SeqCst) < FIRST_BATCHES { self.size() } else { allowed };
        if self.shared.open_seats.load(SeqCst) != seats {
            self.shared.open_seats.store(seats, SeqCst);
        }
        if seats == 1 {
            return (0..count).for_each(task);
        }
        let paces = [TaskTimes::default(), TaskTimes::default()];
        let timed = |seat: usize, index| {
            let start = clock();
            task(index);
            paces[seat.min(1)].add(clock() - start);
        };
        self.shared.board.lead(count, &timed, || self.summon(seats.min(count)));
        let paces = paces.map(TaskTimes::mean);
        self.helped.fetch_add(paces[1].is_some().into(), SeqCst);
        // Either the leader or a helper may have been preempted, so trust the faster mean.
        let pace = paces.into_iter().flatten().fold(f64::INFINITY, f64::min);
        let end = clock();
        self.threads.governor().record(pace * count as f64, end - start, end);
    }

    fn summon(&self, seats: usize) {
        for seat in 1..seats {
            if !self.shared.seats[seat].load(SeqCst) {
                self.shared.seats[seat].store(true, SeqCst);
                let shared = self.shared.clone();
                let threads = self.threads.clone();
                self.threads.pool.spawn_fifo(move || shared.help(seat, &threads));
            }
        }
    }
}
