//! Sets aside the rows that would mislead training: those of weight 0, copies, and stray labels.

use super::loss_choice;
use super::plan::Plan;
use super::survey::Survey;
use crate::data::outliers::{MIN_VALUES, Ordinary, is_nines, is_valid, max_outliers};
use crate::data::{Dataset, Labels, Wanted, copies};
use crate::error::Result;
use crate::memory;
use crate::model::LabelRange;
use crate::objective::{LabelCounts, Targets};
use crate::tensor::Matrix;
use crate::warning::{self, Warning};
use crate::work::Work;

/// Fewer copies than this share of the rows change nothing.
const MIN_COPIED_SHARE: f64 = 0.02;
/// A row with this many times the median row's copies is simply common, as "thanks" is.
const FREQUENT_RATIO: u32 = 4;
/// A label such as −999 may mark this share of the rows as having none.
const MAX_UNLABELLED_SHARE: f64 = 0.25;

fn weights_of(data: &Dataset) -> Result<Vec<f32>> {
    memory::collected((0..data.rows()).map(|row| data.weight(row) as f32))
}

/// The rows that have a weight, or all of them if none has.
fn weighted_rows(data: Dataset) -> Result<Dataset> {
    let Some(weights) = data.weights() else { return Ok(data) };
    let mut rows = memory::collected(0..data.rows() as u32)?;
    rows.retain(|&row| weights[row as usize] > 0.0);
    if rows.is_empty() || rows.len() == data.rows() { Ok(data) } else { data.select(&rows) }
}

/// One of each row, with the weight of all its copies; `None` if there are few copies.
async fn merged_copies(data: &Dataset, work: &Work) -> Result<Option<Dataset>> {
    let Some(originals) = copies::originals(data, work).await? else { return Ok(None) };
    let mut weights = memory::zeroed::<f32>(data.rows())?;
    let mut counts = memory::zeroed::<u32>(data.rows())?;
    for (row, &original) in originals.iter().enumerate() {
        let weight = &mut weights[original as usize];
        *weight = (*weight + data.weight(row) as f32).min(f32::MAX);
        counts[original as usize] += 1;
    }
    let mut rows = originals;
    let mut row = 0..;
    rows.retain(|&original| Some(original) == row.next());
    if ((data.rows() - rows.len()) as f64) < MIN_COPIED_SHARE * data.rows() as f64 {
        return Ok(None);
    }
    counts.retain(|&count| count > 0);
    let median = *memory::copied(&counts)?.select_nth_unstable(counts.len() / 2).1;
    let mut frequent = memory::collected(0..rows.len() as u32)?;
    frequent.retain(|&row| counts[row as usize] >= FREQUENT_RATIO * median);
    let merged = data.with_weights(weights)?.select(&rows)?;
    Ok(Some(merged.with_table_changed(|table| table.frequent_rows = frequent)))
}

/// A regression's labels, without those of rows that have no weight.
fn weighted_labels(data: &Dataset) -> Result<Vec<f64>> {
    let Ok(Labels::Numbers(numbers)) = data.labels() else { return Ok(Vec::new()) };
    let mut labels = memory::copied(numbers)?;
    let mut rows = 0..;
    labels.retain(|_| rows.next().is_some_and(|row| data.weight(row) > 0.0));
    Ok(labels)
}

impl Plan {
    /// The rows with a table's labels read as this run needs them.
    pub(super) fn labelled(&self, data: &Dataset) -> Result<Dataset> {
        data.labelled(match (&self.initial, &self.settings.classes) {
            (Some(initial), _) => initial.wanted(),
            (_, Some(classes)) => Wanted::Classes(classes),
            _ if self.settings.loss.is_regression() && !self.chooses_loss => Wanted::Numbers,
            _ => Wanted::Any,
        })
    }

    /// Refuses a label that the loss or the given classes do not allow, by its row in `data`.
    pub(super) fn check_labels(&self, data: &Dataset) -> Result<()> {
        let settings = &self.settings;
        let label_counts = LabelCounts::of(data, settings.loss)?;
        let fixed = self.initial.as_ref().map(|model| (model.task, &model.classes[..]));
        if fixed.is_some() || settings.classes.is_some() {
            let targets =
                Targets::new(&label_counts, settings.loss, settings.class_options(), fixed)?;
            targets.examples(Matrix::dense(data.rows(), 0, Default::default())?, data, 0)?;
        }
        Ok(())
    }

    /// Whether a regression's stray labels are left out. The optimum of rows of numbers is exact.
    fn leaves_out_strays(&self, data: &Dataset) -> bool {
        let is_exact = self.settings.asks_for_optimum() || !self.settings.conditioning;
        self.settings.loss.is_regression() && (data.features().table().is_some() || !is_exact)
    }

    /// Gives rows with a stray label the weight 0 and an ordinary label. `known` is the range of the
    /// labels so far, which is updated. With `is_online`, a label far beyond it is a stray too.
    pub(super) fn mute_strays(
        &self,
        data: Dataset,
        known: &mut Option<LabelRange>,
        is_online: bool,
    ) -> Result<(Dataset, Option<Warning>)> {
        let mut labels =
            if self.leaves_out_strays(&data) { weighted_labels(&data)? } else { Vec::new() };
        let (Some(ordinary), Ok(Labels::Numbers(numbers))) =
            (Ordinary::of(&labels)?, data.labels())
        else {
            return Ok((data, None));
        };
        // A label that is far out but frequent is real, as the sum insured is among claims.
        let beyond = || labels.iter().filter(|&&label| !is_valid(ordinary.valid, label));
        let are_strays = labels.len() >= MIN_VALUES
            && beyond().filter(|&&label| !is_nines(label)).count() <= max_outliers(labels.len())
            && beyond().count() as f64 <= MAX_UNLABELLED_SHARE * labels.len() as f64;
        let valid = ordinary.valid.filter(|_| are_strays);
        labels.retain(|&label| is_valid(valid, label));
        *known = known.or(LabelRange::of(ordinary));
        match known {
            Some(range) if is_online => range.observe(&labels),
            Some(range) => labels.iter().for_each(|&label| range.include(label)),
            None => {}
        }

        let is_stray = |label: f64| {
            !is_valid(valid, label) || known.is_some_and(|range| range.is_stray(label))
        };
        let strays =
            || (0..data.rows()).filter(|&row| data.weight(row) > 0.0 && is_stray(numbers[row]));
        let Some(first) = strays().next() else { return Ok((data, None)) };
        self.check_labels(&data)?;
        let stand_in = labels.iter().copied().find(|&label| !is_stray(label));
        let mut weights = weights_of(&data)?;
        let mut mended = memory::copied(numbers)?;
        for row in strays() {
            weights[row] = 0.0;
            mended[row] = stand_in.unwrap_or(mended[row]);
        }
        let message = format!(
            "a label far beyond the others is left out, as at {}: mend it if it is a mistake",
            data.place(first)
        );
        let warning = Warning::new("OUTLYING_LABELS", message).counting(strays().count() as u64);
        Ok((data.with_labels(Labels::Numbers(mended))?.with_weights(weights)?, Some(warning)))
    }
}

impl Survey {
    pub(super) fn settle_loss(&mut self, data: &Dataset) -> Result<()> {
        if std::mem::take(&mut self.plan.chooses_loss) {
            self.plan.settings.loss = loss_choice::choose(data)?;
        }
        Ok(())
    }

    /// A chunk with its stray labels muted and its exposure taken in. Its rows stay, so that each reading finds as many.
    pub(super) fn muted(&mut self, data: Dataset) -> Result<Dataset> {
        self.settle_loss(&data)?;
        let is_online = self.plan.is_batch();
        let (data, warning) = self.plan.mute_strays(data, &mut self.labels, is_online)?;
        warning::add_new(&mut self.warnings, warning.as_slice());
        self.given_weight += data.total_weight();
        self.plan.per_exposure(data)
    }

    /// The rows to learn from, of all that are in memory.
    pub(super) async fn clean(&mut self, all: Dataset, work: &Work) -> Result<Dataset> {
        self.is_clean = true;
        // A run that an earlier release began had all its rows.
        if self.plan.resumed().is_some_and(|training| training.tuning.rows_left_out == 0.0) {
            self.given_weight = all.total_weight();
            return self.plan.per_exposure(all);
        }
        let mut data = weighted_rows(all.clone())?;
        // A given penalty has the same optimum either way, and a given rate is for the rows as they are.
        let settings = &self.plan.settings;
        let is_tuned = settings.l2.is_none()
            && settings.learning_rate.is_none()
            && settings.conditioning
            && settings.shuffle;
        if is_tuned && let Some(merged) = merged_copies(&data, work).await? {
            let message =
                "copies of other rows add to those rows' weights, and count as no new evidence";
            let copies = (data.rows() - merged.rows()) as u64;
            self.warnings.push(Warning::new("REPEATED_ROWS", message.into()).counting(copies));
            data = merged;
        }
        self.settle_loss(&data)?;
        if data.rows() < all.rows() {
            self.plan.check_labels(&all)?;
        }
        let data = weighted_rows(self.muted(data)?)?;
        self.rows_left_out = all.rows() - data.rows();
        Ok(data)
    }
}
