//! Fits an additive model to a table. Each term and its ridge penalty are chosen by evidence
//! (marginal likelihood), so no row is held out.
//!
//! Linear terms ("lines") come first, fitted jointly; then each column's spline or category
//! effects; then pairwise crosses.

mod crosses;
mod export;
mod variable;

use std::sync::Arc;

pub use export::Fitted;
pub use variable::MAX_DENSE_LEVELS;

use super::width;
use crate::error::Result;
use crate::features::{Factor, RecipeDraft};
use crate::memory;
use crate::model::Settings;
use crate::objective::{Criterion, Examples};
use crate::solver::backfit::{Backfit, Lines, Term};
use crate::work::Work;
use variable::{Line, Variable, VariableKind, VariableOptions};

/// A spline's knot count, below `MANY_ROWS` rows and from there on.
const KNOTS: [usize; 2] = [32, 64];
const MANY_ROWS: usize = 8000;
/// The most linear terms solved jointly. The cost per row is quadratic in their number.
const MAX_JOINT_LINES: usize = 128;
/// The slopes' prior is Student's t with this many degrees of freedom, so that many weak slopes do
/// not cause a strong one to be shrunk.
const SLOPE_FREEDOM: f64 = 4.0;
/// The log evidence needed to keep a spline, and to keep a category or calendar term.
const MIN_CURVE_EVIDENCE: f64 = 2.0;
const MIN_EVIDENCE: f64 = 0.5;
/// Multiple testing: unless the best of n terms has log evidence above ln n plus this, all are
/// noise.
const MIN_FAMILY_EVIDENCE: f64 = 2.3;
/// A ridge that holds a coefficient at zero.
const FIXED_AT_ZERO: f64 = 1e30;

/// What a term of the fit stands for.
enum Role {
    /// An intercept, then linear terms: each one's variable, kind and value in every slot.
    Lines(Vec<(usize, Line, Vec<f64>)>),
    Variable(usize),
    Cross([Factor; 2]),
}

pub struct AdditiveModel {
    pub fit: Backfit,
    /// One for each of the fit's terms.
    roles: Vec<Role>,
    variables: Vec<Variable>,
    /// Each row's weight.
    weights: Vec<f32>,
    /// The baseline score of each output, before any term.
    bias: Vec<f64>,
}

/// The rows that terms are chosen on.
pub struct TermRows<'a> {
    /// Row indices in the table.
    pub rows: &'a [u32],
    /// Their targets and weights.
    pub examples: &'a Examples,
    pub criterion: Criterion,
    pub bias: &'a [f64],
    /// Whether high-cardinality columns get terms, or are left to SymSGD.
    pub takes_many_levels: bool,
}

impl AdditiveModel {
    /// Chooses the terms, fits them to near their optimum, and adds their features to the draft.
    pub async fn choose(
        draft: &mut RecipeDraft<'_>,
        sample: TermRows<'_>,
        settings: &Settings,
        work: &Work,
    ) -> Result<Self> {
        let weights = memory::collected(sample.examples.facts.iter().map(|facts| facts.weight))?;
        let mut variables = variables(draft, &sample, &weights, work).await?;
        variables.retain(|variable| variable.axis.is_some() || sample.takes_many_levels);
        let mut terms = Self {
            fit: Backfit::new(sample.criterion, sample.examples, sample.bias, work)?,
            roles: Vec::new(),
            variables,
            weights,
            bias: sample.bias.to_vec(),
        };
        terms.add_lines(Vec::new())?;
        let lines = terms.variables.iter().enumerate().flat_map(|(at, variable)| {
            variable.lines().into_iter().map(move |(line, values)| (at, line, values))
        });
        let mut lines: Vec<_> = lines.collect();
        let each = lines.len().div_ceil(lines.len().div_ceil(MAX_JOINT_LINES).max(1));
        while !lines.is_empty() {
            terms.add_lines(lines.drain(..each.min(lines.len())).collect())?;
        }
        let monotone =
            terms.variables.iter().map(|it| draft.column(it.input).is_monotone).collect();
        let curved: Vec<_> =
            terms.variables.iter().map(|it| draft.column(it.input).is_curved).collect();
        let mut choice =
            TermSelection { terms: &mut terms, settings, curved, monotone, is_noise: false, work };
        work.report(0, 3);
        choice.fit_lines().await?;
        work.report(1, 3);
        choice.fit_variables().await?;
        work.report(2, 3);
        choice.fit_crosses(&mut draft.recipe.crosses).await?;
        terms.extend_recipe(&mut draft.recipe);
        Ok(terms)
    }

    pub fn crosses_kept(&self) -> usize {
        self.kept().filter(|(_, role)| matches!(role, Role::Cross(_))).count()
    }

    fn outputs(&self) -> usize {
        self.bias.len()
    }

    fn add(&mut self, role: Role, term: Term) {
        self.roles.push(role);
        self.fit.push(term);
    }

    fn add_lines(&mut self, lines: Vec<(usize, Line, Vec<f64>)>) -> Result<()> {
        let mut columns = vec![memory::filled(1.0, self.weights.len())?];
        for (variable, _, values) in &lines {
            let axis = self.variables[*variable].axis.as_ref().expect("a line lies along an axis");
            columns.push(axis.interpolate(values)?);
        }
        let mut term = Term::new(Arc::new(Lines { columns }), self.outputs())?;
        term.precisions[0] = 0.0;
        self.add(Role::Lines(lines), term);
        Ok(())
    }
}

async fn variables(
    draft: &RecipeDraft<'_>,
    sample: &TermRows<'_>,
    weights: &[f32],
    work: &Work,
) -> Result<Vec<Variable>> {
    let setting = VariableOptions {
        weights,
        knots: KNOTS[usize::from(sample.rows.len() >= MANY_ROWS)],
        is_partial: !draft.table().is_representative(),
    };
    let mut found: Vec<_> = draft.recipe.inputs.iter().map(|_| Ok(Vec::new())).collect();
    work.each_paced(&mut found, |input, found| {
        let encoding = &draft.recipe.inputs[input].encoding;
        *found = draft
            .values(input, sample.rows)
            .and_then(|values| Variable::all_of(input, encoding, values, setting));
    })
    .await?;
    Ok(found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The state of term selection.
struct TermSelection<'a> {
    terms: &'a mut AdditiveModel,
    settings: &'a Settings,
    /// For each variable, whether the user has asked for its curve.
    curved: Vec<bool>,
    /// For each variable, whether it is monotone. No cross is sought for those: the constraint must
    /// hold in its empty corners too, which bends the curves where the rows are.
    monotone: Vec<bool>,
    /// Whether no line, spline or category term does better than chance.
    is_noise: bool,
    work: &'a Work,
}

impl TermSelection<'_> {
    /// The number of `Role::Lines` terms, which come first.
    fn joint_terms(&self) -> usize {
        self.terms.roles.iter().take_while(|role| matches!(role, Role::Lines(_))).count()
    }

    /// Re-estimates the dispersion from the residuals, and the loss's width if it has one.
    fn measure(&mut self) {
        let fit = &mut self.terms.fit;
        if width::needs_residuals(self.settings) {
            fit.criterion.scale =
                width::narrowed(self.settings, fit.criterion.scale, fit.residual_spread());
            fit.evaluate(self.work);
        }
        fit.measure_dispersion();
    }

    async fn cycles(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            self.terms.fit.cycle(self.work).await?;
        }
        Ok(())
    }

    async fn judge_lines(&mut self) -> Result<()> {
        let outputs = self.terms.outputs();
        for number in 0..if self.is_noise { 1 } else { self.joint_terms() } {
            let fit = &mut self.terms.fit;
            let dispersion = fit.dispersion;
            let term = &mut fit.terms[number];
            if let Some(ridge) = term.ridge.filter(|_| term.is_kept()) {
                let mut squares = vec![0.0; term.precisions.len()];
                for output in 0..outputs {
                    let own = term.coefficients(output).iter().zip(term.variances(output));
                    for (sum, (slope, variance)) in squares.iter_mut().zip(own) {
                        *sum += ridge * (slope * slope / dispersion + variance);
                    }
                }
                for (precision, square) in term.precisions.iter_mut().zip(squares).skip(1) {
                    if *precision < FIXED_AT_ZERO {
                        *precision = (outputs as f64 + SLOPE_FREEDOM) / (square + SLOPE_FREEDOM);
                    }
                }
            }
            fit.judge_term(number, self.work)?;
            fit.visit(number, None, self.work)?;
            self.work.pause().await?;
        }
        Ok(())
    }

    async fn fit_lines(&mut self) -> Result<()> {
        let is_quadratic = self.terms.fit.criterion.loss.function().is_quadratic();
        for _ in 0..if is_quadratic { 2 } else { 4 } {
            self.measure();
            self.judge_lines().await?;
            self.cycles(if is_quadratic { 0 } else { 2 }).await?;
        }
        Ok(())
    }

    /// Recomputes every term's evidence, and leaves out the terms with too little.
    async fn judge_all(&mut self) -> Result<()> {
        self.measure();
        self.judge_lines().await?;
        let first = self.joint_terms();
        let AdditiveModel { fit, roles, variables, .. } = &mut *self.terms;
        fit.judge_from(first, self.work).await?;
        for (term, role) in fit.terms.iter_mut().zip(&*roles) {
            let needed = match *role {
                Role::Variable(at) if self.curved[at] => f64::MIN,
                Role::Variable(_) if self.is_noise => f64::MAX,
                Role::Variable(at)
                    if matches!(variables[at].part, VariableKind::Number | VariableKind::Trend) =>
                {
                    MIN_CURVE_EVIDENCE
                }
                Role::Variable(_) => MIN_EVIDENCE,
                _ => f64::MIN,
            };
            if term.evidence < needed {
                term.leave_out();
            }
        }
        Ok(())
    }

    async fn fit_variables(&mut self) -> Result<()> {
        for at in 0..self.terms.variables.len() {
            if self.terms.variables[at].has_term() {
                let term = Term::new(self.terms.variables[at].shape.clone(), self.terms.outputs())?;
                self.terms.add(Role::Variable(at), term);
            }
        }
        self.judge_all().await?;
        let terms = &mut self.terms.fit.terms[1..];
        let needed = libm::log(terms.len() as f64) + MIN_FAMILY_EVIDENCE;
        self.is_noise = terms.iter().all(|term| term.evidence < needed);
        if self.is_noise {
            terms.iter_mut().for_each(Term::leave_out);
        }
        self.cycles(2).await?;
        self.straighten();
        self.judge_all().await?;
        self.cycles(1).await
    }

    /// Drops a skewed column's rank term if the term in its raw value clearly explains more.
    fn straighten(&mut self) {
        let outputs = self.terms.outputs();
        let AdditiveModel { fit, roles, .. } = &mut *self.terms;
        for (term, role) in fit.terms.iter_mut().zip(&*roles).filter(|(term, _)| term.is_kept()) {
            let Role::Lines(lines) = role else { continue };
            // Each slope's squared z-score, as a mean over the outputs.
            let mut squares = vec![0.0; term.precisions.len()];
            for output in 0..outputs {
                let own = term.coefficients(output).iter().zip(term.variances(output));
                for (sum, (slope, variance)) in squares.iter_mut().zip(own) {
                    *sum += slope * slope / (variance * fit.dispersion * outputs as f64);
                }
            }
            for (at, (_, line, _)) in (1..).zip(lines) {
                let is_weak = squares[at] < 2.0 * MIN_CURVE_EVIDENCE;
                if *line == Line::Rank
                    && is_weak
                    && squares[at - 1] > 4.0 * squares[at].max(MIN_CURVE_EVIDENCE)
                {
                    term.precisions[at] = FIXED_AT_ZERO;
                }
            }
        }
    }
}
