//! Merges separately trained models. Weights are in the user's units, so how each input model (a
//! "part") was conditioned does not matter.

use std::sync::Arc;

use super::{Model, Training};
use crate::data::{IndexBase, Label};
use crate::error::Result;
use crate::features::Recipe;
use crate::features::statistics::Statistics;
use crate::model::Stop;
use crate::model::profile::Profile;
use crate::objective::{LabelCounts, Loss, Task, place_of};
use crate::registry::Merger;
use crate::{ensure, error, memory};

struct MergeInput<'a> {
    model: &'a Model,
    /// The features that the merged model has before this part's first.
    shift: usize,
}

impl MergeInput<'_> {
    /// The part's weight for a feature of the merged model (0 if it lacks it), or with `None` its
    /// bias.
    fn weight(&self, output: usize, feature: Option<usize>) -> f64 {
        let Some(feature) = feature else { return self.model.bias[output].into() };
        let own = self.model.weights_of(output).get(feature.wrapping_sub(self.shift));
        own.map_or(0.0, |&weight| weight.into())
    }
}

/// `merger` has a weight for each model. One whose weight is 0 is left out.
pub fn merge_models(models: &[Model], merger: &Merger) -> Result<Model> {
    let mut parts = Vec::new();
    let mut weights = Vec::new();
    for (at, (model, &weight)) in models.iter().zip(&merger.weights).enumerate() {
        check_alike(&models[0], model, at)?;
        if weight > 0.0 {
            parts.push(MergeInput { model, shift: 0 });
            weights.push(weight);
        }
    }
    let merger = Merger { weights, ..*merger };
    let (recipe, features) = common_features(&mut parts)?;
    let mut classes = all_classes(&parts)?;
    if let ([_, _], [_, positive], Task::Classes) =
        (&classes[..], &models[0].classes[..], models[0].task)
    {
        classes.sort_by_key(|class| class.matches(positive));
    }
    let (weights, bias) = combine(&parts, &classes, features, &merger)?;
    let training = merged_training(&parts, &classes, features)?;
    let task = models[0].task;
    let loss = models[0].loss;
    let weights = weights.into();
    let threshold =
        models[0].threshold.filter(|&own| models.iter().all(|model| model.threshold == Some(own)));
    let threshold = threshold.filter(|_| {
        models.iter().all(|model| model.classes.last() == models[0].classes.last())
            || task == Task::Labels
    });
    let threshold = threshold.filter(|_| task == Task::Labels || classes.len() == 2);
    // The first part's summary stands in for all.
    let summary = parts[0].model.summary.moved(|feature| feature + parts[0].shift, false)?.into();
    let whole = Model {
        summary,
        task,
        loss,
        loss_option: models[0].loss_option,
        classes,
        features,
        weights,
        bias,
        threshold,
        caution: Default::default(),
        recipe,
        training,
    };
    whole.with_weights(whole.weights.clone(), whole.bias.clone())
}

fn check_alike(first: &Model, model: &Model, at: usize) -> Result<()> {
    ensure!(
        model.loss == first.loss,
        InvalidModel,
        "models 0 and {at} were trained with different losses, so their scores do not compare"
    );
    ensure!(
        model.task == first.task,
        InvalidModel,
        "of models 0 and {at}, one gives several labels a row and the other gives one"
    );
    ensure!(
        model.criterion().parameter == first.criterion().parameter,
        InvalidModel,
        "models 0 and {at} have different quantiles or Tweedie powers"
    );
    let is_numeric = |model: &Model| matches!(*model.recipe, Recipe::Numeric { .. });
    ensure!(
        (is_numeric(first) && is_numeric(model)) || first.recipe == model.recipe,
        InvalidModel,
        "models 0 and {at} have different recipes, so their features are not the same: train all \
         with one shared recipe, by passing one model's recipe as the recipe option of the others"
    );
    let kind = |model: &Model| model.classes.first().map(std::mem::discriminant);
    let is_text = |model: &Model| matches!(model.classes.first(), Some(Label::Text(_)));
    ensure!(
        kind(first) == kind(model) || is_text(first) || is_text(model),
        InvalidModel,
        "of models 0 and {at}, one has numbers for classes and the other has booleans"
    );
    Ok(())
}

/// The merged recipe and feature count. As in [`Recipe::admit`], a libsvm index means the same in
/// every part unless the user gave both bases.
fn common_features(parts: &mut [MergeInput]) -> Result<(Arc<Recipe>, usize)> {
    let numeric = |part: &MergeInput| match *part.model.recipe {
        Recipe::Numeric { width, base } => (width, base),
        _ => (None, None),
    };
    let mut width = None;
    let mut base = None::<IndexBase>;
    let mut features = 0;
    for (own_width, own_base) in parts.iter().map(numeric) {
        if let Some((a, b)) = width.zip(own_width).filter(|(a, b)| a != b) {
            return Err(error!(
                ShapeMismatch,
                "one model was trained on dense rows of {a} features, and another on rows of {b}"
            ));
        }
        width = width.or(own_width);
        base = match (base, own_base) {
            (Some(a), Some(b)) if a.guessed || b.guessed => {
                Some(IndexBase { zero_based: a.zero_based || b.zero_based, guessed: true })
            }
            _ => base.or(own_base),
        };
    }
    for part in parts.iter_mut() {
        if let Some((whole, own)) = base.zip(numeric(part).1) {
            part.shift = usize::from(whole.guessed && whole.zero_based && !own.zero_based);
        }
        features = features.max(part.model.features + part.shift);
    }
    let recipe = match *parts[0].model.recipe {
        Recipe::Numeric { .. } => {
            Recipe::Numeric { width: width.filter(|&width| width == features), base }.into()
        }
        _ => parts[0].model.recipe.clone(),
    };
    Ok((recipe, features))
}

/// If any part's classes are texts then all are, as they would be in one file of all the rows.
fn all_classes(parts: &[MergeInput]) -> Result<Vec<Label>> {
    let has_texts = |part: &MergeInput| matches!(part.model.classes.first(), Some(Label::Text(_)));
    let mut all = LabelCounts::default();
    let as_texts = parts.iter().any(has_texts);
    for texts_now in [true, false] {
        for part in parts.iter().filter(|part| has_texts(part) == texts_now) {
            let mut own = LabelCounts::default();
            for class in &part.model.classes {
                let is_new = as_texts && place_of(&all.classes, class).is_none();
                own.classes.push(if is_new { Label::Text(class.text()) } else { class.clone() });
                own.class_totals.push(0.0);
            }
            all.merge(&own)?;
        }
    }
    Ok(all.classes)
}

fn combine(
    parts: &[MergeInput],
    classes: &[Label],
    features: usize,
    merger: &Merger,
) -> Result<(Vec<f32>, Vec<f32>)> {
    let task = parts[0].model.task;
    let outputs = task.outputs(classes.len());
    // For each output: the parts that contribute, and each one's source output and factor.
    let mut votes = vec![Vec::new(); outputs];
    let mut origins = vec![Vec::new(); outputs];
    for (at, MergeInput { model, .. }) in parts.iter().enumerate() {
        // Split a binary score s into ±s/2 for logistic loss (a difference of logits), or ±s for
        // hinge.
        let half = if model.loss == Loss::Logistic { 0.5 } else { 1.0 };
        for own in 0..if outputs == 1 { 1 } else { model.classes.len() } {
            let place = model.classes.get(own).and_then(|class| place_of(classes, class));
            let (output, origin) = match (outputs, model.outputs(), place.unwrap_or(0)) {
                (_, _, place) if task == Task::Labels => (place, (own, 1.0)),
                // Two numeric classes may sort the other way round as texts.
                (1, _, first) => (0, (0, if first == 0 { 1.0 } else { -1.0 })),
                (_, 1, place) => (place, (0, if own == 0 { -half } else { half })),
                (_, _, place) => (place, (own, 1.0)),
            };
            votes[output].push((at, 0.0));
            origins[output].push(origin);
        }
    }
    let classes_differ = votes.iter().any(|class| class.len() < parts.len());
    let mut alignment = (classes_differ && task == Task::Classes && !merger.takes_max)
        .then(|| Alignment::new(&votes, merger))
        .transpose()?;
    let mut weights = memory::zeroed(outputs.saturating_mul(features))?;
    let mut bias = vec![0.0; outputs];
    for column in 0..=features {
        let feature = (column < features).then_some(column);
        for (votes, origins) in votes.iter_mut().zip(&origins) {
            for ((part, vote), &(output, factor)) in votes.iter_mut().zip(origins) {
                *vote = factor * parts[*part].weight(output, feature);
            }
        }
        if let Some(alignment) = &mut alignment {
            alignment.apply(&mut votes, merger);
        }
        for (output, votes) in votes.iter().enumerate() {
            let merged = feature.map_or(&mut bias[output], |j| &mut weights[output * features + j]);
            *merged = merger.combine(votes) as f32 + 0.0;
        }
    }
    Ok((weights, bias))
}

/// The merged training record: the first part's settings, all parts' rows, and no history.
fn merged_training(
    parts: &[MergeInput],
    classes: &[Label],
    features: usize,
) -> Result<Option<Arc<Training>>> {
    let Some(first) = parts.iter().find_map(|part| part.model.training.as_deref()) else {
        return Ok(None);
    };
    let mut whole = Training {
        class_weights: vec![1.0; classes.len()],
        mean_weight: 0.0,
        history: Vec::new(),
        best_pass: None,
        stop: Some(Stop::Passes),
        gap: None,
        temperature: None,
        converged: false,
        counts: Default::default(),
        warnings: Vec::new(),
        checkpoint: None,
        ..first.clone()
    };
    whole.settings.classes = None;
    whole.tuning.rows = 0.0;
    whole.tuning.rows_left_out = 0.0;
    let mut statistics = Statistics::default();
    // Backwards, so that a class's weight is that of the first part to have it.
    for MergeInput { model, shift } in parts.iter().rev() {
        let Some(own) = &model.training else { continue };
        let mut seen = own.profile.with(Statistics::default())?;
        seen.widen(*shift, features)?;
        statistics.merge(seen);
        for (class, &weight) in model.classes.iter().zip(&own.class_weights) {
            whole.class_weights[place_of(classes, class).unwrap_or(0)] = weight;
        }
        whole.tuning.rows += own.tuning.rows;
        whole.tuning.rows_left_out += own.tuning.rows_left_out;
        whole.mean_weight += own.mean_weight * own.tuning.rows;
        let counts = &mut whole.counts;
        counts.rows = counts.rows.saturating_add(own.counts.rows);
        counts.parallel_rows = counts.parallel_rows.saturating_add(own.counts.parallel_rows);
        counts.blocks = counts.blocks.saturating_add(own.counts.blocks);
    }
    whole.mean_weight /= whole.tuning.rows.max(1.0);
    if whole.tuning.shape.is_some() {
        // An automatic penalty keeps its weight against the sum of the losses, not their mean.
        whole.tuning.l2 *= first.tuning.rows / whole.tuning.rows;
    }
    whole.profile = Profile::of(&statistics)?;
    Ok(Some(whole.into()))
}

// Putting the scores of parts that saw different classes on one footing.
//
// A classifier fixes only the differences between its classes' scores, so part p may add any
// offset gₚ to all of its own. The merge takes the offsets that make the parts agree best on the
// classes they share: with aₚ the parts' weights, those that minimise
//
//   Σₚ aₚ Σ_{c ∈ p} (w_pc + gₚ − W_c)², where W_c is the weighted mean of w_pc + gₚ.
//
// With W⁰ the means before any offset, and A_c the weight of the parts that have class c, that is
//
//   Σ_{c ∈ p} (gₚ − Σ_{q ∋ c} a_q g_q / A_c) = Σ_{c ∈ p} (W⁰_c − w_pc) for each p.

/// The offsets are not unique. This ridge on the diagonal picks the smallest.
const RIDGE: f64 = 1e-8;

/// For each class, the parts that have it and their weights for one feature.
pub type Votes = [Vec<(usize, f64)>];

pub struct Alignment {
    /// The inverse of the matrix on the left side above, row-major.
    inverse: Vec<f64>,
    gaps: Vec<f64>,
    offsets: Vec<f64>,
}

impl Alignment {
    pub fn new(votes: &Votes, merger: &Merger) -> Result<Self> {
        let weights = &merger.weights;
        let parts = merger.weights.len();
        let mut matrix = memory::zeroed(parts.saturating_mul(parts))?;
        for class in votes {
            let total: f64 = class.iter().map(|&(part, _)| weights[part]).sum();
            for &(p, _) in class {
                matrix[p * parts + p] += 1.0 + RIDGE;
                class.iter().for_each(|&(q, _)| matrix[p * parts + q] -= weights[q] / total);
            }
        }
        // Gauss-Jordan in place. The diagonal dominates, so it needs no pivoting.
        for k in 0..parts {
            let pivot = std::mem::replace(&mut matrix[k * parts + k], 1.0);
            (0..parts).for_each(|j| matrix[k * parts + j] /= pivot);
            for i in (0..parts).filter(|&i| i != k) {
                let factor = std::mem::take(&mut matrix[i * parts + k]);
                (0..parts).for_each(|j| matrix[i * parts + j] -= factor * matrix[k * parts + j]);
            }
        }
        Ok(Self { inverse: matrix, gaps: vec![0.0; parts], offsets: vec![0.0; parts] })
    }

    /// Adds each part's offset to its votes.
    pub fn apply(&mut self, votes: &mut Votes, merger: &Merger) {
        self.gaps.fill(0.0);
        for class in votes.iter() {
            let mean = merger.combine(class);
            class.iter().for_each(|&(part, weight)| self.gaps[part] += mean - weight);
        }
        if self.gaps.iter().all(|&gap| gap == 0.0) {
            return;
        }
        for (offset, row) in self.offsets.iter_mut().zip(self.inverse.chunks(self.gaps.len())) {
            *offset = row.iter().zip(&self.gaps).map(|(factor, gap)| factor * gap).sum();
        }
        votes.iter_mut().flatten().for_each(|(part, weight)| *weight += self.offsets[*part]);
    }
}
