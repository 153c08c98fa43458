//! One process's part in the training passes that follow the survey.

use super::summary::ShardSurvey;
use super::wire::{MessageReader, MessageWriter, damaged};
use crate::data::{Dataset, IdLists, Split};
use crate::error::Result;
use crate::objective::{Gather, Weights};
use crate::solver::lbfgs::{Accumulator, Lbfgs, Request};
use crate::solver::symsgd::order;
use crate::solver::symsgd::schedule::{AutoRate, Schedule};
use crate::train::holdout::Holdout;
use crate::train::plan::{Plan, Source};
use crate::train::setup::Solver;
use crate::train::snapshot::State;
use crate::train::survey::Survey;
use crate::train::temperature::{HeldOutLoss, Scores};
use crate::train::{Run, warnings};
use crate::work::Work;
use crate::{ensure, memory};

pub struct Share {
    survey: Survey,
    pub run: Run,
    /// The index of the partition being read.
    partition: u64,
    rows: f64,
    /// This stage's sums: rows, and for SGD also loss, parallel rows and blocks.
    tally: [f64; 4],
    /// For SGD, the average of the partitions' weights, weighted by their row counts.
    mean: Vec<f32>,
    /// The rows that this stage holds out, until the temperature is fitted. A sweep scores them
    /// with the `trial` weights into `held`.
    holdout: Option<Holdout>,
    trial: Option<Weights>,
    held: Scores,
}

/// The optimality gap at which the temperature is fitted and the held-out rows rejoin training.
const HOLDING_GAP: f64 = 3e-2;

impl Share {
    pub async fn new(plan: Plan, summary: ShardSurvey, work: &Work) -> Result<Self> {
        ensure!(
            plan.settings.passes.is_none() && plan.settings.validation.is_none(),
            InvalidOption,
            "a cluster cannot resume a run that had passes or validation: pass the model as initial"
        );
        let (mut survey, first) = summary.into_survey(plan, work).await?;
        if let Source::Shards { pilot: Some(pilot) } = &survey.plan.source {
            survey.warnings.clone_from(&pilot.warnings);
            survey.warnings.retain(|warning| !warnings::OF_A_RUN.contains(&warning.code.as_str()));
        }
        let targets = survey.targets()?;
        let first = targets.examples(super::matrix_of(&first)?.clone(), &first, 0)?;
        let (run, _) = Run::start(&mut survey, targets, first, work).await?;
        Ok(Self {
            survey,
            run,
            partition: 0,
            rows: 0.0,
            tally: [0.0; 4],
            mean: Vec::new(),
            holdout: None,
            trial: None,
            held: Scores::default(),
        })
    }

    /// Whether rows are still held out to fit the temperature.
    fn holds_out(&self) -> bool {
        self.run.setup.solver() == Solver::EquivalentRidge && self.run.state.temperature.is_none()
    }

    /// Writes the next stage's request: an L-BFGS sweep, or an empty message for the SGD pass.
    pub fn request(&self, out: &mut MessageWriter) -> Result<()> {
        let Some(solver) = &self.run.state.solver else { return Ok(()) };
        let Request { weights, gather, tier, seed } = solver.request(&self.run.problem);
        let tier = tier.map_or(0, |tier| tier as u32 + 1);
        out.array(&[
            (gather == Gather::Curvature).into(),
            tier,
            seed as u32,
            self.holds_out().into(),
        ])?;
        out.array(&weights)
    }

    /// Resets all task state, so that a task's result depends only on its request and rows.
    pub fn begin(&mut self, request: &[u8], partition: u32, rows: f64) -> Result<()> {
        let holds_out = self.holds_out();
        let Run { setup, problem, learner, accumulator, .. } = &mut self.run;
        let holdout =
            Holdout::new(problem.rows, problem.criterion.task, problem.dimensions.outputs)
                .by_content(self.survey.may_have_copies());
        self.holdout = holds_out.then_some(holdout);
        self.trial = None;
        self.held = Scores::default();
        self.partition = partition.into();
        self.rows = rows;
        self.tally = [0.0; 4];
        *accumulator = None;
        self.mean = Vec::new();
        if request.is_empty() {
            *learner = self.survey.learner(setup, problem, learner.space.clone())?;
            self.mean = problem.dimensions.zeros()?;
            return Ok(());
        }
        learner.retire();
        let mut from = MessageReader(request);
        let [measures, tier, seed, holds_out] = from.fixed::<[u32; 4]>()?;
        let weights = from.array()?;
        if tier > 2 || weights.len() != problem.dimensions.length() {
            return Err(damaged());
        }
        let request = Request {
            weights: weights.into(),
            gather: if measures > 0 { Gather::Curvature } else { Gather::Gradient },
            tier: (tier as usize).checked_sub(1),
            seed: self.partition << 32 | u64::from(seed),
        };
        self.holdout = (holds_out > 0).then_some(holdout);
        self.trial =
            Some(Weights { dimensions: problem.dimensions, values: request.weights.clone() });
        *accumulator = Some(Accumulator::new(request, problem)?);
        Ok(())
    }

    /// Learns the partition's next chunk.
    pub async fn learn(&mut self, data: &Dataset, work: &Work) -> Result<()> {
        let Run { setup, problem, learner, accumulator, .. } = &mut self.run;
        let x = match setup.recipe.columns() {
            Some(_) => super::matrix_of(data)?.clone(),
            None => setup.recipe.apply(data.features(), work).await?,
        };
        ensure!(
            x.columns() <= setup.features,
            InvalidData,
            "the source changed during training: it has new features"
        );
        let done = self.tally[0];
        let rows = data.rows();
        let examples = setup.targets.examples(learner.space.embed(x)?, data, 0)?;
        let mut prepared = learner.prepare(examples, work).await?;
        self.tally[0] += rows as f64;
        let mut learned = order::all(rows)?;
        let mut held = Vec::new();
        if let Some(holdout) = self.holdout {
            Split { learned, held } = holdout.split(prepared.chunk.examples(), &learned)?;
            prepared.rows.retain(|row| held.binary_search(row).is_err());
        }
        if let (Some(accumulator), Some(trial)) = (accumulator, &self.trial) {
            let examples = prepared.chunk.examples();
            self.held.append(&Scores::of(
                &trial.into(),
                examples,
                &held,
                HeldOutLoss::of(problem),
            )?)?;
            return accumulator.add(examples, &learned, &mut Vec::new(), work).await;
        }
        let settings = &setup.settings;
        let curvature = problem.criterion.typical_curvature();
        let schedule = match settings.learning_rate.is_none() && setup.has_optimum {
            true => {
                AutoRate { settings, space: &learner.space, curvature, rows: self.rows }.schedule(1)
            }
            false => Schedule::line(setup.tuning.learning_rate, 1),
        };
        let rates = schedule.rates(done / self.rows, rows as f64, self.rows);
        self.tally[1] +=
            learner.learn(&prepared, self.partition << 40 | done as u64, rates, work).await?;
        if self.tally[0] == self.rows {
            let own = learner.table.to_weights()?;
            let share = self.rows / problem.rows;
            problem.dimensions.mix((0.0, &mut self.mean), (share, &own.values), None, &[], work);
            self.tally[2] = learner.counts.parallel_rows as f64;
            self.tally[3] = learner.counts.blocks as f64;
        }
        Ok(())
    }

    /// All the sums of this stage, as float64 and as float32.
    fn sums(&mut self) -> ([&mut [f64]; 8], [&mut [f32]; 2]) {
        let ([a, b, c, d, e, f, g], rough) = match &mut self.run.accumulator {
            Some(accumulator) => accumulator.sums(),
            None => (Default::default(), [&mut self.mean[..], &mut []]),
        };
        ([&mut self.tally, a, b, c, d, e, f, g], rough)
    }

    pub fn write(&mut self, out: &mut MessageWriter) -> Result<()> {
        let (precise, rough) = self.sums();
        precise.iter().try_for_each(|sums| out.array(sums))?;
        rough.iter().try_for_each(|sums| out.array(sums))?;
        let Scores { values, targets, weights, truths } = &self.held;
        [values, targets, weights].iter().try_for_each(|array| out.array(array))?;
        [&truths.ends, &truths.ids].iter().try_for_each(|array| out.array(array))
    }

    /// Adds what another process wrote in this stage.
    pub fn merge(&mut self, from: &mut MessageReader) -> Result<()> {
        let (mut precise, mut rough) = self.sums();
        for sums in &mut precise {
            sums.iter_mut().zip(from.array::<f64>()?).for_each(|(sum, more)| *sum += more);
        }
        for sums in &mut rough {
            sums.iter_mut().zip(from.array::<f32>()?).for_each(|(sum, more)| *sum += more);
        }
        self.held.append(&Scores {
            values: from.array()?,
            targets: from.array()?,
            weights: from.array()?,
            truths: IdLists { ends: from.array()?, ids: from.array()? },
        })
    }

    /// Fits the temperature once L-BFGS is near the optimum, then restarts L-BFGS on all rows.
    fn fit_temperature(&mut self) -> Result<()> {
        let Run { problem, state, .. } = &mut self.run;
        let (Some(solver), Some(holdout)) = (&state.solver, &self.holdout) else { return Ok(()) };
        if state.stop.is_none() && state.gap.is_none_or(|gap| gap > HOLDING_GAP) {
            return Ok(());
        }
        let weights = solver.weights(problem);
        let (temperature, _) = self.held.fit(HeldOutLoss::of(problem));
        state.temperature = Some(temperature.for_all_rows(holdout.learned_share()));
        state.solver = Some(Lbfgs::new(&weights, problem)?);
        state.stop = None;
        state.gap = None;
        self.run.take_snapshot(weights)
    }

    /// Ends the pass, once the sums of all partitions are merged.
    pub async fn end_pass(&mut self, out: &mut MessageWriter, work: &Work) -> Result<()> {
        let Run { problem, learner, state, accumulator, .. } = &mut self.run;
        let [rows, loss, parallel_rows, blocks] = self.tally;
        let counts = &mut learner.counts;
        state.rows_done = rows as u64;
        state.loss_sum = loss;
        if accumulator.is_some() {
            counts.swept_rows += rows as u64;
        } else {
            counts.rows = rows as u64;
            counts.parallel_rows = parallel_rows as u64;
            counts.blocks = blocks as u64;
            let values = std::mem::take(&mut self.mean).into();
            let mean = Weights { dimensions: problem.dimensions, values };
            for j in 0..problem.dimensions.features {
                learner.table.weights_mut(j).copy_from_slice(mean.of(j));
            }
            learner.table.bias = mean.bias();
        }
        self.run.end_pass(None, false, work).await?;
        if self.holds_out() && self.trial.is_some() {
            self.fit_temperature()?;
        }
        let State { history, gap, .. } = &self.run.state;
        let objective = history.last().map_or(f64::NAN, |pass| pass.objective);
        memory::extend(&mut out.0, bytemuck::cast_slice(&[objective, gap.unwrap_or(f64::NAN)]))
    }
}
