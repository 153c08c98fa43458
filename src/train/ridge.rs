//! Chooses the L2 penalty for narrow data by maximising the evidence (marginal likelihood).
//!
//! MacKay's (1992) fixed point: penalty = ½ · dispersion · effective degrees of freedom / rows.

use super::holdout;
use super::temperature::{HeldOutLoss, Scores};
use crate::constants::MIN_LOGISTIC_DISPERSION;
use crate::error::Result;
use crate::objective::{Examples, Penalty, Weights};
use crate::solver::lbfgs::{Lbfgs, Problem};
use crate::work::Work;

/// Large data is sampled. The sample is the largest of an eighth of the rows, `MIN_SAMPLE_ROWS`,
/// and the rows that cost `SAMPLE_WORK`.
const MIN_SAMPLE_ROWS: usize = 12_000;
const SAMPLE_WORK: f64 = 4e6;
/// Fewer rows than this say nothing about the penalty.
const MIN_ROWS: usize = 20;
/// Bounds, as multiples of the default penalty. Separable classes always favour less, so their
/// floor is high; a regression target can be an exact difference of nearly collinear features.
const MIN_FOR_CLASSES: f64 = 1e-3;
const MIN_FOR_NUMBERS: f64 = 1e-9;
const MAX_RIDGE: f64 = 1e4;
const DISPERSION_ROWS: usize = 2000;
const MAX_STEPS: usize = 8;
/// The largest factor by which one step changes the ridge, and the factor that counts as converged.
const MAX_CHANGE: f64 = 100.0;
const SETTLED_CHANGE: f64 = 1.5;
/// The optimality gap and the sweep limit of each pilot fit.
const PILOT_GAP: f64 = 1e-2;
const PILOT_SWEEPS: u32 = 12;

/// An L-BFGS fit on a sample of the rows, used to choose hyperparameters.
pub struct Pilot {
    rows: Vec<u32>,
    /// The problem restricted to the sample.
    pub problem: Problem,
    pub solver: Lbfgs,
    /// The full problem's rows divided by the sample's.
    ratio: f64,
}

/// The sample of `rows` for a pilot fit. Rows of weight 0 are left out.
pub fn pilot_rows(problem: &Problem, examples: &Examples, mut rows: Vec<u32>) -> Vec<u32> {
    rows.retain(|&row| examples.facts[row as usize].weight > 0.0);
    let affordable = (SAMPLE_WORK / problem.features.row_work) as usize;
    let size = affordable.max(MIN_SAMPLE_ROWS).max(rows.len() / 8);
    holdout::sample(rows, size)
}

impl Pilot {
    pub fn new(problem: &Problem, examples: &Examples, rows: Vec<u32>) -> Result<Self> {
        let weight = rows.iter().map(|&row| f64::from(examples.facts[row as usize].weight)).sum();
        let start = Weights::new(problem.dimensions.features, &problem.baseline.bias, |_, _| {})?;
        let ratio = problem.rows / weight;
        let problem = Problem { rows: weight, ..problem.clone() };
        Ok(Self { rows, solver: Lbfgs::new(&start, &problem)?, problem, ratio })
    }

    /// Refits, starting from the last solution. `penalty` is the full problem's, and is scaled by
    /// `ratio` to keep its strength against the summed loss.
    pub async fn fit(&mut self, penalty: &Penalty, examples: &Examples, work: &Work) -> Result<()> {
        let own = Penalty { l2: penalty.l2 * self.ratio, ..penalty.clone() };
        let old = std::mem::replace(&mut self.problem.penalty, own);
        let Self { solver, problem, rows, .. } = self;
        solver.change_penalty(&old, problem, work).await?;
        for _ in 0..PILOT_SWEEPS {
            solver.sweep(problem, examples, rows, work).await?;
            if solver.has_stalled() || solver.gap(problem).is_some_and(|gap| gap <= PILOT_GAP) {
                break;
            }
        }
        Ok(())
    }

    /// The dispersion, Var(loss gradient) / curvature, given the fit's mean loss and degrees of
    /// freedom.
    fn dispersion(&self, examples: &Examples, loss: f64, freedom: f64) -> Result<f64> {
        let criterion = self.problem.criterion;
        let rows = self.rows.len() as f64;
        if criterion.loss.is_regression() {
            let optimism = rows / (rows - freedom).max(1.0);
            return Ok(criterion.loss.function().dispersion(&criterion, loss, optimism));
        }
        let judge = HeldOutLoss::of(&self.problem);
        let sample = holdout::sample(self.rows.clone(), DISPERSION_ROWS);
        let weights = self.solver.weights(&self.problem);
        let scores = Scores::of(&(&weights).into(), examples, &sample, judge)?;
        Ok(scores.dispersion(judge).clamp(MIN_LOGISTIC_DISPERSION, 1.0))
    }
}

/// The best multiple of the problem's penalty. `rows` may be only some of the problem's.
pub async fn by_evidence(
    problem: &Problem,
    examples: &Examples,
    rows: Vec<u32>,
    work: &Work,
) -> Result<f64> {
    let usual = Penalty { l1: 0.0, ..problem.penalty.clone() };
    let rows = pilot_rows(problem, examples, rows);
    if rows.len() < MIN_ROWS {
        return Ok(f64::from(problem.penalty.l1 == 0.0));
    }
    let mut pilot =
        Pilot::new(&Problem { penalty: usual.clone(), ..problem.clone() }, examples, rows)?;
    let least =
        if problem.criterion.loss.is_regression() { MIN_FOR_NUMBERS } else { MIN_FOR_CLASSES };
    let mut ridge = 4.0;
    let mut l1_share = 0.0;
    for _ in 0..MAX_STEPS {
        pilot.fit(&Penalty { l2: usual.l2 * ridge, ..usual.clone() }, examples, work).await?;
        let freedom = pilot.solver.degrees_of_freedom(&pilot.problem, work)?;
        let Some((fit, freedom)) = pilot.solver.iterate.as_ref().zip(freedom) else { break };
        let wanted =
            0.5 * freedom * pilot.dispersion(examples, fit.loss, freedom)? / pilot.problem.rows;
        let change = (wanted / fit.penalty).clamp(1.0 / MAX_CHANGE, MAX_CHANGE);
        let next = (ridge * change).clamp(least, MAX_RIDGE);
        if next.is_nan() {
            break;
        }
        let l1 = Penalty { l2: 0.0, ..problem.penalty.clone() }
            .value(&pilot.solver.weights(problem), work);
        l1_share = l1 * pilot.ratio / (2.0 * wanted);
        let change = next / std::mem::replace(&mut ridge, next);
        if change.max(1.0 / change) < SETTLED_CHANGE {
            break;
        }
    }
    // Reduce the ridge by what L1 already regularises: a user who sets L1 wants sparse weights.
    Ok(ridge * (1.0 - l1_share).clamp(0.0, 1.0).max(0.0))
}

/// Extrapolates a relative penalty chosen on a `share` of the rows: relative^√share, if below 1.
/// Small samples are easily separable and favour too little regularisation, so it is pulled to 1.
pub fn carried_over(relative: f64, share: f64) -> f64 {
    if relative < 1.0 && relative > 0.0 {
        libm::pow(relative, share.min(1.0).sqrt())
    } else {
        relative
    }
}
