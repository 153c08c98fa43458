//! Leaves out the weights of words that hardly move a prediction.
//!
//! With many classes, most of a term's weights are noise. The cost of dropping all those below some
//! strength is the divergence of the new probabilities from the old, on a sample of the training rows.

use super::holdout;
use super::setup::Setup;
use super::temperature::{HeldOutLoss, Scores, Temperature};
use crate::error::Result;
use crate::memory;
use crate::objective::{Examples, Weights};

/// The most divergence, as a share of the entropy. The loss of new rows may rise by 0.5%, and on
/// those the model is less sure, so that the same change costs several times as much.
const MAX_COST: f64 = 0.0003;
/// Strengths are binned by half octaves, from the largest down.
const BINS: usize = 40;
const SAMPLE_WORK: usize = 4_000_000;
const MIN_SAMPLE_ROWS: usize = 200;

fn half_octave(strength: f32) -> usize {
    (strength.abs().to_bits() >> 22) as usize
}

/// Subtracts each term's median weight, which changes no softmax and leaves most weights near 0.
fn centre(weights: &mut [f32], scratch: &mut [f32]) {
    if 2 * weights.iter().filter(|&&weight| weight != 0.0).count() > weights.len() {
        scratch.copy_from_slice(weights);
        let median = *scratch.select_nth_unstable_by(weights.len() / 2, f32::total_cmp).1;
        weights.iter_mut().for_each(|weight| *weight -= median);
    }
}

pub(super) fn thinned(
    setup: &Setup,
    weights: &Weights,
    temperature: Option<Temperature>,
    (examples, rows): (&Examples, &[u32]),
    judge: HeldOutLoss,
) -> Result<Weights> {
    let outputs = weights.dimensions.outputs;
    let is_softmax = judge.criterion.is_softmax(outputs);
    let mut spreads = memory::zeroed::<f32>(weights.dimensions.features)?;
    setup.word_places().for_each(|place| spreads[place] = setup.profile.spread(place) as f32);
    let mut scratch = vec![0.0; outputs];
    let mut top = 0;
    let mut thin = weights.clone();
    let lanes = weights.dimensions.lanes();
    let values = memory::unshared(&mut thin.values)?;
    for (own, &spread) in values.chunks_exact_mut(lanes).zip(&spreads).filter(|it| *it.1 > 0.0) {
        if is_softmax {
            centre(&mut own[..outputs], &mut scratch);
        }
        top = own.iter().map(|weight| half_octave(weight * spread)).fold(top, usize::max);
    }
    let bin = |strength: f32| (top - half_octave(strength)).min(BINS - 1);

    let row_work = examples.x.values().len() / examples.rows().max(1) * outputs + 1;
    let rows =
        holdout::sample(memory::copied(rows)?, (SAMPLE_WORK / row_work).max(MIN_SAMPLE_ROWS));
    let scores = Scores::of(&(&thin).into(), examples, &rows, judge)?;
    let factor = temperature.map_or(1.0, |it| it.factor);
    // The cost of dropping each bin and all weaker ones, and the entropy, summed over the rows.
    let mut costs = [0.0; BINS];
    let mut entropy = 0.0;
    let mut changes = vec![0.0; BINS * outputs];
    for (&row, scores) in rows.iter().zip(scores.values.chunks_exact(lanes)) {
        let logits = scores.iter().zip(judge.baseline).map(|(&u, b)| b + factor * f64::from(u));
        let (chances, own_entropy) = probabilities(logits.collect(), is_softmax);
        entropy += own_entropy;
        changes.fill(0.0);
        examples.x.row(row as usize).for_each(|place, value| {
            for (output, &weight) in
                thin.of(place).iter().enumerate().filter(|_| spreads[place] > 0.0)
            {
                changes[bin(weight * spreads[place]) * outputs + output] += weight * value;
            }
        });
        scratch.fill(0.0);
        for (cost, more) in costs.iter_mut().zip(changes.chunks_exact(outputs)).rev() {
            scratch.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            *cost += 0.5 * factor * factor * variance(&scratch, &chances, is_softmax);
        }
    }
    let kept = costs.iter().rposition(|&cost| cost > MAX_COST * entropy).unwrap_or(0);
    let values = memory::unshared(&mut thin.values)?;
    for (own, &spread) in values.chunks_exact_mut(lanes).zip(&spreads).filter(|it| *it.1 > 0.0) {
        own.iter_mut()
            .filter(|weight| bin(**weight * spread) > kept)
            .for_each(|weight| *weight = 0.0);
    }
    Ok(thin)
}

/// The outputs' probabilities, and their entropy.
fn probabilities(mut logits: Vec<f64>, is_softmax: bool) -> (Vec<f64>, f64) {
    let top = logits.iter().copied().fold(f64::MIN, f64::max);
    if is_softmax {
        logits.iter_mut().for_each(|logit| *logit = libm::exp(*logit - top));
        let total: f64 = logits.iter().sum();
        logits.iter_mut().for_each(|odds| *odds /= total);
    } else {
        logits.iter_mut().for_each(|logit| *logit = 1.0 / (1.0 + libm::exp(-*logit)));
    }
    let surprise = |p: f64| -p * libm::log(p.max(f64::MIN_POSITIVE));
    let each =
        logits.iter().map(|&p| surprise(p) + if is_softmax { 0.0 } else { surprise(1.0 - p) });
    let entropy = each.sum();
    (logits, entropy)
}

/// The variance of the scores' `changes` under the probabilities: twice the divergence that they cause.
fn variance(changes: &[f32], chances: &[f64], is_softmax: bool) -> f64 {
    let pairs = || changes.iter().map(|&change| f64::from(change)).zip(chances);
    if !is_softmax {
        return pairs().map(|(change, p)| p * (1.0 - p) * change * change).sum();
    }
    let mean: f64 = pairs().map(|(change, p)| p * change).sum();
    pairs().map(|(change, p)| p * (change - mean).powi(2)).sum()
}
