//! `autoFeatures`: fits a recipe with the n-grams, splines and crosses that the data supports.

use std::sync::Arc;

use super::survey::Survey;
use super::terms::{AdditiveModel, Fitted, MAX_DENSE_LEVELS, TermRows};
use super::{leaks, ngrams, width};
use crate::constants::MAX_BLOCK_FEATURES;
use crate::data::{Dataset, Features, Kind, Label, Table};
use crate::error::{Code, Result};
use crate::features::{ColumnRecipe, Recipe, RecipeDraft, column_named};
use crate::model::Combiner;
use crate::objective::{Baseline, Examples, Targets};
use crate::tensor::Matrix;
use crate::work::Work;
use crate::{memory, warning};

/// Terms are chosen on a sample: at most this many rows, and this many rows × columns × outputs.
const MAX_SAMPLE_ROWS: usize = 1 << 16;
const MAX_SAMPLE_CELLS: usize = 1 << 23;
/// Beside text or high-cardinality columns terms matter less, so only one row in this many is
/// sampled.
const WIDE_SAMPLE_RATIO: usize = 32;
const MIN_WIDE_SAMPLE_ROWS: usize = 8192;
/// With fewer rows or more columns than these limits, no splines or crosses are sought.
const MIN_ROWS: usize = 20;
const MAX_COLUMNS: usize = 2048;

/// Which inputs get automatic feature engineering.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum AutoFeatures {
    #[default]
    None,
    Tables,
    /// Tables, and numeric matrices that look like tables.
    All,
}

/// The result of choosing a table's terms.
pub struct ChosenTerms {
    pub terms: AdditiveModel,
    /// The classes known when the terms were chosen.
    pub classes: Vec<Label>,
    pub fitted: Fitted,
    /// What had been subtracted from a regression's targets.
    pub offset: f64,
    /// The standard errors of the `fitted` weights.
    pub errors: Vec<f32>,
    /// Whether the terms cover all rows and features, so that backfitting can finish without SGD.
    pub has_all_rows: bool,
    /// The inputs that are text or the like, or high-cardinality categories.
    pub wide_inputs: Vec<usize>,
}

impl ChosenTerms {
    /// Whether the wide inputs were not fitted with the terms, and so have no ridges of their own.
    pub fn has_shared_ridge(&self) -> bool {
        !self.has_all_rows && !self.wide_inputs.is_empty()
    }
}

/// Whether a matrix looks tabular: few columns, and at least a tenth of the cells stored.
fn is_like_a_table(x: &Matrix) -> bool {
    let cells = x.rows() as u64 * x.columns() as u64;
    (1..=MAX_COLUMNS / 2).contains(&x.columns()) && 10 * x.values().len() as u64 >= cells
}

/// Turns `InvalidData` into `None`: a sample may have caused it, and if not, training reports it.
fn unless_invalid<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code == Code::InvalidData => Ok(None),
        other => other.map(Some),
    }
}

impl Survey {
    /// Fits the recipe on `data` and returns it with the feature matrix. `is_all_rows`: `data` is all the
    /// rows.
    pub(super) async fn fit_recipe(
        &mut self,
        data: &Dataset,
        is_all_rows: bool,
        work: &Work,
    ) -> Result<(Recipe, Matrix)> {
        let mut table = match (self.plan.auto_features, data.features()) {
            (AutoFeatures::Tables | AutoFeatures::All, Features::Table(table)) => {
                let chosen = unless_invalid(ngrams::choose(&self.plan, table, data, work).await)?;
                chosen.map_or_else(|| table.clone(), Arc::new)
            }
            (AutoFeatures::All, Features::Numeric { x, .. }) if is_like_a_table(x) => {
                Table::of_matrix(x, x.columns())?.into()
            }
            (AutoFeatures::None, Features::Table(table)) => table.clone(),
            (_, rows) => return Recipe::fit(rows, work).await,
        };
        warning::add_new(&mut self.warnings, &table.warnings[data.warnings().len()..]);
        for (key, _) in &self.plan.settings.monotone {
            let columns = Arc::make_mut(&mut table).columns.iter_mut().enumerate();
            columns
                .for_each(|(at, column)| column.is_monotone |= column_named(key, &column.name, at));
        }
        let mut draft = RecipeDraft::new(&table, work).await?;
        draft.kept = &self.plan.kept_features;
        warning::add_new(&mut self.warnings, &draft.warnings()?);
        warning::add_new(&mut self.warnings, &leaks::find(&draft, data, self.plan.settings.loss)?);
        let chosen = match self.plan.auto_features {
            AutoFeatures::None => None,
            _ => unless_invalid(self.choose_terms(&mut draft, data, is_all_rows, work).await)?
                .flatten(),
        };
        let (columns, x) = draft.finish(work).await?;
        if let Some((terms, has_all_rows)) = chosen {
            self.design = Some(ChosenTerms {
                classes: self.targets()?.classes,
                fitted: terms.weights(&columns)?,
                offset: self.offset(),
                errors: terms.errors(&columns, work)?,
                has_all_rows,
                wide_inputs: wide_inputs(&columns),
                terms,
            });
        }
        let columns = Arc::new(columns);
        let recipe = match data.features() {
            Features::Table(_) => Recipe::Columns(columns),
            rows => Recipe::Expanded { rows: Recipe::fit(rows, work).await?.0.into(), columns },
        };
        Ok((recipe, x))
    }

    /// Whether the user set an SGD or regularisation option, which backfitting would ignore.
    fn asks_for_sgd(&self) -> bool {
        let settings = &self.plan.settings;
        settings.passes.is_some()
            || settings.learning_rate.is_some()
            || settings.update_frequency.is_some()
            || settings.l2.is_some()
            || settings.l1 > 0.0
            || settings.combiner != Combiner::Subspace
            || settings.asynchronous
            || !settings.monotone.is_empty()
            || !settings.conditioning
            || self.plan.is_modified
    }

    /// Returns the chosen terms and [`ChosenTerms::has_all_rows`], or `None` if the table is unsuitable.
    async fn choose_terms(
        &self,
        draft: &mut RecipeDraft<'_>,
        data: &Dataset,
        is_all_rows: bool,
        work: &Work,
    ) -> Result<Option<(AdditiveModel, bool)>> {
        let targets = self.targets()?;
        let columns = draft.recipe.inputs().filter(|&(_, kind, _)| !kind.is_bag()).count();
        let affordable =
            (MAX_SAMPLE_CELLS / (columns * targets.outputs()).max(1)).min(MAX_SAMPLE_ROWS);
        let rows = data.rows();
        if !(1..=MAX_COLUMNS).contains(&columns)
            || rows.min(affordable) < MIN_ROWS
            || !self.has_optimum(&targets)
        {
            return Ok(None);
        }
        let may_have_all_rows = is_all_rows
            && !draft.table().is_partial
            && rows <= affordable
            && columns == draft.recipe.inputs.len()
            && !self.asks_for_sgd();
        let is_small_part = !may_have_all_rows && !wide_inputs(&draft.recipe).is_empty();
        let size = if is_small_part {
            affordable.min(MIN_WIDE_SAMPLE_ROWS.max(rows / WIDE_SAMPLE_RATIO))
        } else {
            affordable
        };
        let (rows, examples) = sampled(data, &targets, size)?;
        if rows.len() < MIN_ROWS {
            return Ok(None);
        }
        let settings = &self.plan.settings;
        let scale = width::first_scale(settings, &self.label_counts, &examples);
        let criterion = settings.criterion(targets.task, scale);
        let bias = Baseline::of(&criterion, &targets, &self.label_counts, &examples).bias;
        let sample = TermRows {
            rows: &rows,
            examples: &examples,
            criterion,
            bias: &bias,
            takes_many_levels: !is_small_part,
        };
        let terms = AdditiveModel::choose(draft, sample, settings, work).await?;
        let has_all_rows = may_have_all_rows && draft.recipe.crosses.len() == terms.crosses_kept();
        Ok(Some((terms, has_all_rows)))
    }
}

/// Large categorical columns count only if together they have many features.
fn wide_inputs(recipe: &ColumnRecipe) -> Vec<usize> {
    let is_large = |kind, features| kind == Kind::Categorical && features > MAX_DENSE_LEVELS;
    let large = recipe.inputs().filter(|&(_, kind, features)| is_large(kind, features));
    let are_many = large.map(|(.., features)| features).sum::<usize>() > MAX_BLOCK_FEATURES;
    let inputs = recipe.inputs().enumerate();
    inputs
        .filter(|&(_, (_, kind, features))| kind.is_bag() || (are_many && is_large(kind, features)))
        .map(|(at, _)| at)
        .collect()
}

/// A sample of up to `size` rows of positive weight: their indices and their targets.
#[inline(never)]
fn sampled(data: &Dataset, targets: &Targets, size: usize) -> Result<(Vec<u32>, Examples)> {
    let blank = |rows: usize| Matrix::dense(rows, 0, Arc::default());
    let all = targets.examples(blank(data.rows())?, data, 0)?;
    let mut rows = crate::solver::symsgd::order::all(data.rows())?;
    rows.retain(|&row| all.facts[row as usize].weight > 0.0);
    let rows = super::holdout::sample(rows, size);
    let examples = Examples {
        x: blank(rows.len())?,
        facts: memory::collected(rows.iter().map(|&row| all.facts[row as usize]))?,
        sets: if all.sets.ends.is_empty() { all.sets } else { all.sets.select(&rows)? },
    };
    Ok((rows, examples))
}
