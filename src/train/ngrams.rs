//! Decides whether text columns get n-grams, by held-out loss on a sample with and without them.

use std::sync::Arc;

use super::plan::Plan;
use super::survey::Survey;
use crate::data::{Dataset, Features, Kind, Ngrams, Splitter, Table};
use crate::error::Result;
use crate::features::Recipe;
use crate::work::Work;

/// Texts of up to this many bytes on average are short: a sentence or two.
const SHORT_TEXT_BYTES: f64 = 200.0;
/// Short texts have few words and varied spelling, so character n-grams help.
const FOR_SHORT_TEXTS: Ngrams = Ngrams { words: 2, characters: Some((2, 4)) };
/// In long texts, character n-grams cost twenty times as much and gain almost nothing.
const FOR_LONG_TEXTS: Ngrams = Ngrams { words: 2, characters: None };
/// Limits on the sample's rows and on its total terms.
const MAX_SAMPLE_ROWS: usize = 2000;
const MAX_SAMPLE_TERMS: f64 = 3e5;
/// With fewer rows, the held-out loss is too noisy to compare.
const MIN_SAMPLE_ROWS: usize = 50;
/// Costly n-grams must cut the held-out loss by this fraction. Cheap ones may raise it by as much,
/// since they gain more from the full data than from a sample. Not so beside other columns, where
/// the text may say nothing.
const MARGIN: f64 = 0.01;
/// Memory limits: 512 MB of matrix entries, and 256 MB for each copy of the weights.
const MAX_ENTRIES: f64 = 64e6;
const MAX_WEIGHTS: f64 = 64e6;

/// Estimates the number of terms in a text of length `bytes`.
fn terms_in(bytes: f64, ngrams: Ngrams) -> f64 {
    const WORD_BYTES: f64 = 6.0;
    let lengths = ngrams.characters.map_or(0, |(least, most)| most - least + 1);
    bytes * (f64::from(ngrams.words) / WORD_BYTES + f64::from(lengths))
}

/// Returns `table` with n-grams set on its text columns, if they help. `data` has its labels.
pub async fn choose(plan: &Plan, table: &Table, data: &Dataset, work: &Work) -> Result<Table> {
    let mut richer = table.clone();
    let mut terms = 0.0;
    let mut is_cheap = true;
    let texts = richer.columns.iter_mut().filter(|column| column.kind == Kind::Text);
    for column in texts.filter(|_| table.text.ngrams == Ngrams::default()) {
        let counts = column.counts()?;
        let lengths = counts.iter().enumerate();
        let lengths =
            lengths.map(|(code, &rows)| f64::from(rows) * column.values.text(code).len() as f64);
        let bytes = lengths.sum::<f64>() / table.rows() as f64;
        let ngrams = if bytes <= SHORT_TEXT_BYTES { FOR_SHORT_TEXTS } else { FOR_LONG_TEXTS };
        column.ngrams = Some(ngrams);
        terms += terms_in(bytes, ngrams);
        is_cheap &= ngrams == FOR_SHORT_TEXTS;
    }
    if terms == 0.0 || table.rows() < MIN_SAMPLE_ROWS {
        return Ok(table.clone());
    }

    let size = ((MAX_SAMPLE_TERMS / terms) as usize).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
    let rows = Splitter::by_label(data, 0)?.first(size)?.held;
    let sample = data.select(&rows)?;
    let mut sampled = sample.features().table().expect("the rows are a table's").clone();
    // Hashing only serves terms in later chunks, and a trial has none.
    sampled.is_partial = false;
    let (plain, _) = held_out_loss(plan, &sampled, &sample, work).await?;
    sampled.columns.iter_mut().zip(&richer.columns).for_each(|(to, from)| to.ngrams = from.ngrams);
    let (rich, weights) = held_out_loss(plan, &sampled, &sample, work).await?;
    let is_all_text = table.columns.iter().all(|it| it.kind == Kind::Text || !it.kind.is_feature());
    if rich >= plain * if is_cheap && is_all_text { 1.0 + MARGIN } else { 1.0 - MARGIN } {
        return Ok(table.clone());
    }

    // Heaps' law: a vocabulary of n-grams grows a little slower than the text.
    let weights = weights * libm::pow(table.rows() as f64 / rows.len() as f64, 0.7);
    if terms * table.rows() as f64 <= MAX_ENTRIES && weights <= MAX_WEIGHTS {
        return Ok(richer);
    }
    let mut table = table.clone();
    let column = richer.columns.iter().position(|column| column.ngrams.is_some()).unwrap_or(0);
    let rest = "would gain from n-grams, but they would not fit in memory, so only its words are learned: \
                pass wordNgrams or charNgrams, with hashBits or a higher minRows";
    table.warnings.push(table.warning(column, "NGRAMS_LEFT_OUT", rest));
    Ok(table)
}

/// One trial's held-out loss on `table`, with the labels of `sample`, and its number of weights.
async fn held_out_loss(
    plan: &Plan,
    table: &Table,
    sample: &Dataset,
    work: &Work,
) -> Result<(f64, f64)> {
    let (_, labels, weights) = sample.clone().into_parts();
    let data = Dataset::new(Features::Table(Arc::new(table.clone())), labels, weights)?;
    let settings = plan.settings.for_trial();
    let mut survey = Survey::new(Plan { settings, ..Plan::default() });
    survey.is_clean = true;
    survey.count(&data)?;
    let (recipe, x) = Recipe::fit(data.features(), work).await?;
    survey.recipe = Some(recipe.into());
    survey.make_room(&x, true)?;
    survey.measure(&x, work).await?;
    let targets = survey.targets()?;
    let weights = x.columns() as f64 * targets.outputs() as f64;
    let examples = targets.examples(x, &data, 0)?;
    Ok((survey.one_trial(&targets, examples, work).await?, weights))
}
