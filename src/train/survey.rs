//! What is asked for, and the first look at the rows.

use std::ops::Range;
use std::sync::Arc;

use crate::constants::MOST_BLOCK_FEATURES;
use crate::data::{Dataset, MOST_FEATURES};
use crate::error::Result;
use crate::features::Recipe;
use crate::features::statistics::Statistics;
use crate::model::{Model, Settings};
use crate::objective::{Census, ClassWeight, Loss, row_work};
use crate::tensor::Matrix;
use crate::train::design::{AutoFeatures, Design};
use crate::train::{UserOption, loss_choice, renumber};
use crate::warning::{self, Warning};
use crate::work::Work;
use crate::{ensure, error, memory};

/// A wide row has at most this share of the features.
const MAX_WIDE_DENSITY: f64 = 0.125;

/// All that `train` was given but the rows.
#[derive(Clone, Default)]
pub struct Plan {
    pub settings: Settings,
    /// The machine's, for `threads: 'auto'`.
    pub cores: usize,
    pub initial: Option<Model>,
    /// Whether `initial` is an interrupted run to go on with.
    pub resumes: bool,
    /// Whether modifiers will change the weights between passes.
    pub is_modified: bool,
    /// Whether more rows follow these, to be learned online.
    pub is_read_once: bool,
    pub recipe: Option<Arc<Recipe>>,
    pub validation: Option<Dataset>,
    pub auto_features: AutoFeatures,
    /// Whether the labels are yet to say what the loss is.
    pub chooses_loss: bool,
}

impl Plan {
    /// Reads the options. A warm start keeps its model's loss unless told otherwise, and a resumed
    /// run keeps all of its settings.
    pub fn settle(&mut self, options: &[UserOption], auto_features: Option<bool>) -> Result<()> {
        let loss = self.initial.as_ref().map_or(Loss::Logistic, |model| model.loss);
        self.settings = Settings { loss, ..Settings::default() }.with(options)?;
        let settings = &self.settings;
        let has_features = self.initial.is_some() || self.recipe.is_some();
        let is_plain = settings.l2.is_some() || settings.l1 > 0.0 || settings.passes.is_some();
        self.auto_features = match auto_features {
            Some(true) => AutoFeatures::All,
            None if !has_features && !is_plain => AutoFeatures::Tables,
            _ => AutoFeatures::None,
        };
        let names_classes = settings.classes.is_some()
            || settings.class_weight != ClassWeight::Equal
            || settings.positive_weight != 1.0;
        self.chooses_loss = self.initial.is_none()
            && !names_classes
            && options.iter().all(|option| option.name != "loss" || option.is_auto());
        let before = self.initial.as_ref().and_then(|model| model.training.as_ref());
        if self.settings.loss == Loss::Quantile && self.settings.quantile.is_none() {
            self.settings.quantile = before.and_then(|training| training.settings.quantile);
        }
        if !self.resumes {
            return self.check();
        }
        let training = self.initial.as_ref().and_then(|model| model.training.as_ref());
        let training = training.filter(|training| training.stop.is_none()).ok_or_else(|| {
            error!(InvalidOption, "resume needs the model of an interrupted run: to train this one further, pass it as initial")
        })?;
        self.settings =
            Settings { threads: Some(training.tuning.threads), ..training.settings.clone() };
        for option in options.chunks(1) {
            ensure!(
                [&self.settings, &training.settings].iter().any(|&saved| saved
                    .clone()
                    .with(option)
                    .as_ref()
                    == Ok(saved)),
                InvalidOption,
                "{} is not what the interrupted run had: leave it out, or pass the model as initial",
                option[0].name
            );
        }
        self.check()
    }

    pub(super) fn check_streamable(&self) -> Result<()> {
        ensure!(
            self.settings.validation.is_none(),
            InvalidOption,
            "validation must be a Dataset when the rows do not fit in memoryBudget"
        );
        Ok(())
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.auto_features == AutoFeatures::None
                || self.resumes
                || (self.initial.is_none() && self.recipe.is_none()),
            InvalidOption,
            "autoFeatures chooses a recipe, so it cannot go with initial or recipe, which bring their own"
        );
        let Some(initial) = &self.initial else { return Ok(()) };
        ensure!(
            initial.classes.is_empty() == self.settings.loss.is_regression(),
            InvalidOption,
            "the initial model {}",
            if initial.classes.is_empty() {
                "is a regression: pass loss: 'squared'"
            } else {
                "is a classifier, and this loss is for regression"
            }
        );
        ensure!(
            (initial.loss == Loss::Poisson) == (self.settings.loss == Loss::Poisson),
            InvalidOption,
            "loss 'poisson' scores logarithms, so its models and those of other losses cannot start each other"
        );
        ensure!(
            self.recipe.as_ref().is_none_or(|recipe| *recipe == initial.recipe),
            InvalidOption,
            "recipe is not the initial model's, whose weights belong to its own"
        );
        Ok(())
    }
}

pub struct Survey {
    pub plan: Plan,
    pub recipe: Option<Arc<Recipe>>,
    /// Columns that have been put before the initial model's first.
    pub inserted: usize,
    /// Of the whole model.
    pub features: usize,
    /// The only features that training will touch, where those are few of them.
    pub used: Option<Vec<u32>>,
    pub statistics: Statistics,
    pub census: Census,
    pub threads: usize,
    pub dense: bool,
    /// What the readers had to say of the rows.
    pub warnings: Vec<Warning>,
    /// Where a table's terms were chosen.
    pub design: Option<Design>,
}

impl Survey {
    pub fn new(plan: Plan) -> Result<Self> {
        Ok(Self {
            design: None,
            recipe: plan.initial.as_ref().map(|model| model.recipe.clone()).or(plan.recipe.clone()),
            inserted: 0,
            features: plan.initial.as_ref().map_or(0, |model| model.features),
            used: None,
            statistics: Statistics::default(),
            census: Census::default(),
            threads: 0,
            dense: false,
            warnings: Vec::new(),
            plan,
        })
    }

    /// Counts these rows in, and gives their features and census. `alone` says there are no others.
    pub async fn add(
        &mut self,
        data: &Dataset,
        alone: bool,
        work: &Work,
    ) -> Result<(Matrix, Census)> {
        if std::mem::take(&mut self.plan.chooses_loss) {
            self.plan.settings.loss = loss_choice::choose(data)?;
        }
        let census = self.count(data)?;
        let mut x = match self.recipe {
            Some(_) => self.encode(data, work).await?,
            None => {
                let (recipe, x) = self.fit_recipe(data, alone, work).await?;
                self.recipe = Some(recipe.into());
                x
            }
        };
        self.size_up(&x, alone)?;
        if alone
            && renumber::is_worth_trying(&x, self.features)
            && let Some((compact, used)) =
                renumber::compacted(&x, self.features, &self.weighted()?, work).await?
        {
            (x, self.used) = (compact, Some(used));
        }
        self.measure(&x, work).await?;
        Ok((x, census))
    }

    /// Counts these rows' labels in, and gives their census.
    pub fn count(&mut self, data: &Dataset) -> Result<Census> {
        let census = Census::of(data, self.plan.settings.loss)?;
        self.census.merge(&census)?;
        warning::add_new(&mut self.warnings, data.warnings());
        Ok(census)
    }

    /// The rows' features, by the recipe that there is already.
    pub async fn encode(&mut self, data: &Dataset, work: &Work) -> Result<Matrix> {
        let recipe = self.recipe.as_mut().expect("the recipe has been fitted or given");
        let inserted = Arc::make_mut(recipe).admit(data.features());
        self.inserted += inserted;
        self.features += inserted;
        self.statistics.widen(inserted, 0)?;
        recipe.apply(data.features(), work).await
    }

    /// Makes room for these rows' features. The first rows also decide the threads.
    pub fn size_up(&mut self, x: &Matrix, alone: bool) -> Result<()> {
        self.features = self.features.max(x.columns());
        ensure!(
            self.features <= MOST_FEATURES,
            LimitExceeded,
            "there are over {MOST_FEATURES} features, the limit"
        );
        if self.threads == 0 {
            self.dense = x.is_dense();
            let outputs = self.plan.settings.loss.usual_task().outputs(self.census.classes.len());
            let each =
                row_work(x.values().len() as f64 / x.rows().max(1) as f64, outputs, self.dense);
            let weights = x.columns().min(x.values().len()) as f64 * outputs as f64;
            let total = if alone { each * x.rows() as f64 } else { f64::MAX };
            self.threads = self.plan.settings.threads_for(self.plan.cores, total, weights);
        }
        Ok(())
    }

    /// Counts in the statistics of rows that are numbered by `used`.
    pub async fn measure(&mut self, x: &Matrix, work: &Work) -> Result<()> {
        let mut statistics = Statistics::of(x, work).await?;
        statistics.find_outliers(x, self.plan.settings.conditioning)?;
        self.words().into_iter().for_each(|words| statistics.assume_spread(words));
        self.statistics.merge(statistics);
        self.statistics.widen(0, self.used.as_ref().map_or(self.features, Vec::len))
    }

    /// Whether the rows are wide and sparse, as text and long-tailed categories are.
    pub fn is_wide(&self) -> bool {
        let Statistics { rows, columns, .. } = &self.statistics;
        let features = columns.iter().filter(|column| column.count > 0.0).count() as f64;
        let entries = columns.iter().map(|column| column.count).sum::<f64>() / rows;
        entries <= MAX_WIDE_DENSITY * features
            && (features > rows.min(MOST_BLOCK_FEATURES as f64) || !self.words().is_empty())
    }

    /// The places of each text's features.
    pub fn words(&self) -> Vec<Range<usize>> {
        let words = self.recipe.iter().flat_map(|recipe| recipe.text_features());
        words.map(|words| self.places(words)).collect()
    }

    /// Where those of the model's features are among the ones that training has.
    pub fn places(&self, features: Range<usize>) -> Range<usize> {
        let place = |j: usize| {
            self.used.as_ref().map_or(j, |used| used.partition_point(|&k| (k as usize) < j))
        };
        place(features.start)..place(features.end)
    }

    /// The features that the initial model has a weight for.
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
