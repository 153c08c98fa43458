//! Fork and join in under a microsecond.
//!
//! A round of SymSGD can be as short as 10 µs, and waking a sleeping rayon thread takes longer
//! than that. So helpers are rayon tasks that spin for a while between batches, and go back to
//! the pool when none comes. The leader takes every task that no helper has claimed, so it never
//! depends on a helper being free, and never runs another job's work while it waits.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use rayon::ThreadPool;

/// One bit of `Board::unclaimed` per task.
const BATCH: usize = 64;
/// Looks at the board before a thread gives its core up: about a millisecond, since waking
/// is slow. It must give up, since on a busy machine the thread it waits for may need that core.
const PATIENCE: u32 = if cfg!(target_arch = "wasm32") { 600_000 } else { 10_000 };

type Task<'a> = dyn Fn(usize) + Sync + 'a;

struct Board {
    /// Written by the leader only while no task is unclaimed or unfinished.
    task: UnsafeCell<*const Task<'static>>,
    unclaimed: AtomicU64,
    unfinished: AtomicUsize,
    leading: AtomicBool,
    /// The job is over, and the next one needs the helpers' threads.
    dismissed: AtomicBool,
    /// For a leader that has stopped spinning. It is a worker, so it may block.
    asleep: AtomicBool,
    alarm: (Mutex<()>, Condvar),
    /// Whether a helper is queued or running for each seat but the leader's.
    seats: Vec<AtomicBool>,
}

// SAFETY: `task` points to a `Sync` closure, and is read only by a thread that holds a claim,
// which it can get only after the leader's write.
unsafe impl Sync for Board {}
// SAFETY: as above; the pointer is not tied to a thread.
unsafe impl Send for Board {}

impl Board {
    /// Runs one task, if any is left. A seat prefers the task of its own number, so that a block's
    /// weights stay in one core's cache from round to round.
    fn run_one(&self, seat: usize) -> bool {
        let unclaimed = self.unclaimed.load(SeqCst);
        if unclaimed == 0 {
            return false;
        }
        let index = (unclaimed.rotate_right(seat as u32).trailing_zeros() as usize + seat) % BATCH;
        if self.unclaimed.fetch_and(!(1 << index), SeqCst) & (1 << index) != 0 {
            // SAFETY: the leader keeps the closure alive until `unfinished` is zero.
            unsafe { (**self.task.get())(index) };
            if self.unfinished.fetch_sub(1, SeqCst) == 1 && self.asleep.load(SeqCst) {
                let _held = self.alarm.0.lock();
                self.alarm.1.notify_one();
            }
        }
        true
    }

    fn await_helpers(&self) {
        for _ in 0..PATIENCE {
            if self.unfinished.load(SeqCst) == 0 {
                return;
            }
            std::hint::spin_loop();
        }
        self.asleep.store(true, SeqCst);
        let held = self.alarm.0.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.alarm.1.wait_while(held, |()| self.unfinished.load(SeqCst) != 0));
        self.asleep.store(false, SeqCst);
    }

    fn help(&self, seat: usize) {
        let mut idle = 0;
        while idle < PATIENCE && !self.dismissed.load(SeqCst) {
            idle = if self.run_one(seat) { 0 } else { idle + 1 };
            std::hint::spin_loop();
        }
        self.seats[seat].store(false, SeqCst);
    }
}

/// Keeps the leader, and so the closure, in place until the helpers are done, even in a panic.
struct Joining<'a>(&'a Board);

impl Drop for Joining<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let abandoned = self.0.unclaimed.swap(0, SeqCst).count_ones() as usize;
            self.0.unfinished.fetch_sub(abandoned + 1, SeqCst);
        }
        self.0.await_helpers();
        self.0.leading.store(false, SeqCst);
    }
}

struct Items<T>(*mut T);

// SAFETY: each item is reached by the one thread that claimed its index.
unsafe impl<T: Send> Sync for Items<T> {}

impl<T> Items<T> {
    fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

pub struct Crew {
    pool: Arc<ThreadPool>,
    board: Arc<Board>,
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.board.dismissed.store(true, SeqCst);
    }
}

/// Runs `task(index, item)` for every item, with the crew's help if there is one.
pub fn each<T: Send>(crew: Option<&Crew>, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
    let (count, items) = (items.len(), Items(items.as_mut_ptr()));
    // SAFETY: `each_index` passes each index below `count` exactly once.
    each_index(crew, count, &|index| task(index, unsafe { &mut *items.at(index) }));
}

/// Not generic, so that the wasm has it once.
#[inline(never)]
fn each_index(crew: Option<&Crew>, count: usize, task: &Task) {
    let Some(crew) = crew.filter(|_| count > 1) else { return (0..count).for_each(task) };
    for first in (0..count).step_by(BATCH) {
        crew.run(BATCH.min(count - first), &|index| task(first + index));
    }
}

impl Crew {
    pub fn new(pool: Arc<ThreadPool>) -> Self {
        let board = Board {
            task: UnsafeCell::new(&|_| ()),
            unclaimed: AtomicU64::new(0),
            unfinished: AtomicUsize::new(0),
            leading: AtomicBool::new(false),
            dismissed: AtomicBool::new(false),
            asleep: AtomicBool::new(false),
            alarm: Default::default(),
            seats: (0..pool.current_num_threads().min(BATCH)).map(|_| false.into()).collect(),
        };
        Self { pool, board: Arc::new(board) }
    }

    pub fn size(&self) -> usize {
        self.board.seats.len()
    }

    fn run(&self, count: usize, task: &Task) {
        let board = &*self.board;
        if board.leading.swap(true, SeqCst) {
            // A task that forks again finds the helpers taken.
            return (0..count).for_each(task);
        }
        // SAFETY: no task is open, so nobody reads the cell; `Joining` outlasts every use of the
        // closure, which makes up for the lifetime erased here.
        unsafe { *board.task.get() = std::mem::transmute::<&Task, *const Task<'static>>(task) };
        board.unfinished.store(count, SeqCst);
        board.unclaimed.store(u64::MAX >> (BATCH - count), SeqCst);
        for seat in 1..count.min(self.size()) {
            if !board.seats[seat].load(SeqCst) {
                board.seats[seat].store(true, SeqCst);
                let board = self.board.clone();
                self.pool.spawn_fifo(move || board.help(seat));
            }
        }
        let _joining = Joining(board);
        while board.run_one(0) {}
    }
}
