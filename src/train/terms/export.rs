//! From fitted terms to a recipe's features and their weights.

use super::variable::{Line, Variable, VariableKind, mean, waves_at};
use super::{AdditiveModel, FIXED_AT_ZERO, Role};
use crate::error::Result;
use crate::features::{ColumnRecipe, Cross, Encoding, Flag, Spline};
use crate::memory;
use crate::solver::backfit::Term;
use crate::work::Work;

/// The weights of a recipe's features, output-major.
pub struct Fitted {
    pub weights: Vec<f32>,
    pub bias: Vec<f64>,
}

impl Variable {
    /// The slot count, plus one for a missing value.
    fn slots(&self) -> usize {
        1 + self.axis.as_ref().map_or(self.levels.len(), |axis| axis.slots())
    }

    /// The slope and intercept of `values`, which are linear in the knots.
    fn line_through(&self, values: &[f64]) -> (f64, f64) {
        let last = self.knots.len() - 1;
        let [low, high] = [0, last].map(|at| f64::from(self.knots[at]));
        let slope = (values[last] - values[0]) / (high - low);
        (slope, values[0] - slope * low)
    }

    /// Writes the weights that reproduce `values`: the effect in each slot, then that of a missing
    /// value. Returns the constant to add to the bias.
    fn write_weights(&self, encoding: &Encoding, values: &[f64], weights: &mut [f32]) -> f64 {
        let (&none, slots) = values.split_last().expect("there is a value for none");
        let mut write = |first: usize, values: &[f64], less: f64| {
            weights[first..]
                .iter_mut()
                .zip(values)
                .for_each(|(to, value)| *to = (value - less) as f32);
        };
        let (spline, flag, fill) = match (encoding, self.part) {
            (Encoding::Number(number), VariableKind::Number) => {
                (&number.spline, number.flag, number.fill)
            }
            (Encoding::Date(date), VariableKind::Trend) => {
                (&date.trend, if date.flags_missing { Flag::Missing } else { Flag::None }, 0.0)
            }
            (Encoding::Date(date), VariableKind::Season) => {
                // The last slot repeats the first. Over the rest, the Fourier terms are orthogonal.
                let year = &slots[1..];
                let share = |wave: usize| {
                    (1..)
                        .zip(year)
                        .map(|(slot, value)| 2.0 * value * waves_at(slot)[wave])
                        .sum::<f64>()
                        / year.len() as f64
                };
                write(date.starts()[0], &[0, 1, 2, 3].map(share), 0.0);
                let level = year.iter().sum::<f64>() / year.len() as f64;
                if date.flags_missing {
                    weights[date.trend.features()] -= level as f32;
                }
                return level;
            }
            (Encoding::Date(date), part) => {
                write(date.starts()[if part == VariableKind::Weekday { 1 } else { 2 }], slots, 0.0);
                return 0.0;
            }
            _ => {
                self.levels
                    .iter()
                    .zip(slots)
                    .for_each(|(&j, &value)| write(j as usize, &[value], none));
                return none;
            }
        };
        // The intercept, and what the spline contributes for an imputed value.
        let (level, filled) = if spline.is_curved() {
            write(0, slots, 0.0);
            (0.0, 0.0)
        } else {
            let (slope, level) = self.line_through(slots);
            write(0, &[slope], 0.0);
            (level, slope * f64::from(fill))
        };
        match flag {
            Flag::None => {}
            Flag::Missing => write(spline.features(), &[none], level + filled),
            Flag::Present => write(spline.features(), &[level], none),
        }
        if flag == Flag::Present { none } else { level }
    }

    /// Writes standard errors from `variances`: one for each slot, then one for a missing value.
    fn write_errors(&self, encoding: &Encoding, variances: &[f64], errors: &mut [f32]) {
        let (&none, slots) = variances.split_last().expect("there is a variance for none");
        let mut write = |first: usize, variances: &[f64]| {
            errors[first..]
                .iter_mut()
                .zip(variances)
                .for_each(|(to, variance)| *to = variance.sqrt() as f32);
        };
        let (spline, has_flag) = match (encoding, self.part) {
            (Encoding::Number(number), VariableKind::Number) => {
                (&number.spline, number.flag != Flag::None)
            }
            (Encoding::Date(date), VariableKind::Trend) => (&date.trend, date.flags_missing),
            // The squares of the four Fourier terms sum to 2.
            (Encoding::Date(date), VariableKind::Season) => {
                return write(
                    date.starts()[0],
                    &[0.5 * slots.iter().sum::<f64>() / slots.len() as f64; 4],
                );
            }
            (Encoding::Date(date), part) => {
                return write(
                    date.starts()[if part == VariableKind::Weekday { 1 } else { 2 }],
                    slots,
                );
            }
            _ => {
                return self
                    .levels
                    .iter()
                    .zip(slots)
                    .for_each(|(&j, &own)| write(j as usize, &[own]));
            }
        };
        if spline.is_curved() {
            write(0, slots);
        } else {
            // A line's standard error grows from 0 at the mean to the end slots' errors at its
            // bounds.
            let span = f64::from(spline.knots[1]) - f64::from(spline.knots[0]);
            write(0, &[((slots[0].sqrt() + slots[slots.len() - 1].sqrt()) / span).powi(2)]);
        }
        if has_flag {
            write(spline.features(), &[none]);
        }
    }
}

impl AdditiveModel {
    pub(super) fn kept(&self) -> impl Iterator<Item = (&Term, &Role)> {
        self.fit.terms.iter().zip(&self.roles).filter(|(term, _)| term.is_kept())
    }

    /// Each variable's effect on `output` in each slot (last: missing), and the intercept.
    fn effects(&self, output: usize) -> (Vec<Vec<f64>>, f64) {
        let mut effects: Vec<_> = self.variables.iter().map(|it| vec![0.0; it.slots()]).collect();
        let mut constant = self.bias[output];
        let mut add = |variable: usize, factor: f64, values: &[f64]| {
            effects[variable]
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += factor * value);
        };
        for (term, role) in self.kept() {
            match role {
                Role::Lines(lines) => {
                    let slopes = term.coefficients(output);
                    constant += slopes[0];
                    for (at, (variable, _, values)) in
                        (1..).zip(lines).filter(|&(at, _)| term.precisions[at] < FIXED_AT_ZERO)
                    {
                        add(*variable, slopes[at], values);
                    }
                }
                Role::Variable(variable) => add(*variable, 1.0, &term.weights(output)),
                Role::Cross(_) => {}
            }
        }
        (effects, constant)
    }

    /// For each variable, the variance of what it adds to the scores.
    pub(super) fn strengths(&self) -> Vec<f64> {
        let mut strengths = vec![0.0; self.variables.len()];
        for output in 0..self.outputs() {
            for ((strength, effect), variable) in
                strengths.iter_mut().zip(self.effects(output).0).zip(&self.variables)
            {
                let squares: Vec<f64> = effect.iter().map(|x| x * x).collect();
                *strength += match &variable.axis {
                    Some(axis) => mean(&squares, &axis.shares),
                    None => squares.iter().sum::<f64>() / squares.len() as f64,
                };
            }
        }
        strengths
    }

    /// Gives the recipe the features that the terms need.
    pub(super) fn extend_recipe(&self, recipe: &mut ColumnRecipe) {
        let mut is_curved = vec![false; self.variables.len()];
        for (term, role) in self.kept() {
            match role {
                Role::Lines(lines) => {
                    for ((variable, line, _), &precision) in lines.iter().zip(&term.precisions[1..])
                    {
                        is_curved[*variable] |= *line == Line::Rank && precision < FIXED_AT_ZERO;
                    }
                }
                Role::Variable(variable) => is_curved[*variable] = true,
                Role::Cross(factors) => recipe.crosses.push(Cross(factors.clone())),
            }
        }
        for (variable, is_curved) in self.variables.iter().zip(is_curved) {
            let (Some(axis), [low, .., high]) = (&variable.axis, &variable.knots[..]) else {
                continue;
            };
            let spline = Spline {
                knots: if is_curved { variable.knots.clone() } else { vec![*low, *high] },
            };
            let missing = axis.shares[axis.slots()];
            match &mut recipe.inputs[variable.input].encoding {
                Encoding::Number(number) => {
                    // Impute the winsorised mean.
                    let knots: Vec<f64> = variable.knots.iter().map(|&knot| knot.into()).collect();
                    number.fill = (mean(&knots, &axis.shares) / (1.0 - missing)) as f32;
                    number.spline = spline;
                    number.knots.clear();
                }
                Encoding::Date(date) => {
                    date.trend = spline;
                    date.flags_missing |= missing > 0.0;
                }
                _ => {}
            }
        }
    }

    /// Each kept cross's term and first feature. These crosses come last in the recipe.
    fn crosses(&self, recipe: &ColumnRecipe) -> Vec<(&Term, usize)> {
        let mut first = recipe.features();
        let terms: Vec<_> =
            self.kept().filter(|(_, role)| matches!(role, Role::Cross(_))).collect();
        let placed =
            terms.into_iter().rev().zip(recipe.crosses.iter().rev()).map(|((term, _), cross)| {
                first -= cross.features();
                (term, first)
            });
        placed.collect()
    }

    /// The weights for a recipe that [`Self::shape`] has updated. Biases exclude the target offset.
    pub fn weights(&self, recipe: &ColumnRecipe) -> Result<Fitted> {
        let blocks = recipe.blocks();
        let features = recipe.features();
        let mut weights = memory::zeroed(features.saturating_mul(self.outputs()))?;
        let mut bias = Vec::new();
        for (output, weights) in weights.chunks_mut(features.max(1)).enumerate() {
            let (effects, mut constant) = self.effects(output);
            for (variable, values) in self.variables.iter().zip(effects) {
                let own = &mut weights[blocks[variable.input].clone()];
                constant +=
                    variable.write_weights(&recipe.inputs[variable.input].encoding, &values, own);
            }
            for (term, first) in self.crosses(recipe) {
                weights[first..]
                    .iter_mut()
                    .zip(term.weights(output))
                    .for_each(|(to, x)| *to = x as f32);
            }
            bias.push(constant);
        }
        Ok(Fitted { weights, bias })
    }

    /// Each feature's standard error, output-major, as defined by [`crate::model::Summary`].
    pub fn errors(&self, recipe: &ColumnRecipe, work: &Work) -> Result<Vec<f32>> {
        let blocks = recipe.blocks();
        let features = recipe.features();
        let mut errors = memory::zeroed(features.saturating_mul(self.outputs()))?;
        let crosses = self.crosses(recipe);
        let terms: Vec<_> =
            self.kept().filter(|(_, role)| !matches!(role, Role::Cross(_))).collect();
        let all: Vec<_> =
            crosses.iter().map(|it| it.0).chain(terms.iter().map(|it| it.0)).collect();
        for (output, errors) in errors.chunks_mut(features.max(1)).enumerate() {
            let mut found = vec![Vec::new(); all.len()];
            work.each(&mut found, |at, found| {
                *found = all[at]
                    .variances(output)
                    .into_iter()
                    .map(|x| x * self.fit.dispersion)
                    .collect();
            });
            for ((_, first), variances) in crosses.iter().zip(&found) {
                errors[*first..]
                    .iter_mut()
                    .zip(variances)
                    .for_each(|(to, x)| *to = x.sqrt() as f32);
            }
            // A variable's linear terms and its own term overlap, so take the larger variance.
            let mut slots: Vec<_> =
                self.variables.iter().map(|it| vec![0.0f64; it.slots()]).collect();
            for ((_, role), variances) in terms.iter().zip(&found[crosses.len()..]) {
                match role {
                    Role::Lines(lines) => {
                        for ((variable, _, values), variance) in lines.iter().zip(&variances[1..]) {
                            slots[*variable]
                                .iter_mut()
                                .zip(values)
                                .for_each(|(sum, x)| *sum += variance * x * x);
                        }
                    }
                    Role::Variable(variable) => {
                        slots[*variable]
                            .iter_mut()
                            .zip(variances)
                            .for_each(|(to, own)| *to = to.max(*own));
                    }
                    Role::Cross(_) => {}
                }
            }
            for (variable, variances) in self.variables.iter().zip(slots) {
                let own = &mut errors[blocks[variable.input].clone()];
                variable.write_errors(&recipe.inputs[variable.input].encoding, &variances, own);
            }
        }
        Ok(errors)
    }
}
