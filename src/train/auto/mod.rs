//! `autoFeatures`: tries n-grams, then curves, then more and more crosses, and keeps each step only
//! if it clearly lowers the loss on held-out rows.

mod design;
mod ranking;
mod trials;

use std::pin::Pin;

use super::Plan;
use crate::constants::{CROSS_STEPS, FEW_CURVES, LEAST_AUTO_ROWS, MOST_AUTO_COLUMNS, MOST_CURVES};
use crate::data::{Dataset, Features, Kind, Table};
use crate::error::{Code, Result};
use crate::features::{ColumnRecipe, Recipe};
use crate::tensor::Matrix;
use crate::work::Work;
use design::{Budget, Design};
use trials::Trials;

/// The plain model, two sets of curves, and the crosses.
const MOST_TRIALS: usize = 3 + CROSS_STEPS.len();

type Fitting<'a> = Pin<Box<dyn Future<Output = Result<(Recipe, Matrix)>> + Send + 'a>>;

/// As [`Recipe::fit`]. It may leave the penalty of its trials in the plan. It is boxed since it trains, and training calls it.
pub fn fit<'a>(plan: &'a mut Plan, data: &'a Dataset, work: &'a Work) -> Fitting<'a> {
    Box::pin(async move {
        let table = match data.features() {
            _ if data.rows() < LEAST_AUTO_ROWS => None,
            Features::Table(table) => Some(Table::clone(table)),
            Features::Numeric { x, .. } if is_like_a_table(x) => {
                Some(Table::of_matrix(x, x.columns())?)
            }
            Features::Numeric { .. } => None,
        };
        let Some(table) = table else { return Recipe::fit(data.features(), work).await };
        let mut table = table;
        let mut design = Design::default();
        let chosen = async {
            table = super::ngrams::choose(plan, &table, data, work).await?;
            if table
                .columns
                .iter()
                .any(|column| column.kind.is_feature() && column.kind != Kind::Text)
            {
                design = choose(plan, &table, data, work).await?;
            }
            Ok::<_, crate::error::Error>(())
        };
        match chosen.await {
            // A fault of the rows is for training itself to report, if a sample did not cause it.
            Err(error) if error.code == Code::InvalidData => {}
            chosen => chosen?,
        }
        if design.is_empty() && data.features().table().is_none() {
            return Recipe::fit(data.features(), work).await;
        }
        let (columns, x) = ColumnRecipe::fit(&design.applied_to(&table), work).await?;
        let recipe = match data.features() {
            Features::Table(_) => Recipe::Columns(columns.into()),
            rows => Recipe::Expanded {
                rows: Recipe::fit(rows, work).await?.0.into(),
                columns: columns.into(),
            },
        };
        Ok((recipe, x))
    })
}

/// Whether rows of numbers are measurements side by side, and not the sparse features of something.
fn is_like_a_table(x: &Matrix) -> bool {
    let cells = x.rows() as u64 * x.columns() as u64;
    (1..=MOST_AUTO_COLUMNS).contains(&x.columns()) && 10 * x.values().len() as u64 >= cells
}

async fn choose(plan: &mut Plan, table: &Table, data: &Dataset, work: &Work) -> Result<Design> {
    let mut trials = Trials::new(plan, table, data, MOST_TRIALS, work).await?;
    let mut budget = Budget::new(table.rows(), trials.outputs());

    let ranked = ranking::curves(&trials, work).await?;
    for count in [MOST_CURVES, FEW_CURVES] {
        let (whole, by_fold) = ranked.best(&budget, count)?;
        if trials.keep_if_better(&whole, &by_fold).await? {
            budget.spend(&whole);
            break;
        }
        if whole.len() <= FEW_CURVES {
            break;
        }
    }

    let columns = ranking::columns_to_cross(&trials, work).await?;
    for count in CROSS_STEPS {
        let (whole, by_fold) =
            ranking::crosses(&trials, &columns, work).await?.best(&budget, count)?;
        if !trials.keep_if_better(&whole, &by_fold).await? {
            break;
        }
        budget.spend(&whole);
    }
    // Searching for it again would take as long as all the trials did.
    if !trials.design.is_empty() && 2 * trials.folds[0].learn.rows() > table.rows() {
        plan.chosen_penalty = trials.penalty();
    }
    Ok(trials.design)
}
