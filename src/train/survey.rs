//! The first read of the data: fits the recipe, counts the labels and gathers feature statistics.

use std::ops::Range;
use std::sync::Arc;

use crate::constants::MAX_BLOCK_FEATURES;
use crate::data::{Dataset, Kind, MAX_FEATURES, MAX_WEIGHTS};
use crate::error::Result;
use crate::features::statistics::Statistics;
use crate::features::{OUTLYING_VALUES, Recipe};
use crate::model::{LabelRange, Settings};
use crate::objective::{LabelCounts, Link, Targets, Task, row_work};
use crate::tensor::Matrix;
use crate::train::design::ChosenTerms;
use crate::train::{Plan, renumber};
use crate::warning::{self, Warning};
use crate::work::Work;
use crate::{ensure, memory};

/// Data is wide only if an average row has at most this fraction of the features.
const MAX_WIDE_DENSITY: f64 = 0.125;

pub struct Survey {
    pub plan: Plan,
    pub recipe: Option<Arc<Recipe>>,
    /// How many features were inserted before the initial model's first, by a change of index base.
    pub inserted: usize,
    /// The model's feature count, before any renumbering.
    pub features: usize,
    /// If features were renumbered, the model's feature for each training index (a "place").
    pub used: Option<Vec<u32>>,
    pub statistics: Statistics,
    pub label_counts: LabelCounts,
    pub threads: usize,
    pub dense: bool,
    /// Warnings from reading the data.
    pub warnings: Vec<Warning>,
    /// The table's terms, if `autoFeatures` chose any.
    pub design: Option<ChosenTerms>,
    /// The rows that `clean` has set aside.
    pub rows_left_out: usize,
    /// The rows' total weight, before any exposure changed it.
    pub given_weight: f64,
    /// Whether the recipe was fitted on a sample of a stream.
    has_sample: bool,
    /// Whether `clean` has seen all the rows.
    pub is_clean: bool,
    /// The range of a regression's labels.
    pub labels: Option<LabelRange>,
}

impl Survey {
    pub fn new(plan: Plan) -> Self {
        Self {
            design: None,
            rows_left_out: 0,
            given_weight: 0.0,
            has_sample: false,
            is_clean: false,
            labels: None,
            recipe: plan.initial.as_ref().map(|model| model.recipe.clone()).or(plan.recipe.clone()),
            inserted: 0,
            features: plan.initial.as_ref().map_or(0, |model| model.features),
            used: None,
            statistics: Statistics::default(),
            label_counts: LabelCounts::default(),
            threads: 0,
            dense: false,
            warnings: Vec::new(),
            plan,
        }
    }

    /// Surveys a chunk, and returns its feature matrix and label counts. `is_all_rows`: it is the only
    /// chunk.
    pub async fn add(
        &mut self,
        data: &Dataset,
        is_all_rows: bool,
        work: &Work,
    ) -> Result<(Matrix, LabelCounts)> {
        let label_counts = self.count(data)?;
        let mut x = match &self.recipe {
            Some(recipe) if is_all_rows => {
                recipe.check_keys(data.features())?;
                self.encode(data, work).await?
            }
            Some(_) => self.encode(data, work).await?,
            None => {
                let (recipe, x) = self.fit_recipe(data, is_all_rows, work).await?;
                self.recipe = Some(recipe.into());
                x
            }
        };
        if is_all_rows && 2 * self.vector_features() > x.columns() {
            x = x.densified()?;
        }
        self.make_room(&x, is_all_rows)?;
        if is_all_rows
            && self.plan.settings.monotone.is_empty()
            && renumber::is_worth_trying(&x, self.features)
            && let Some((compact, used)) =
                renumber::compacted(&x, self.features, &self.weighted()?, work).await?
        {
            x = compact;
            self.used = Some(used);
        }
        self.measure(&x, work).await?;
        Ok((x, label_counts))
    }

    /// Chooses the loss, the recipe and its terms on a sample of a stream.
    pub async fn fit_on_sample(&mut self, sample: &Dataset, work: &Work) -> Result<()> {
        let mut pilot = Self::new(self.plan.clone());
        let sample = pilot.clean(self.plan.labelled(sample)?, work).await?;
        pilot.count(&sample)?;
        self.recipe = Some(pilot.fit_recipe(&sample, false, work).await?.0.into());
        self.plan = pilot.plan;
        self.design = pilot.design;
        // What is counted would be true only of the sample, and so would the copies' weights.
        self.warnings = pilot.warnings;
        self.warnings.retain(|warning| warning.rows.is_none() || warning.code == OUTLYING_VALUES);
        self.has_sample = true;
        Ok(())
    }

    /// Adds a chunk's labels to the totals, and returns the chunk's own counts.
    pub fn count(&mut self, data: &Dataset) -> Result<LabelCounts> {
        let label_counts = LabelCounts::of(data, self.plan.settings.loss)?;
        self.label_counts.merge(&label_counts)?;
        // A chunk's own guesses about its columns play no part once a sample has settled them.
        for warning in
            data.warnings().iter().filter(|warning| !self.has_sample || warning.rows.is_some())
        {
            warning::add_new(&mut self.warnings, std::slice::from_ref(warning));
        }
        Ok(label_counts)
    }

    /// Encodes a chunk with the existing recipe.
    pub async fn encode(&mut self, data: &Dataset, work: &Work) -> Result<Matrix> {
        let recipe = self.recipe.as_mut().expect("the recipe has been fitted or given");
        let inserted = Arc::make_mut(recipe).admit(data.features());
        self.inserted += inserted;
        self.features += inserted;
        self.statistics.widen(inserted, 0)?;
        recipe.apply(data.features(), work).await
    }

    /// Grows the feature count to cover `x`. The first chunk also decides the thread count.
    pub fn make_room(&mut self, x: &Matrix, is_all_rows: bool) -> Result<()> {
        self.features = self.features.max(x.columns());
        ensure!(
            self.features <= MAX_FEATURES,
            LimitExceeded,
            "there are over {MAX_FEATURES} features, the limit"
        );
        if self.threads == 0 {
            self.dense = x.is_dense();
            let outputs =
                self.plan.settings.loss.usual_task().outputs(self.label_counts.classes.len());
            let each =
                row_work(x.values().len() as f64 / x.rows().max(1) as f64, outputs, self.dense);
            let weights = x.columns().min(x.values().len()) as f64 * outputs as f64;
            let total = if is_all_rows { each * x.rows() as f64 } else { f64::MAX };
            self.threads = self.plan.settings.threads_for(self.plan.cores, total, weights);
        }
        Ok(())
    }

    /// Adds the feature statistics of `x`, which must already be renumbered if `used` is set.
    pub async fn measure(&mut self, x: &Matrix, work: &Work) -> Result<()> {
        let mut statistics = Statistics::of(x, work).await?;
        statistics.find_outliers(x, self.plan.settings.conditioning)?;
        self.words().into_iter().for_each(|words| statistics.assume_spread(words));
        self.vectors().into_iter().for_each(|vector| statistics.pool_spread(vector));
        self.statistics.merge(statistics);
        self.statistics.widen(0, self.used.as_ref().map_or(self.features, Vec::len))
    }

    pub(super) fn targets(&self) -> Result<Targets> {
        let fixed = self.plan.initial.as_ref().map(|model| (model.task, &model.classes[..]));
        let settings = &self.plan.settings;
        let targets =
            Targets::new(&self.label_counts, settings.loss, settings.class_options(), fixed)?;
        ensure!(
            targets.mean_weight > 0.0
                || self
                    .label_counts
                    .classes
                    .iter()
                    .any(|c| !targets.classes.iter().any(|t| t.matches(c))),
            InvalidData,
            "every row has the weight 0, so there is nothing to learn"
        );
        let outputs = targets.outputs();
        ensure!(
            self.features as u64 * outputs as u64 <= MAX_WEIGHTS,
            LimitExceeded,
            "{} features for each of {outputs} outputs are over the limit of {MAX_WEIGHTS} weights",
            self.features
        );
        Ok(Targets { offset: self.offset(), ..targets })
    }

    /// The constant subtracted from regression targets while training: their median, or 0.
    pub(super) fn offset(&self) -> f64 {
        let Settings { conditioning, loss, .. } = self.plan.settings;
        if conditioning && loss.link() == Link::Identity { self.label_counts.median } else { 0.0 }
    }

    pub(super) fn has_optimum(&self, targets: &Targets) -> bool {
        match targets.task {
            Task::Classes => {
                self.label_counts.class_totals.iter().filter(|&&total| total > 0.0).count() > 1
            }
            _ => self.plan.settings.loss.link() != Link::Log || self.label_counts.sum > 0.0,
        }
    }

    /// Whether the rows are wide and sparse, as text and long-tailed categories are.
    pub fn is_wide(&self) -> bool {
        let Statistics { rows, columns, .. } = &self.statistics;
        let features = columns.iter().filter(|column| column.count > 0.0).count() as f64;
        let entries = columns.iter().map(|column| column.count).sum::<f64>() / rows;
        let dense = self.vector_features() as f64;
        features > dense
            && entries - dense <= MAX_WIDE_DENSITY * (features - dense)
            && (features > rows.min(MAX_BLOCK_FEATURES as f64) || !self.words().is_empty())
    }

    /// Whether equal rows are likely to be copies that `clean` has not seen, as in a stream.
    pub(super) fn may_have_copies(&self) -> bool {
        !self.is_clean && self.is_wide()
    }

    /// The range of training indices of each text column.
    pub fn words(&self) -> Vec<Range<usize>> {
        let words = self.recipe.iter().flat_map(|recipe| recipe.text_features());
        words.map(|words| self.places(words)).collect()
    }

    pub(super) fn vectors(&self) -> Vec<Range<usize>> {
        let vectors = self.recipe.iter().flat_map(|recipe| recipe.features_of(Kind::Vector));
        vectors.map(|vector| self.places(vector)).collect()
    }

    fn vector_features(&self) -> usize {
        self.vectors().iter().map(Range::len).sum()
    }

    /// Maps a range of the model's features to training indices.
    pub fn places(&self, features: Range<usize>) -> Range<usize> {
        let place = |j: usize| {
            self.used.as_ref().map_or(j, |used| used.partition_point(|&k| (k as usize) < j))
        };
        place(features.start)..place(features.end)
    }

    /// The features with a non-zero weight in the initial model.
    fn weighted(&self) -> Result<Vec<u32>> {
        let mut features = Vec::new();
        if let Some(initial) = &self.plan.initial {
            for j in (0..initial.features).filter(|&j| initial.has_weight(j)) {
                memory::push(&mut features, (j + self.inserted) as u32)?;
            }
        }
        Ok(features)
    }
}
