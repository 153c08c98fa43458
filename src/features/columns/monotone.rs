//! Monotone constraints, as linear inequalities in the weights, and the projection onto them.
//!
//! Between two neighbouring knots of a column, the score is linear in it. Its rise there is the
//! column's own, plus each cross's at the other column's value. That must not be negative even if
//! every cross is at its worst.

use super::{Basis, ColumnPlace, ColumnRecipe, Encoding, Number, functions_at, position_among};
use crate::data::loose_name;
use crate::error::{Result, quoted};
use crate::features::Recipe;
use crate::{ensure, error};

/// Each rise is made this share of the size of its terms, so that rounding cannot undo it.
const MARGIN: f64 = 2e-6;

/// A linear function of the weights: (feature, coefficient) pairs.
type Linear = Vec<(usize, f64)>;

/// The rise of the score over one interval, in the wanted direction.
struct Piece {
    own: Linear,
    /// For each cross, the rise at each slot of its other side.
    crosses: Vec<Vec<Linear>>,
    /// A change that adds to this rise, and takes from no other.
    lift: Linear,
}

#[derive(Default)]
pub struct Monotone {
    pieces: Vec<Piece>,
}

/// Whether the user's `key` names this column.
pub fn column_named(key: &str, name: &str, position: usize) -> bool {
    if name.is_empty() { key.parse() == Ok(position) } else { loose_name(name) == loose_name(key) }
}

/// `features(high) − features(low)`, times `sign`.
fn rise(
    [low, high]: [f32; 2],
    sign: f64,
    features: impl Fn(f32, &mut dyn FnMut(usize, f32)),
) -> Linear {
    let mut terms = Linear::new();
    for (x, factor) in [(high, sign), (low, -sign)] {
        features(x, &mut |feature, value| match terms.iter_mut().find(|term| term.0 == feature) {
            Some(term) => term.1 += factor * f64::from(value),
            None => terms.push((feature, factor * f64::from(value))),
        });
    }
    terms.retain(|&(_, coefficient)| coefficient != 0.0);
    terms
}

impl ColumnRecipe {
    fn pieces(&self, input: usize, number: &Number, sign: f64) -> Vec<Piece> {
        let blocks = self.blocks();
        let first = blocks[input].start;
        // Each side that this input is: its knots, its first feature, and the strides along and across it.
        let mut sides = Vec::new();
        for (cross, block) in self.crosses.iter().zip(&blocks[self.inputs.len()..]) {
            let [a, b] = cross.0.each_ref().map(|factor| factor.basis.size());
            for (factor, layout) in cross.0.iter().zip([(b, 1, b), (1, b, a)]) {
                if let (true, Basis::Hats(knots)) = (factor.input == input, &factor.basis) {
                    sides.push((knots, block.start, layout));
                }
            }
        }
        let mut knots: Vec<f32> = sides
            .iter()
            .flat_map(|side| side.0)
            .chain(&number.knots)
            .chain(&number.spline.knots)
            .copied()
            .collect();
        if number.spline.knots.is_empty() {
            let reach = knots.iter().fold(1.0, |reach: f32, knot| reach.max(2.0 * knot.abs()));
            knots.extend([-reach, reach]);
        }
        knots.sort_unstable_by(f32::total_cmp);
        knots.dedup();

        let piece = |ends: &[f32]| {
            let ends = [ends[0], ends[1]];
            let own = rise(ends, sign, |x, emit| {
                number.encode_number(number.spline.place(x), |j, value| emit(first + j, value))
            });
            let crosses = sides.iter().map(|&(knots, start, (along, across, others))| {
                let at = |other: usize| {
                    rise(ends, sign, |x, emit| {
                        functions_at(position_among(knots, x), |i, value| {
                            emit(start + i * along + other * across, value)
                        })
                    })
                };
                (0..others).map(at).collect()
            });
            let lifted = match number.spline.is_curved() {
                true => {
                    number.spline.knots.partition_point(|&knot| knot < ends[1])
                        ..number.spline.features()
                }
                false => 0..1,
            };
            Piece {
                own,
                crosses: crosses.collect(),
                lift: lifted.map(|j| (first + j, sign)).collect(),
            }
        };
        knots.windows(2).map(piece).collect()
    }
}

fn value(linear: &[(usize, f64)], weights: &[f32]) -> f64 {
    linear.iter().map(|&(j, coefficient)| coefficient * f64::from(weights[j])).sum()
}

impl Piece {
    /// Fills `terms` with the least rise, and returns how far it falls short of the margin.
    fn shortfall(&self, weights: &[f32], terms: &mut Linear) -> f64 {
        terms.clone_from(&self.own);
        for rises in &self.crosses {
            // Where the other column is missing, the cross adds nothing.
            let values = rises.iter().map(|rise| (value(rise, weights), rise));
            if let Some((_, worst)) =
                values.filter(|&(value, _)| value < 0.0).min_by(|a, b| a.0.total_cmp(&b.0))
            {
                terms.extend(worst);
            }
        }
        let size: f64 =
            terms.iter().map(|&(j, coefficient)| (coefficient * f64::from(weights[j])).abs()).sum();
        MARGIN * size - value(terms, weights)
    }
}

impl Monotone {
    /// `wanted` has each column with its direction. For rows of numbers, a column is a feature's index.
    pub fn new(recipe: &Recipe, features: usize, wanted: &[(String, i8)]) -> Result<Self> {
        let mut pieces = Vec::new();
        for (key, sign) in wanted {
            let sign = f64::from(*sign);
            let unknown = || {
                error!(
                    InvalidOption,
                    "monotone names {}, which is not a column that the model learns from",
                    quoted(key)
                )
            };
            let Some(columns) = recipe.columns() else {
                let own =
                    vec![(key.parse().ok().filter(|&j| j < features).ok_or_else(unknown)?, sign)];
                pieces.push(Piece { lift: own.clone(), own, crosses: Vec::new() });
                continue;
            };
            let is_meant = |ColumnPlace { name, position }: &ColumnPlace| {
                column_named(key, name, *position as usize)
            };
            let input = columns
                .inputs
                .iter()
                .position(|input| is_meant(&input.place))
                .ok_or_else(unknown)?;
            let Encoding::Number(number) = &columns.inputs[input].encoding else {
                let kind = columns.inputs[input].encoding.kind().name();
                return Err(error!(
                    InvalidOption,
                    "monotone needs a column of numbers, and the kind of {} is {kind}",
                    quoted(key)
                ));
            };
            let is_self_crossed = columns
                .crosses
                .iter()
                .any(|cross| cross.0.iter().all(|factor| factor.input == input));
            ensure!(
                !is_self_crossed,
                InvalidOption,
                "monotone cannot hold for {}, which is crossed with itself",
                quoted(key)
            );
            pieces.extend(columns.pieces(input, number, sign));
        }
        Ok(Self { pieces })
    }

    /// The features whose weights are constrained, some of them more than once.
    pub fn features(&self) -> impl Iterator<Item = usize> {
        let all = self
            .pieces
            .iter()
            .flat_map(|piece| piece.crosses.iter().flatten().chain([&piece.own, &piece.lift]));
        all.flatten().map(|&(feature, _)| feature)
    }

    /// Moves `weights` towards the constraints, by projecting onto one after another. Each weight
    /// gives way in proportion to its `softness`.
    pub fn approach(&self, weights: &mut [f32], softness: impl Fn(usize) -> f64, sweeps: usize) {
        let mut terms = Linear::new();
        for _ in 0..sweeps {
            let mut is_met = true;
            for piece in &self.pieces {
                let shortfall = piece.shortfall(weights, &mut terms);
                let norm: f64 = terms
                    .iter()
                    .map(|&(j, coefficient)| coefficient * coefficient * softness(j))
                    .sum();
                if shortfall > 0.0 && norm > 0.0 {
                    is_met &= value(&terms, weights) >= 0.0;
                    terms.iter().for_each(|&(j, coefficient)| {
                        weights[j] += (shortfall * coefficient * softness(j) / norm) as f32
                    });
                }
            }
            if is_met {
                return;
            }
        }
    }

    /// Makes every constraint hold, by raising each column's own slope where it still falls short.
    pub fn enforce(&self, weights: &mut [f32]) {
        let mut terms = Linear::new();
        for piece in &self.pieces {
            let gain: f64 = piece
                .own
                .iter()
                .map(|&(j, own)| {
                    piece.lift.iter().find(|lift| lift.0 == j).map_or(0.0, |lift| lift.1 * own)
                })
                .sum();
            let shortfall = piece.shortfall(weights, &mut terms);
            if shortfall > 0.0 && gain > 0.0 {
                piece
                    .lift
                    .iter()
                    .for_each(|&(j, sign)| weights[j] += (sign * shortfall / gain) as f32);
            }
        }
    }
}
