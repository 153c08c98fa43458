//! Long work as an object that JavaScript starts, watches, stops and collects.

use std::sync::Arc;

use wasm_bindgen::prelude::*;

use super::pool::{Pool, PoolTask, advance};
use super::slot::Slot;
use crate::error::Result;
use crate::work::{Control, Work};

/// A result still to be converted to a `JsValue`, which is only valid on the calling thread.
type JobResult = Box<dyn FnOnce() -> Result<JsValue> + Send>;

#[wasm_bindgen]
pub struct Job {
    begin: Option<Box<dyn FnOnce(Work) -> PoolTask>>,
    sliced: Option<PoolTask>,
    control: Arc<Control>,
    outcome: Slot<JobResult>,
}

impl Job {
    /// A job whose result JavaScript can take as it is: `Job::new(|work| async move { … })`.
    pub fn new<T, F>(body: impl FnOnce(Work) -> F + 'static) -> Self
    where
        T: Into<JsValue> + Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Self::converting(body, |value| Ok(value.into()))
    }

    /// A job whose result goes through `convert` on the calling thread.
    pub fn converting<T, F>(
        body: impl FnOnce(Work) -> F + 'static,
        convert: fn(T) -> Result<JsValue>,
    ) -> Self
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let outcome = Slot::<JobResult>::new(None);
        let destination = outcome.clone();
        let begin = move |work| -> PoolTask {
            let running = body(work);
            Box::pin(async move {
                let result = running.await;
                destination.put(Box::new(move || convert(result?)));
            })
        };
        Self { begin: Some(Box::new(begin)), sliced: None, control: Arc::default(), outcome }
    }

    /// Runs the job to its end on this thread, and drops everything that it captured.
    pub fn finished(mut self) -> Self {
        while !self.step() {}
        Self { sliced: None, ..self }
    }
}

#[wasm_bindgen]
impl Job {
    /// Runs the job on the pool, which calls `host.jobFinished(id)` at its end.
    pub fn submit(&mut self, pool: &Pool, id: u32) {
        if let Some(begin) = self.begin.take() {
            pool.submit(id, begin(pool.work(self.control.clone())));
        }
    }

    /// Runs a few milliseconds of the job on this thread, and says whether it has ended.
    pub fn step(&mut self) -> bool {
        if let Some(begin) = self.begin.take() {
            self.sliced = Some(begin(Work::new(None, self.control.clone())));
        }
        self.sliced.as_mut().is_none_or(advance)
    }

    #[wasm_bindgen(js_name = hasBegun)]
    pub fn has_begun(&self) -> bool {
        self.begin.is_none()
    }

    pub fn stop(&self) {
        self.control.stop();
    }

    /// `[done, total]`.
    pub fn progress(&self) -> Vec<f64> {
        let (done, total) = self.control.progress();
        vec![done as f64, total as f64]
    }

    pub fn result(&self) -> Result<JsValue> {
        self.outcome.take()?()
    }
}
