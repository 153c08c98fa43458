//! What `train` was asked for: the checked options, the models to start from, and the source of the rows.

use std::sync::Arc;

use super::checkpoint;
use super::design::AutoFeatures;
use crate::data::Dataset;
use crate::error::Result;
use crate::features::Recipe;
use crate::model::{Model, Settings, Training, UserOption};
use crate::objective::{ClassWeight, Link, Loss};
use crate::{ensure, error};

/// Where the rows come from.
#[derive(Clone, Default)]
pub enum Source {
    /// Memory, or a stream that can be read again.
    #[default]
    Rereadable,
    /// The first chunk of a stream that can be read only once.
    FirstChunk,
    /// A cluster's partitions. `pilot` is a run on a sample of the rows, or the run to resume.
    Shards { pilot: Option<Arc<Training>> },
    /// One more batch for a model whose training record is `past`.
    Batch { past: Arc<Training> },
}

/// Everything that `train` was given except the training rows.
#[derive(Clone, Default)]
pub struct Plan {
    pub settings: Settings,
    /// The machine's core count, for `threads: 'auto'`.
    pub cores: usize,
    pub initial: Option<Model>,
    /// Whether `initial` is an interrupted run to resume.
    pub resumes: bool,
    /// Whether modifiers will change the weights between passes.
    pub is_modified: bool,
    pub source: Source,
    pub recipe: Option<Arc<Recipe>>,
    pub validation: Option<Dataset>,
    pub auto_features: AutoFeatures,
    /// Whether the loss is still to be inferred from the labels.
    pub chooses_loss: bool,
}

impl Plan {
    /// Parses and checks the options. A warm start keeps its model's loss by default, and a resumed
    /// run keeps all of its settings.
    pub fn settle(&mut self, options: &[UserOption], auto_features: Option<bool>) -> Result<()> {
        let loss = self.initial.as_ref().map_or(Loss::Logistic, |model| model.loss);
        let past = self.initial.as_ref().and_then(|model| model.training.as_ref());
        let monotone = past.map(|training| training.settings.monotone.clone()).unwrap_or_default();
        self.settings = Settings { loss, monotone, ..Settings::default() }.with(options)?;
        let settings = &self.settings;
        ensure!(
            settings.tolerance.is_none()
                || settings.passes.is_some()
                || self.resumes
                || self.is_modified,
            InvalidOption,
            "tolerance needs a number of passes: to stop sooner without one, give a larger gap"
        );
        let is_plain = settings.l2.is_some() || settings.l1 > 0.0 || settings.passes.is_some();
        self.auto_features = match auto_features {
            Some(true) => AutoFeatures::All,
            None if self.fits_recipe() && !is_plain => AutoFeatures::Tables,
            _ => AutoFeatures::None,
        };
        let names_classes = settings.classes.is_some()
            || settings.positive.is_some()
            || settings.class_weight != ClassWeight::Equal
            || settings.positive_weight != 1.0;
        self.chooses_loss = self.initial.is_none()
            && !names_classes
            && options.iter().all(|option| option.name != "loss" || option.is_auto());
        // Inherit the loss's parameter, except Huber's width: that is estimated from the new rows.
        if let Some(initial) =
            self.initial.as_ref().filter(|model| model.loss == self.settings.loss)
            && initial.loss != Loss::Huber
            && let Some((_, option)) = self
                .settings
                .loss_options()
                .into_iter()
                .find(|(name, _)| Some(*name) == initial.loss.function().option())
        {
            *option = option.or(initial.loss_option);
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

    /// The training record of the run being resumed.
    pub(super) fn resumed(&self) -> Option<&Training> {
        self.initial.as_ref().filter(|_| self.resumes)?.training.as_deref()
    }

    /// Whether the run fits a recipe of its own.
    pub fn fits_recipe(&self) -> bool {
        self.initial.is_none() && self.recipe.is_none()
    }

    pub(super) fn is_batch(&self) -> bool {
        matches!(self.source, Source::Batch { .. })
    }

    /// If this resumes a backfitting run, turns it into a plan to repeat that run from the start.
    /// Returns the run's data fingerprint and the number of passes that it had made.
    pub(super) fn repeat_backfitting(&mut self) -> Option<(u32, usize)> {
        let Model { training, recipe, .. } = self.initial.as_ref().filter(|_| self.resumes)?;
        let training = training.clone()?;
        let fingerprint = checkpoint::backfitted_rows(&training)?;
        let is_table = matches!(**recipe, Recipe::Columns(_));
        self.auto_features = if is_table { AutoFeatures::Tables } else { AutoFeatures::All };
        self.settings = training.settings.clone();
        self.initial = None;
        self.recipe = None;
        self.resumes = false;
        Some((fingerprint, training.history.len()))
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
            self.auto_features == AutoFeatures::None || self.resumes || self.fits_recipe(),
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
            (initial.loss.link() == Link::Log) == (self.settings.loss.link() == Link::Log),
            InvalidOption,
            "loss '{}' scores logarithms, so its models and those of losses that do not cannot start each other",
            if initial.loss.link() == Link::Log { initial.loss } else { self.settings.loss }.name()
        );
        ensure!(
            self.recipe.as_ref().is_none_or(|recipe| *recipe == initial.recipe),
            InvalidOption,
            "recipe is not the initial model's, whose weights belong to its own"
        );
        Ok(())
    }
}
