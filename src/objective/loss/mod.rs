//! The losses. Each is a file that implements [`LossFunction`], and a line in the list below.

mod gamma;
mod hinge;
mod huber;
mod logistic;
mod poisson;
mod quantile;
mod squared;
mod tweedie;

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::{Criterion, Point, Task};

macro_rules! losses {
    ($($variant:ident = $name:literal in $module:ident,)*) => {
        /// Saved models store these names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Loss {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Loss {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn function(self) -> &'static dyn LossFunction {
                match self { $(Self::$variant => &$module::$variant,)* }
            }
        }

        // These two are in the solvers' inner loops, so they take no virtual call.
        impl Criterion {
            #[inline(always)]
            pub fn at_four(&self, score: f32x4, target: f32x4) -> Point<f32x4> {
                match self.loss { $(Loss::$variant => $module::$variant.at(self, score, target),)* }
            }

            #[inline]
            pub fn expected_curvature(&self, point: Point<f32x4>) -> f32x4 {
                match self.loss { $(Loss::$variant => $module::$variant.expected_curvature(self, point),)* }
            }
        }
    };
}

losses! {
    Logistic = "logistic" in logistic,
    Hinge = "hinge" in hinge,
    Squared = "squared" in squared,
    Poisson = "poisson" in poisson,
    Gamma = "gamma" in gamma,
    Tweedie = "tweedie" in tweedie,
    Huber = "huber" in huber,
    Quantile = "quantile" in quantile,
}

/// What a score stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// A class's log-odds.
    Logit,
    /// A signed distance from the decision boundary.
    Margin,
    /// The predicted number.
    Identity,
    /// The logarithm of the predicted number.
    Log,
}

/// A metric specific to a loss: the weighted mean over the rows of `of(label, score, parameter)`.
pub struct Metric {
    pub name: &'static str,
    pub of: fn(f64, f64, f64) -> f64,
}

/// In the objective that the gap is relative to, a residual is capped at this many standard
/// deviations, so that one outlying label cannot make every other row look well fitted.
const MAX_COUNTED_RESIDUAL: f64 = 20.0;

/// All that the solvers, the tuning and the metrics know of a loss. The defaults suit a smooth one.
pub trait LossFunction {
    fn link(&self) -> Link;

    /// The loss and its derivatives at four scores. A class's target is 0 or 1.
    fn at(&self, criterion: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4>;

    /// The training option that belongs to this loss alone.
    fn option(&self) -> Option<&'static str> {
        None
    }

    /// [`Criterion::parameter`], given the value of [`Self::option`].
    fn parameter(&self, _option: Option<f64>) -> f64 {
        0.0
    }

    /// Under a log link, a label y with the exposure e has the loss of y/e, times e to this power.
    fn exposure_power(&self, _option: Option<f64>) -> f64 {
        0.0
    }

    /// If the label is outside the loss's domain, a description of the valid labels.
    fn refuses(&self, _label: f64) -> Option<&'static str> {
        None
    }

    /// [`Criterion::scale`], from the labels' mean and the residuals' standard deviation.
    fn scale(&self, _option: Option<f64>, mean: f64, _deviation: f64) -> f64 {
        if self.link() == Link::Log { mean } else { 0.0 }
    }

    /// Whether the scale depends on the residuals, so that a first fit must measure them.
    fn needs_residuals(&self, _option: Option<f64>) -> bool {
        false
    }

    /// The best constant score, from the labels' mean and quantile function.
    fn constant(&self, criterion: &Criterion, mean: f64, _quantile: &dyn Fn(f64) -> f64) -> f64 {
        if self.link() == Link::Log { libm::log(criterion.scale.into()) } else { mean }
    }

    /// The curvature of a typical row, or an upper bound over all rows.
    fn typical_curvature(&self, _criterion: &Criterion) -> f64 {
        1.0
    }

    /// The curvature that backfitting uses as a row's weight.
    fn expected_curvature(&self, _criterion: &Criterion, point: Point<f32x4>) -> f32x4 {
        point.curvature
    }

    /// A regression's dispersion, var(ℓ′) / ℓ″, at a fit whose mean loss is `loss`. `optimism` is
    /// the ratio of the expected loss on new rows to `loss`.
    fn dispersion(&self, _criterion: &Criterion, loss: f64, optimism: f64) -> f64 {
        2.0 * loss * optimism
    }

    /// The cap on one row's loss in the objective that the gap is relative to.
    fn max_counted(&self, _criterion: &Criterion) -> f32 {
        f32::MAX
    }

    /// Whether the curvature is the same everywhere.
    fn is_quadratic(&self) -> bool {
        false
    }

    fn metrics(&self) -> &'static [Metric] {
        &[]
    }
}

impl Loss {
    pub fn link(self) -> Link {
        self.function().link()
    }

    pub fn is_regression(self) -> bool {
        matches!(self.link(), Link::Identity | Link::Log)
    }

    pub fn has_probabilities(self) -> bool {
        self.link() == Link::Logit
    }

    /// The task for single-label rows.
    pub fn usual_task(self) -> Task {
        if self.is_regression() { Task::Regression } else { Task::Classes }
    }

    /// The prediction for a regression's score: the inverse link.
    pub fn expected(self, score: f32) -> f64 {
        if self.link() == Link::Log { libm::exp(score.into()) } else { score.into() }
    }

    /// Refuses a regression's label that is outside the loss's domain.
    pub fn check_label(self, row: usize, label: f64) -> crate::error::Result<()> {
        let Some(needed) = self.function().refuses(label) else { return Ok(()) };
        let name = self.name();
        Err(crate::error!(
            InvalidData,
            "the label of row {row} is {label}, and loss '{name}' needs {needed}"
        ))
    }
}
