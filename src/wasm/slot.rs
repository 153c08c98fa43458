//! Objects that pass between JavaScript and its jobs.

use std::sync::{Arc, Mutex};

use crate::error;
use crate::error::Result;

/// A place for a value that one thread holds at a time. It never waits, which a page may not do.
pub struct Slot<T>(Arc<Mutex<Option<T>>>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Slot<T> {
    pub fn new(value: Option<T>) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    fn replace(&self, value: Option<T>) -> Option<T> {
        loop {
            if let Ok(mut held) = self.0.try_lock() {
                return std::mem::replace(&mut held, value);
            }
        }
    }

    pub fn put(&self, value: T) {
        self.replace(Some(value));
    }

    pub fn take(&self) -> Result<T> {
        self.replace(None)
            .ok_or_else(|| error!(Busy, "a running job has this object: await it first"))
    }

    /// Takes the value until the loan is dropped.
    pub fn lend(&self) -> Result<Loan<T>> {
        Ok(Loan { value: Some(self.take()?), slot: self.clone() })
    }
}

pub struct Loan<T> {
    value: Option<T>,
    slot: Slot<T>,
}

impl<T> std::ops::Deref for Loan<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("a loan holds its value until it is dropped")
    }
}

impl<T> std::ops::DerefMut for Loan<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("a loan holds its value until it is dropped")
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        self.slot.replace(self.value.take());
    }
}
