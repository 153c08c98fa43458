//! A rayon pool whose threads are JavaScript workers. It is owned rather than global, so that it
//! can be shut down and replaced.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use crossbeam_channel::{Receiver, unbounded};
use crossbeam_deque::Injector;
use rayon::{ThreadBuilder, ThreadPoolBuilder};
use wasm_bindgen::prelude::*;

use super::host;
use crate::error;
use crate::error::Result;
use crate::work::{Control, Threads, Work};

pub type PoolTask = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Runs a task up to its next pause, and says whether it has ended.
pub fn advance(task: &mut PoolTask) -> bool {
    task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

/// A lock-free queue on which jobs take turns, since rayon would finish one before starting the
/// next.
type Queue = Injector<(u32, PoolTask)>;

fn serve(queue: Arc<Queue>, threads: Arc<Threads>) {
    let is_brief = threads.is_iterating();
    while !queue.is_empty() {
        let Some((id, mut task)) = queue.steal().success() else { continue };
        loop {
            if advance(&mut task) {
                drop(task);
                host::job_finished(id);
                break;
            }
            if is_brief || !queue.is_empty() {
                queue.push((id, task));
                break;
            }
        }
        if is_brief {
            return spawn_server(&queue, &threads);
        }
    }
}

fn spawn_server(queue: &Arc<Queue>, threads: &Arc<Threads>) {
    let shared = (queue.clone(), threads.clone());
    threads.pool.spawn(move || serve(shared.0, shared.1));
}

#[wasm_bindgen]
pub struct Pool {
    threads: Option<Arc<Threads>>,
    unstarted: Box<Receiver<ThreadBuilder>>,
    queue: Arc<Queue>,
}

#[wasm_bindgen]
impl Pool {
    /// Queues every thread before any worker exists, so that the caller never meets a lock.
    #[wasm_bindgen(constructor)]
    pub fn new(size: usize) -> Result<Pool> {
        let (sender, unstarted) = unbounded();
        let threads = ThreadPoolBuilder::new()
            .num_threads(size)
            .spawn_handler(|thread| {
                sender.send(thread).map_err(|_| std::io::ErrorKind::Other.into())
            })
            .build()
            .map_err(|_| error!(Unsupported, "a pool of {size} workers could not be made"))?;
        let threads = Threads::new(threads, host::now);
        let queue = Arc::default();
        Ok(Self { threads: Some(Arc::new(threads)), unstarted: Box::new(unstarted), queue })
    }

    /// The argument for `runWorker`, valid until the pool is freed.
    pub fn address(&self) -> *const Receiver<ThreadBuilder> {
        &*self.unstarted
    }

    /// Makes `runWorker` return in every worker once the submitted jobs have ended.
    pub fn close(&mut self) {
        self.threads = None;
    }
}

impl Pool {
    pub fn work(&self, control: Arc<Control>) -> Work {
        Work::new(self.threads.clone(), control)
    }

    pub fn submit(&self, id: u32, task: PoolTask) {
        self.queue.push((id, task));
        spawn_server(&self.queue, self.threads.as_ref().expect("a closed pool takes no jobs"));
    }
}

/// Turns the calling worker into one of the pool's threads.
#[wasm_bindgen(js_name = runWorker)]
pub fn run_worker(address: *const Receiver<ThreadBuilder>) {
    wasm_bindgen_rayon::wbg_rayon_start_worker(address);
}
