//! The `trng` section: a model's record of its training. A field that is not known is skipped, and
//! a new one needs a default.

use serde::{Deserialize, Serialize};

use super::sections::damaged;
use crate::data::Label;
use crate::error::Result;
use crate::features::statistics::PenaltyShape;
use crate::model::{Combiner, Counts, Method, Model, Pass, Settings, Stop, Training, Tuning};
use crate::objective::ClassWeight;
use crate::warning::Warning;

const COMBINERS: [(&str, Combiner); 3] = [
    ("subspace", Combiner::Subspace),
    ("projection", Combiner::Projection),
    ("none", Combiner::None),
];
const STOPS: [(&str, Stop); 4] = [
    ("tolerance", Stop::Tolerance),
    ("passes", Stop::Passes),
    ("validation", Stop::Validation),
    ("source", Stop::Source),
];

const METHODS: [(&str, Method); 3] =
    [("symsgd", Method::Symsgd), ("backfit", Method::Backfit), ("lbfgs", Method::Lbfgs)];
const SHAPES: [(&str, PenaltyShape); 4] = [
    ("terms", PenaltyShape::Terms),
    ("rarity", PenaltyShape::Rarity),
    ("plain", PenaltyShape::Plain),
    ("frequency", PenaltyShape::Frequency),
];

fn name_in<T: PartialEq>(names: &[(&str, T)], value: T) -> String {
    names.iter().find(|(_, named)| *named == value).map_or("", |(name, _)| name).into()
}

fn named<T: Copy>(names: &[(&str, T)], name: &str) -> Result<T> {
    names.iter().find(|(known, _)| *known == name).map(|&(_, value)| value).ok_or_else(damaged)
}

/// JSON has no infinity or NaN, which a run that went wrong can leave in its record.
fn finite(x: f64) -> f64 {
    if x.is_finite() { x } else { f64::MAX }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedTraining {
    settings: SavedSettings,
    l2: f64,
    l2_shape: Option<String>,
    loss_scale: f64,
    relative_l2: f64,
    total_rate: Option<f64>,
    temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    term_ridges: Vec<f32>,
    learning_rate: f64,
    threads: usize,
    rows: f64,
    assumed_rows: f64,
    #[serde(default)]
    lazy_rows: f64,
    class_weights: Vec<f64>,
    mean_weight: f64,
    history: Vec<SavedPass>,
    best_pass: Option<u32>,
    stopped_by: Option<String>,
    gap: Option<f64>,
    converged: bool,
    rows_learned: u64,
    parallel_rows: u64,
    blocks: u64,
    swept_rows: u64,
    warnings: Vec<SavedWarning>,
}

/// The method, the loss, the objective, the validation loss and the learning rate.
#[derive(Serialize, Deserialize)]
struct SavedPass(String, f64, f64, Option<f64>, f64);

#[derive(Serialize, Deserialize)]
struct SavedWarning {
    code: String,
    column: Option<String>,
    message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedSettings {
    passes: Option<u32>,
    huber_delta: Option<f64>,
    quantile: Option<f64>,
    gap: Option<f64>,
    tolerance: Option<f64>,
    learning_rate: Option<f64>,
    conditioning: bool,
    l2: Option<f64>,
    l1: f64,
    threads: Option<usize>,
    update_frequency: Option<usize>,
    combiner: String,
    asynchronous: bool,
    positive_weight: f64,
    balanced: bool,
    class_weight: Option<Vec<(Label, f64)>>,
    shuffle: bool,
    seed: u64,
    classes: Option<Vec<Label>>,
    validation: Option<f64>,
}

impl SavedTraining {
    pub fn of(training: &Training) -> Self {
        let Training { tuning, counts, .. } = training;
        let pass = |pass: &Pass| {
            let [loss, objective, rate] =
                [pass.loss, pass.objective, pass.learning_rate].map(finite);
            SavedPass(
                name_in(&METHODS, pass.method),
                loss,
                objective,
                pass.validation_loss.map(finite),
                rate,
            )
        };
        let warning = |Warning { code, column, message }| SavedWarning { code, column, message };
        Self {
            settings: SavedSettings::of(&training.settings),
            l2: finite(tuning.l2),
            l2_shape: tuning.shape.map(|shape| name_in(&SHAPES, shape)),
            loss_scale: finite(tuning.loss_scale),
            assumed_rows: finite(tuning.assumed_rows),
            lazy_rows: finite(tuning.lazy_rows),
            relative_l2: finite(tuning.relative_l2),
            total_rate: tuning.total_rate.map(finite),
            temperature: training.temperature,
            term_ridges: tuning.term_ridges.clone(),
            learning_rate: finite(tuning.learning_rate),
            threads: tuning.threads,
            rows: finite(tuning.rows),
            class_weights: training.class_weights.iter().copied().map(finite).collect(),
            mean_weight: finite(training.mean_weight),
            history: training.history.iter().map(pass).collect(),
            best_pass: training.best_pass,
            stopped_by: training.stop.map(|stop| name_in(&STOPS, stop)),
            gap: training.gap.map(finite),
            converged: training.converged,
            rows_learned: counts.rows,
            parallel_rows: counts.parallel_rows,
            blocks: counts.blocks,
            swept_rows: counts.swept_rows,
            warnings: training.warnings.iter().cloned().map(warning).collect(),
        }
    }

    /// Without the profile and the checkpoint, which have sections of their own.
    pub fn restore(self, model: &Model) -> Result<Training> {
        let Self { l2, relative_l2, learning_rate, threads, rows, parallel_rows, blocks, .. } =
            self;
        let pass = |SavedPass(method, loss, objective, validation_loss, learning_rate)| {
            Ok(Pass {
                method: named(&METHODS, &method)?,
                loss,
                objective,
                validation_loss,
                learning_rate,
            })
        };
        let warning = |SavedWarning { code, column, message }| Warning { code, column, message };
        Ok(Training {
            settings: self.settings.restore(model)?,
            tuning: Tuning {
                l2,
                shape: self.l2_shape.map(|name| named(&SHAPES, &name)).transpose()?,
                loss_scale: self.loss_scale,
                assumed_rows: self.assumed_rows,
                lazy_rows: self.lazy_rows,
                relative_l2,
                total_rate: self.total_rate,
                term_ridges: self.term_ridges,
                learning_rate,
                threads,
                rows,
            },
            class_weights: self.class_weights,
            mean_weight: self.mean_weight,
            history: self.history.into_iter().map(pass).collect::<Result<_>>()?,
            best_pass: self.best_pass,
            stop: self.stopped_by.map(|name| named(&STOPS, &name)).transpose()?,
            gap: self.gap,
            temperature: self.temperature,
            converged: self.converged,
            counts: Counts {
                rows: self.rows_learned,
                parallel_rows,
                blocks,
                swept_rows: self.swept_rows,
            },
            profile: Default::default(),
            warnings: self.warnings.into_iter().map(warning).collect(),
            checkpoint: None,
        })
    }
}

impl SavedSettings {
    fn of(settings: &Settings) -> Self {
        Self {
            passes: settings.passes,
            huber_delta: settings.huber_delta,
            quantile: settings.quantile,
            gap: settings.gap,
            tolerance: settings.tolerance,
            learning_rate: settings.learning_rate,
            conditioning: settings.conditioning,
            l2: settings.l2,
            l1: finite(settings.l1),
            threads: settings.threads,
            update_frequency: settings.update_frequency,
            combiner: name_in(&COMBINERS, settings.combiner),
            asynchronous: settings.asynchronous,
            positive_weight: finite(settings.positive_weight),
            balanced: settings.class_weight == ClassWeight::Balanced,
            class_weight: match &settings.class_weight {
                ClassWeight::Given(weights) => Some(weights.clone()),
                _ => None,
            },
            shuffle: settings.shuffle,
            seed: settings.seed,
            classes: settings.classes.clone(),
            validation: settings.validation,
        }
    }

    fn restore(self, model: &Model) -> Result<Settings> {
        let unlisted = if self.balanced { ClassWeight::Balanced } else { ClassWeight::Equal };
        Ok(Settings {
            loss: model.loss,
            passes: self.passes,
            huber_delta: self.huber_delta,
            quantile: self.quantile,
            gap: self.gap,
            tolerance: self.tolerance,
            learning_rate: self.learning_rate,
            conditioning: self.conditioning,
            l2: self.l2,
            l1: self.l1,
            threads: self.threads,
            update_frequency: self.update_frequency,
            combiner: named(&COMBINERS, &self.combiner)?,
            asynchronous: self.asynchronous,
            positive_weight: self.positive_weight,
            class_weight: self.class_weight.map_or(unlisted, ClassWeight::Given),
            shuffle: self.shuffle,
            seed: self.seed,
            classes: self.classes,
            validation: self.validation,
        })
    }
}
