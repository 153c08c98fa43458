//! Chooses the learning rate and the temperature by short SGD runs, scored on held-out rows.
//!
//! Total rate = Σ over passes of the mean learning rate = peak · passes / 2. With no penalty it is
//! the regulariser, as in early stopping. At equal total rate, one pass gives about the held-out
//! loss and the temperature of three, so a trial is a third as long as the run.

use std::ops::Range;

use super::holdout::{self, Holdout};
use super::temperature::{HeldOutLoss, Scores, Temperature};
use crate::constants::STRETCH_WORK;
use crate::data::Split;
use crate::error::Result;
use crate::memory;
use crate::objective::{Criterion, Examples, ExamplesBuilder};
use crate::random::Random;
use crate::solver::symsgd::descent::{Descent, Ramp, WeightTable};
use crate::solver::symsgd::order;
use crate::solver::symsgd::space::Space;
use crate::work::Work;

/// The default total rate times a typical row's curvature. The best rate lies within 10× of it.
const USUAL_RATE: f64 = 1.125;
/// The ratio between neighbouring trial rates. The loss is nearly flat over such a range.
const RATE_RATIO: f64 = 4.0;
const MAX_TRIALS: usize = 8;
/// Each step up in rate must gain this fraction of [`at_stake`], since the full run sees each row
/// more often than a trial does, and so overfits sooner.
const HANDICAP: f64 = 0.03;
/// Each step up gains about a quarter of the last, so another is tried only after this much gain.
const STEEP_GAIN: f64 = 4.0 * HANDICAP;
/// Regrets within about this much are indistinguishable.
const NOISE: f64 = 0.01;
/// A regression below this fraction of the baseline loss tries more passes, within the next two
/// limits.
const PRECISE_SHARE: f64 = 0.25;
const MAX_PASSES: u32 = 100;
const MAX_TRIAL_WORK: f64 = 1e9;
/// Fewer rows than this say nothing about the rate.
const MIN_TRIAL_ROWS: usize = 20;
/// A ridge shrinks weights as much as early stopping when 1 / (l2 · rows) = this · total rate.
const RIDGE_RATIO: f64 = 1.5;

pub fn usual_rate(criterion: Criterion, space: &Space) -> f64 {
    USUAL_RATE / (criterion.typical_curvature() * space.mean_norm)
}

/// The default number of passes: more when there are few rows per class.
pub fn usual_passes(rows: f64, outputs: usize) -> u32 {
    match rows / outputs.max(2) as f64 {
        ..30.0 => 10,
        ..300.0 => 5,
        ..1e5 => 3,
        _ => 2,
    }
}

/// So many rows that their best rate extrapolates to any more. A regression has no such number,
/// since its trials also choose its passes.
pub fn ample_rows(criterion: Criterion, outputs: usize) -> Option<usize> {
    (!criterion.loss.is_regression()).then(|| outputs.max(2).saturating_mul(1 << 16))
}

/// Extrapolates the best total rate on a `share` of the rows to all rows: rate · ∛share.
pub fn rate_for_all_rows(total_rate: f64, share: f64) -> f64 {
    total_rate * libm::cbrt(share)
}

/// The ridge whose optimum resembles SGD stopped at `total_rate`, as a multiple of `space`'s
/// penalty.
pub fn equivalent_ridge(total_rate: f64, space: &Space, rows: f64) -> f64 {
    let ridge = 1.0 / (RIDGE_RATIO * total_rate * rows * space.typical_decay);
    if ridge.is_finite() { ridge } else { 1.0 }
}

/// What a trial found.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub total_rate: f64,
    /// The trial's passes, if it needed more than the default.
    pub passes: Option<u32>,
    pub temperature: Temperature,
    /// Summed over the held-out rows; infinite if it diverged.
    pub loss: f64,
    /// Σ wⱼ²/pⱼ / Σ|wⱼ|, with pⱼ feature j's step size: a typical |wⱼ|/pⱼ. 0 unless measured.
    pub weight_size: f64,
}

impl Outcome {
    pub fn untried(total_rate: f64) -> Self {
        Self {
            total_rate,
            passes: None,
            temperature: Temperature::NEUTRAL,
            loss: 0.0,
            weight_size: 0.0,
        }
    }

    fn of(total_rate: f64, scores: &Scores, judge: HeldOutLoss, is_tempered: bool) -> Self {
        let (temperature, loss) = match is_tempered {
            true => scores.fit(judge),
            false => (Temperature::NEUTRAL, scores.loss(judge, Temperature::NEUTRAL)),
        };
        let loss = if loss.is_finite() { loss } else { f64::INFINITY };
        Self { temperature, loss, ..Self::untried(total_rate) }
    }

    /// The `l1` that pulls on a typical weight as hard as the equivalent ridge does.
    pub fn equivalent_l1(&self, rows: f64) -> f64 {
        self.weight_size / (RIDGE_RATIO * self.total_rate * rows)
    }
}

/// The scale for comparing trial losses: min(loss, baseline − loss), with a floor. For classifiers
/// the floor is 5% of the baseline, since separable classes would favour ever higher rates.
fn at_stake(loss: f64, baseline: f64, criterion: Criterion) -> f64 {
    let floor = 0.05 * if criterion.loss.is_regression() { loss } else { loss.max(baseline) };
    loss.min(baseline - loss).max(floor)
}

/// Each outcome's loss above the best, as a fraction of [`at_stake`], after the handicap on high
/// rates. `outcomes` are sorted by rate.
fn regrets(outcomes: &[Outcome], baseline: f64, criterion: Criterion, space: &Space) -> Vec<f64> {
    let usual = usual_rate(criterion, space);
    let least = |losses: &[f64]| losses.iter().copied().fold(f64::INFINITY, f64::min);
    let losses: Vec<f64> = outcomes.iter().map(|outcome| outcome.loss).collect();
    let stake = at_stake(least(&losses), baseline, criterion) + f64::MIN_POSITIVE;
    if !stake.is_finite() {
        return (0..losses.len()).map(|at| at as f64).collect();
    }
    let handicapped = outcomes.iter().map(|outcome| {
        let steps = libm::log(outcome.total_rate / usual) / libm::log(RATE_RATIO) + 0.5;
        (outcome.loss - least(&losses)) / stake + HANDICAP * steps.max(0.0)
    });
    let handicapped: Vec<f64> = handicapped.collect();
    handicapped.iter().map(|loss| loss - least(&handicapped)).collect()
}

/// Averages the outcomes with weights exp(−regret / NOISE), since the best rate lies between near
/// ties.
fn blend(outcomes: &[Outcome], regrets: &[f64], learned_share: f64) -> Outcome {
    let weights: Vec<f64> = regrets.iter().map(|regret| libm::exp(-regret / NOISE)).collect();
    let mean = |of: &dyn Fn(&Outcome) -> f64| {
        let near = outcomes.iter().zip(&weights).filter(|&(_, &weight)| weight > 0.0);
        near.map(|(outcome, weight)| weight * of(outcome)).sum::<f64>()
            / weights.iter().sum::<f64>()
    };
    let temperature = Temperature {
        factor: libm::exp(mean(&|it| libm::log(it.temperature.factor))),
        shift: mean(&|it| it.temperature.shift),
    };
    Outcome {
        total_rate: libm::exp(mean(&|it| libm::log(it.total_rate))),
        passes: None,
        temperature: temperature.for_all_rows(learned_share),
        loss: mean(&|it| it.loss),
        weight_size: mean(&|it| it.weight_size),
    }
}

/// One run of sequential SGD, whose rate falls linearly from `peak` to zero.
struct Trial {
    table: WeightTable,
    peak: f64,
}

/// Runs the trials in parallel, each over its rows. `part` is the rows' span of the whole run, in
/// 0..1.
async fn learn(
    trials: &mut [(&mut Trial, &[u32])],
    descent: &Descent<'_>,
    part: Range<f64>,
    work: &Work,
) -> Result<()> {
    let Some(longest) = trials.iter().map(|(_, rows)| rows.len()).max() else { return Ok(()) };
    let stretch = (STRETCH_WORK / descent.chunk.row_work(&trials[0].0.table)) as usize + 1;
    for done in (0..longest).step_by(stretch) {
        work.each(trials, |_, (trial, rows)| {
            let slope = -trial.peak * (part.end - part.start) / rows.len() as f64;
            let ramp = Ramp { start: trial.peak * (1.0 - part.start), slope }.after(done);
            let now = &rows[done.min(rows.len())..rows.len().min(done + stretch)];
            descent.run(&mut trial.table, None, now, ramp, None);
        });
        work.pause().await?;
    }
    Ok(())
}

fn weight_size(table: &WeightTable, space: &Space) -> f64 {
    let mut squares = 0.0;
    let mut sizes = f64::MIN_POSITIVE;
    for (feature, &step) in space.steps.iter().enumerate().filter(|&(_, &step)| step > 0.0) {
        for &weight in table.weights(feature) {
            squares += f64::from(weight).powi(2) / f64::from(step);
            sizes += f64::from(weight.abs());
        }
    }
    squares / sizes
}

/// Trials on rows in memory.
pub struct Trials<'a> {
    pub descent: Descent<'a>,
    /// The weights to start from.
    pub start: &'a WeightTable,
    pub judge: HeldOutLoss<'a>,
    /// The passes of the run being tuned.
    pub passes: u32,
    /// Whether the run may be given more passes.
    pub may_lengthen: bool,
    pub shuffles: bool,
    pub is_tempered: bool,
    /// Whether `start` is already trained, so that its loss is the baseline.
    pub is_warm: bool,
    pub measures_weights: bool,
    pub may_have_copies: bool,
}

struct Fold {
    /// The training rows in order, for all passes end to end.
    order: Vec<u32>,
    held: Vec<u32>,
}

impl Trials<'_> {
    /// The best total rate for `rows`, or the `given` one, with its temperature.
    pub async fn choose(&self, rows: &[u32], given: Option<f64>, work: &Work) -> Result<Outcome> {
        let usual = usual_rate(self.descent.criterion, self.descent.space);
        let examples = self.descent.chunk.examples();
        let mut rows = memory::copied(rows)?;
        rows.retain(|&row| examples.facts[row as usize].weight > 0.0);
        if rows.len() < MIN_TRIAL_ROWS || (given.is_some() && !self.is_tempered) {
            return Ok(Outcome::untried(given.unwrap_or(usual * RATE_RATIO.sqrt())));
        }
        let outputs = self.start.outputs();
        let holdout = Holdout::new(rows.len() as f64, self.judge.criterion.task, outputs)
            .by_content(self.may_have_copies);
        let splits = holdout.splits(examples, &rows)?;
        let passes = usual_passes(rows.len() as f64, outputs).min(self.passes);
        let passes = (passes / 3).max(1);
        let folds = self.folds(&splits, passes)?;
        let first = [usual / RATE_RATIO.sqrt(), usual * RATE_RATIO.sqrt()];
        let first = if given.is_some() { given.as_slice() } else { &first };
        let (mut outcomes, mut baseline) = self.try_rates(first, &folds, passes, work).await?;
        if self.is_warm {
            let loss = |fold: &Fold| {
                Ok(Scores::of(&self.start.into(), examples, &fold.held, self.judge)?
                    .loss(self.judge, Temperature::NEUTRAL))
            };
            baseline = folds.iter().map(loss).sum::<Result<f64>>()?;
        }

        let mut best = loop {
            let regrets = regrets(&outcomes, baseline, self.judge.criterion, self.descent.space);
            let count = outcomes.len();
            let may_walk = count < MAX_TRIALS;
            let (place, rate) = match regrets[..] {
                [.., next, 0.0] if may_walk && next > STEEP_GAIN => {
                    (count, outcomes[count - 1].total_rate * RATE_RATIO)
                }
                [0.0, next, ..] if may_walk && next > HANDICAP + NOISE => {
                    (0, outcomes[0].total_rate / RATE_RATIO)
                }
                _ => break blend(&outcomes, &regrets, holdout.learned_share()),
            };
            outcomes.insert(place, self.try_rates(&[rate], &folds, passes, work).await?.0[0]);
        };

        // A low-noise regression is limited by optimisation, not by data, so try more passes.
        let is_precise =
            self.judge.criterion.loss.is_regression() && best.loss < PRECISE_SHARE * baseline;
        let pass_work = rows.len() as f64 * self.descent.chunk.row_work(self.start);
        let mut passes = passes;
        while is_precise && self.may_lengthen && given.is_none() {
            passes *= 3;
            if passes > MAX_PASSES || f64::from(passes) * pass_work > MAX_TRIAL_WORK {
                break;
            }
            let folds = self.folds(&splits, passes)?;
            let longer = self.try_rates(&[2.0 * best.total_rate], &folds, passes, work).await?.0[0];
            if longer.loss > (1.0 - STEEP_GAIN) * best.loss {
                break;
            }
            best = Outcome { passes: Some(passes.max(self.passes)), ..longer };
        }
        Ok(best)
    }

    /// As [`Self::choose`], with the rate extrapolated from `size` of the rows. A strong temperature
    /// depends on the number of rows, so it takes one more trial, on all of them.
    pub async fn choose_on_sample(
        &self,
        rows: &[u32],
        size: usize,
        work: &Work,
    ) -> Result<Outcome> {
        let rough = self.choose(&holdout::sample(memory::copied(rows)?, size), None, work).await?;
        let total_rate = rate_for_all_rows(rough.total_rate, size as f64 / rows.len() as f64);
        if rough.temperature.is_mild() {
            return Ok(Outcome { total_rate, ..rough });
        }
        self.choose(rows, Some(total_rate), work).await
    }

    fn folds(&self, splits: &[Split], passes: u32) -> Result<Vec<Fold>> {
        let run = order::run_length(self.descent.chunk, self.judge.criterion.loss.is_regression());
        let fold = |split: &Split| {
            let mut fold = Fold { order: Vec::new(), held: memory::copied(&split.held)? };
            for pass in 0..passes {
                let order = ordered(&split.learned, self.shuffles.then_some(run), pass.into())?;
                memory::extend(&mut fold.order, &order)?;
            }
            Ok(fold)
        };
        splits.iter().map(fold).collect()
    }

    /// An outcome for each total rate, and the held-out loss of the bias-only model.
    async fn try_rates(
        &self,
        rates: &[f64],
        folds: &[Fold],
        passes: u32,
        work: &Work,
    ) -> Result<(Vec<Outcome>, f64)> {
        let examples = self.descent.chunk.examples();
        let mut found: Vec<_> =
            rates.iter().map(|&rate| (Scores::default(), Outcome::untried(rate))).collect();
        let pairs: Vec<_> =
            folds.iter().flat_map(|fold| (0..rates.len()).map(move |at| (at, fold))).collect();
        // One trial per worker at a time, to limit the copies of the weights.
        for wave in pairs.chunks(work.workers()) {
            let mut copies: Vec<_> = wave.iter().map(|_| None).collect();
            work.each(&mut copies, |_, copy| *copy = Some(self.start.try_clone()));
            let mut trials = Vec::new();
            for (&(at, _), table) in wave.iter().zip(copies.into_iter().flatten()) {
                trials.push(Trial { table: table?, peak: 2.0 * rates[at] / f64::from(passes) });
            }
            let orders = wave.iter().map(|(_, fold)| &fold.order[..]);
            learn(
                &mut trials.iter_mut().zip(orders).collect::<Vec<_>>(),
                &self.descent,
                0.0..1.0,
                work,
            )
            .await?;
            let mut judged: Vec<_> = wave.iter().map(|_| (Ok(Scores::default()), 0.0)).collect();
            work.each(&mut judged, |place, (scores, size)| {
                let table = &trials[place].table;
                *scores = Scores::of(&table.into(), examples, &wave[place].1.held, self.judge);
                if self.measures_weights {
                    *size = weight_size(table, self.descent.space);
                }
            });
            for (&(at, _), (scores, size)) in wave.iter().zip(judged) {
                found[at].0.append(&scores?)?;
                found[at].1.weight_size += size / folds.len() as f64;
            }
        }
        work.each(&mut found, |_, (scores, outcome)| {
            let judged = Outcome::of(outcome.total_rate, scores, self.judge, self.is_tempered);
            *outcome = Outcome { weight_size: outcome.weight_size, ..judged };
        });
        work.pause().await?;
        let baseline = found[0].0.baseline_loss(self.judge);
        Ok((found.into_iter().map(|(_, outcome)| outcome).collect(), baseline))
    }
}

/// The rows shuffled in blocks of `run` consecutive rows, or in order if `run` is `None`.
fn ordered(rows: &[u32], run: Option<usize>, stream: u64) -> Result<Vec<u32>> {
    match run {
        Some(run) => order::shuffled(rows, run, &mut Random::stream(0, stream)),
        None => memory::copied(rows),
    }
}

/// Trials over one pass of a stream. The first chunk gives a rough rate, but not the temperature,
/// which depends too much on the number of rows.
pub struct StreamTrials {
    trials: Vec<Trial>,
    holdout: Holdout,
    held: ExamplesBuilder,
    rows: f64,
    rows_done: u64,
}

impl StreamTrials {
    /// Tries a rate on either side of `total_rate`, or only `total_rate` if the user gave it.
    pub fn new(
        start: &WeightTable,
        total_rate: f64,
        is_given: bool,
        holdout: Holdout,
        rows: f64,
    ) -> Result<Self> {
        let around = [total_rate / RATE_RATIO.sqrt(), total_rate * RATE_RATIO.sqrt()];
        let rates = if is_given { &[total_rate][..] } else { &around };
        let trial = |rate: &f64| Ok(Trial { table: start.try_clone()?, peak: 2.0 * rate });
        Ok(Self {
            trials: rates.iter().map(trial).collect::<Result<_>>()?,
            holdout,
            held: ExamplesBuilder::default(),
            rows,
            rows_done: 0,
        })
    }

    /// Trains on `rows` of the next chunk, holding some out.
    pub async fn learn(
        &mut self,
        descent: &Descent<'_>,
        rows: &[u32],
        shuffles: bool,
        work: &Work,
    ) -> Result<()> {
        let chunk = descent.chunk;
        let Split { learned, held } = self.holdout.split(chunk.examples(), rows)?;
        held.iter().try_for_each(|&row| self.held.push(chunk.examples(), row as usize))?;
        let run = order::run_length(chunk, descent.criterion.loss.is_regression());
        let order = ordered(&learned, shuffles.then_some(run), self.rows_done)?;
        let start = self.rows_done as f64 / self.rows;
        self.rows_done += chunk.rows() as u64;
        let part = start.min(1.0)..(self.rows_done as f64 / self.rows).min(1.0);
        let mut trials: Vec<_> = self.trials.iter_mut().map(|trial| (trial, &order[..])).collect();
        learn(&mut trials, descent, part, work).await
    }

    pub fn finish(self, judge: HeldOutLoss, space: &Space) -> Result<Outcome> {
        let held: Examples = self.held.finish();
        let rows = order::all(held.rows())?;
        let mut outcomes = Vec::new();
        let mut baseline = 0.0;
        for Trial { table, peak } in &self.trials {
            let scores = Scores::of(&table.into(), &held, &rows, judge)?;
            outcomes.push(Outcome::of(0.5 * peak, &scores, judge, true));
            baseline = scores.baseline_loss(judge);
        }
        let regrets = regrets(&outcomes, baseline, judge.criterion, space);
        Ok(blend(&outcomes, &regrets, self.holdout.learned_share()))
    }
}
