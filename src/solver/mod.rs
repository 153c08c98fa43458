//! The solvers: `symsgd` for passes over rows, `lbfgs` for the exact optimum, and `backfit` for a table's terms.

pub mod backfit;
pub mod lbfgs;
pub mod symsgd;
