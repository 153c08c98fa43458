//! Stochastic gradient descent: sequential in `descent`, and on several threads in `parallel`.

pub mod constraint;
pub mod descent;
pub mod learner;
pub mod order;
mod parallel;
pub mod penalty;
pub mod schedule;
pub mod space;
