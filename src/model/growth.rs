//! Grows a model for a batch's new words, categories and classes, preserving its existing
//! predictions.

use std::sync::Arc;

use super::{Model, Stop};
use crate::constants::NEW_LABEL_SCORE;
use crate::data::{Dataset, Label, MAX_FEATURES};
use crate::error::Result;
use crate::features::{Insertion, Recipe};
use crate::objective::{LabelCounts, Loss, Task, place_of};
use crate::work::Work;
use crate::{ensure, error, memory};

/// Appends the `old` weights to `into`, with the `insertions`. A split feature's weight is
/// inherited.
fn widen(into: &mut Vec<f32>, old: &[f32], insertions: &[Insertion]) -> Result<()> {
    let mut done = 0;
    for &Insertion { at, count, is_split } in insertions {
        memory::extend(into, &old[done..at])?;
        memory::widen(into, if is_split { old[at] } else { 0.0 }, 0, into.len() + count)?;
        done = at;
    }
    memory::extend(into, &old[done..])
}

impl Model {
    /// `None` if the batch has nothing new.
    pub async fn grown(&self, batch: &Dataset, work: &Work) -> Result<Option<Self>> {
        let mut grown = self.with_classes_of(&batch.labelled(self.wanted())?)?;
        if let (Recipe::Columns(recipe), Some(table)) = (&*self.recipe, batch.features().table())
            && recipe.features() == self.features
            && let Some((recipe, insertions)) = recipe.grown(table, work).await?
        {
            let model = grown.get_or_insert_with(|| self.clone());
            model.insert_features(&insertions, recipe.features())?;
            model.recipe = Recipe::Columns(recipe.into()).into();
        }
        if let Some(training) = grown.as_mut().and_then(|model| model.training.as_mut()) {
            let training = Arc::make_mut(training);
            training.checkpoint = None;
            training.stop = training.stop.or(Some(Stop::Passes));
        }
        Ok(grown)
    }

    fn insert_features(&mut self, insertions: &[Insertion], features: usize) -> Result<()> {
        ensure!(
            features <= MAX_FEATURES,
            LimitExceeded,
            "there are over {MAX_FEATURES} features, the limit"
        );
        let mut weights = memory::with_capacity(features.saturating_mul(self.outputs()))?;
        for output in 0..self.outputs() {
            widen(&mut weights, self.weights_of(output), insertions)?;
        }
        self.weights = weights.into();
        self.features = features;
        let moved = |feature: usize| {
            let before = insertions.iter().take_while(|insertion| insertion.at <= feature);
            feature + before.map(|insertion| insertion.count).sum::<usize>()
        };
        self.summary = self.summary.moved(moved, true)?.into();
        self.caution = self.caution.moved(moved);
        let Some(training) = &mut self.training else { return Ok(()) };
        let profile = &mut Arc::make_mut(training).profile;
        let mut scales = memory::zeroed(features)?;
        for (feature, &scale) in profile.scales.iter().enumerate() {
            scales[moved(feature)] = scale;
        }
        for centred in &mut profile.centred {
            centred.feature = moved(centred.feature as usize) as u32;
        }
        profile.scales = scales.into();
        Ok(())
    }

    /// Converts a new label to the type of the model's classes.
    fn as_class(&self, label: Label) -> Result<Label> {
        let number = label.text().parse().ok().filter(|number: &f64| number.is_finite());
        match (&self.classes[0], &label, number) {
            (Label::Text(_), ..) => Ok(Label::Text(label.text())),
            (Label::Number(_), _, Some(number)) => Ok(Label::Number(number)),
            (Label::Boolean(_), Label::Boolean(_), _) => Ok(label),
            (class, ..) => Err(error!(
                InvalidData,
                "the new label {label} is not of one kind with the model's classes, such as {class}"
            )),
        }
    }

    fn with_classes_of(&self, batch: &Dataset) -> Result<Option<Self>> {
        let class_totals = vec![0.0; self.classes.len()];
        let mut all =
            LabelCounts { classes: self.classes.clone(), class_totals, ..LabelCounts::default() };
        all.classes.sort_by(Label::compare);
        let mut theirs = LabelCounts::of(batch, self.loss)?;
        for label in &mut theirs.classes {
            if place_of(&self.classes, label).is_none() {
                *label = self.as_class(label.clone())?;
            }
        }
        all.merge(&theirs)?;
        let classes = all.classes;
        if classes.len() == self.classes.len() {
            return Ok(None);
        }

        ensure!(
            self.training.as_ref().is_none_or(|training| training.settings.monotone.is_empty()),
            InvalidData,
            "a monotone model has two classes, and this batch has a third"
        );
        let outputs = self.outputs();
        let features = self.features;
        let mut weights = memory::zeroed::<f32>(classes.len().saturating_mul(features))?;
        let mut bias = vec![0.0; classes.len()];
        let mut class_weights = vec![1.0; classes.len()];
        // Split a binary score s into ±s/2 for logistic loss (a difference of logits), or ±s for
        // hinge.
        let is_pair = outputs < self.classes.len();
        let half = if self.loss == Loss::Logistic { 0.5 } else { 1.0 };
        for (place, class) in classes.iter().enumerate() {
            let old = self.classes.iter().position(|old| old == class);
            // This class's weights are `factor` times the sum of the old outputs in `sources`.
            let (sources, factor) = match old {
                Some(old) if is_pair => (0..1, if old == 0 { -half } else { half }),
                Some(old) => (old..old + 1, 1.0),
                None if self.task == Task::Labels => {
                    bias[place] = NEW_LABEL_SCORE;
                    (0..0, 0.0)
                }
                // A new class starts as the mean of the others, so that it wins no row yet.
                None => (0..if is_pair { 0 } else { outputs }, 1.0 / outputs as f32),
            };
            for source in sources {
                let line = weights[place * features..].iter_mut().zip(self.weights_of(source));
                line.for_each(|(sum, weight)| *sum += factor * weight);
                bias[place] += factor * self.bias[source];
            }
            if let (Some(old), Some(training)) = (old, &self.training) {
                class_weights[place] = training.class_weights[old];
            }
        }
        let threshold = self.threshold.filter(|_| self.task == Task::Labels);
        let summary = self.summary.moved(|feature| feature, false)?.into();
        let mut model =
            Self { summary, classes, weights: weights.into(), bias, threshold, ..self.clone() };
        if let Some(training) = model.training.as_mut().map(Arc::make_mut) {
            training.class_weights = class_weights;
            training.settings.classes = None;
            training.settings.positive = None;
        }
        Ok(Some(model))
    }
}
