//! Where a leader posts a batch of tasks for spinning helpers to claim. All of the crew's sharing is
//! here, written against `super::sync`, so that the tests can run every interleaving of it under loom.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::SeqCst;

use super::sync::{AtomicBool, AtomicU64, Condvar, Mutex, PATIENCE, UnsafeCell, spin_loop};

/// One bit of `Board::unclaimed` per task.
pub const BATCH: usize = 64;
/// In `Board::unfinished`: the leader has stopped spinning. It is a worker, so it may block.
const ASLEEP: u64 = 1 << 32;

/// Called with the seat that runs it (0 for the leader) and the task's index.
pub type BoardTask<'a> = dyn Fn(usize, usize) + Sync + 'a;

pub struct Board {
    /// Written by the leader only while no task is unclaimed or unfinished.
    task: UnsafeCell<*const BoardTask<'static>>,
    unclaimed: AtomicU64,
    unfinished: AtomicU64,
    leading: AtomicBool,
    alarm: (Mutex<()>, Condvar),
}

// SAFETY: `task` points to a `Sync` closure, and is read only by a thread that holds a claim,
// which it can get only after the leader's write.
unsafe impl Sync for Board {}
// SAFETY: as above; the pointer is not tied to a thread.
unsafe impl Send for Board {}

impl Board {
    pub fn new() -> Self {
        Self {
            task: UnsafeCell::new(&|_, _| ()),
            unclaimed: AtomicU64::new(0),
            unfinished: AtomicU64::new(0),
            leading: AtomicBool::new(false),
            alarm: Default::default(),
        }
    }

    /// Runs from 1 to [`BATCH`] tasks, and calls `summon` once helpers can claim them.
    pub fn lead(&self, count: usize, task: &BoardTask, summon: impl FnOnce()) {
        if self.leading.swap(true, SeqCst) {
            // A nested fork runs on its own thread, since the helpers are taken.
            return (0..count).for_each(|index| task(0, index));
        }
        // SAFETY: no task is open, so nobody reads the cell; `Joining` outlasts every use of the
        // closure, which makes up for the lifetime erased here.
        self.task.with_mut(|cell| unsafe {
            *cell = std::mem::transmute::<&BoardTask, *const BoardTask<'static>>(task);
        });
        self.unfinished.store(count as u64, SeqCst);
        self.unclaimed.swap(u64::MAX >> (BATCH - count), SeqCst);
        let _joining = Joining(self);
        summon();
        while self.run_one(0) {}
    }

    /// Runs one task, if any is left. A seat prefers the task of its own number, so that a block's
    /// weights stay in one core's cache from round to round.
    pub fn run_one(&self, seat: usize) -> bool {
        let unclaimed = self.unclaimed.load(SeqCst);
        if unclaimed == 0 {
            return false;
        }
        let index = (unclaimed.rotate_right(seat as u32).trailing_zeros() as usize + seat) % BATCH;
        if self.unclaimed.fetch_and(!(1 << index), SeqCst) & (1 << index) != 0 {
            let _claim = Claim(self);
            // SAFETY: the leader keeps the closure alive until every claim is given up.
            self.task.with(|task| unsafe { (**task)(seat, index) });
        }
        true
    }

    fn await_helpers(&self) {
        for _ in 0..PATIENCE {
            if self.unfinished.load(SeqCst) == 0 {
                return;
            }
            spin_loop();
        }
        let mut held = self.alarm.0.lock().unwrap_or_else(PoisonError::into_inner);
        while self.unfinished.fetch_or(ASLEEP, SeqCst) & !ASLEEP != 0 {
            held = self.alarm.1.wait(held).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

/// Counts a task as finished, even in a panic.
struct Claim<'a>(&'a Board);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if self.0.unfinished.fetch_sub(1, SeqCst) == ASLEEP + 1 {
            let _held = self.0.alarm.0.lock();
            self.0.alarm.1.notify_one();
        }
    }
}

/// Keeps the leader, and so the closure, in place until the helpers are done, even in a panic.
struct Joining<'a>(&'a Board);

impl Drop for Joining<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let abandoned = self.0.unclaimed.swap(0, SeqCst).count_ones();
            self.0.unfinished.fetch_sub(abandoned.into(), SeqCst);
        }
        self.0.await_helpers();
        self.0.leading.store(false, SeqCst);
    }
}
