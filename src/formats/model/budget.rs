//! `maxBytes`: the best model whose saved form fits.

use std::sync::Arc;

use super::write_model;
use crate::data::{Dataset, Kind};
use crate::ensure;
use crate::error::Result;
use crate::model::{Compression, Model};
use crate::train::{Plan, train};
use crate::work::Work;

/// Prices are sought over this many powers of two, in this many bisections.
const PRICE_OCTAVES: f64 = 48.0;
const BISECTIONS: usize = 10;
/// A budget must leave this much for weights, or the model would know nothing.
const MIN_WEIGHT_BYTES: u64 = 256;
/// The training record's numbers may take this many more digits in another run.
const RECORD_SLACK: u64 = 64;

fn budget_of(model: &Model) -> Option<u64> {
    model.training.as_ref().filter(|training| training.stop.is_some())?.settings.max_bytes
}

/// The lowest price of a byte at which the model fits; `None` if it fits as it is.
async fn price_for(
    model: &Model,
    compression: &Compression<'_>,
    work: &Work,
) -> Result<Option<f64>> {
    let size = |model: &Model| write_model(model).map(|bytes| bytes.len() as u64);
    let Some(budget) = budget_of(model) else { return Ok(None) };
    let whole = size(model)?;
    if whole <= budget {
        return Ok(None);
    }
    let mut high = compression.max_price();
    let least = whole.min(size(&compression.at(high)?)? + MIN_WEIGHT_BYTES);
    ensure!(
        least <= budget,
        InvalidOption,
        "maxBytes is {budget}, and the least that this model can take is {} bytes",
        least + RECORD_SLACK
    );
    let mut low = high * libm::exp2(-PRICE_OCTAVES);
    for _ in 0..BISECTIONS {
        let middle = low.sqrt() * high.sqrt();
        let fits = size(&compression.at(middle)?)? <= budget;
        *(if fits { &mut high } else { &mut low }) = middle;
        work.pause().await?;
    }
    Ok(Some(high))
}

/// A finished model, within the budget that it was trained with.
pub async fn within_budget(model: Model, work: &Work) -> Result<Model> {
    if budget_of(&model).is_none() {
        return Ok(model);
    }
    let compression = Compression::of(&model)?;
    price_for(&model, &compression, work)
        .await?
        .map_or(Ok(model.clone()), |price| compression.at(price))
}

/// Trains once to find which terms fit in the budget. The run of the plan that it returns has only
/// those, so that they can make up for the others.
pub async fn with_terms_chosen(mut plan: Plan, data: &Dataset, work: &Work) -> Result<Plan> {
    let has_text = data
        .features()
        .table()
        .is_some_and(|table| table.columns.iter().any(|it| it.kind == Kind::Text));
    if plan.settings.max_bytes.is_some() && plan.fits_recipe() && has_text {
        let model = train(plan.clone(), data.clone(), work).await?;
        let compression = Compression::of(&model)?;
        if let Some(price) = price_for(&model, &compression, work).await? {
            plan.kept_features = Arc::new(compression.kept(price)?);
        }
    }
    Ok(plan)
}
