//! A variable of the additive model: a column or a part of a date, with the prior on its effect.
//!
//! A variable's "slots" are its knots or its categories. One more slot stands for a missing value.

use std::f64::consts::TAU;
use std::sync::Arc;

use crate::error::Result;
use crate::features::{
    Basis, Date, Encode, Encoding, Factor, NO_FEATURE, Parsed, marked_filler, position_among,
};
use crate::memory;
use crate::simd::smaller;
use crate::solver::backfit::{Axis, Grid, Levels, Side, TermShape};

/// The fraction of the rows in each tail that lie beyond a spline's inner knots.
const TAIL: f64 = 0.002;
/// A line extrapolates past the inner knots by this many ranges or, with heavy tails, this many
/// interquartile ranges. Values further out are winsorised.
const REACH_IN_RANGES: f32 = 2.0;
const REACH_IN_QUARTILES: f32 = 8.0;
/// A column is skewed if its values correlate with their ranks less than this.
const MIN_RANK_CORRELATION: f64 = 0.9;
/// With more categories, their effects are treated as independent, which is much cheaper.
pub const MAX_DENSE_LEVELS: usize = 32;
/// The yearly Fourier terms are approximated by this many linear pieces.
const SEASON_PIECES: usize = 96;

#[derive(Clone, Copy, PartialEq)]
pub enum VariableKind {
    Number,
    Category,
    /// The words that stand among a column's numbers.
    Filler,
    Trend,
    Season,
    Weekday,
    Hour,
}

/// A transform of a variable that gets one slope in the joint linear fit.
#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Value,
    Rank,
    /// One of the yearly Fourier terms.
    Wave,
    /// 1 in the given slot, else 0.
    Indicator(usize),
}

pub struct Variable {
    pub input: usize,
    pub part: VariableKind,
    /// The value in each row.
    parsed: Arc<Parsed>,
    /// For a number or a trend: its sorted distinct values, with their row counts.
    distribution: Vec<(f32, u32)>,
    /// For a number or a trend: one knot per slot. Values are clipped to the outer two.
    pub knots: Vec<f32>,
    /// For a category: the feature of each slot, most frequent first.
    pub levels: Vec<u32>,
    /// Each row's position among the slots. `None` above `MAX_DENSE_LEVELS` categories.
    pub axis: Option<Arc<Axis>>,
    pub shape: Arc<dyn TermShape>,
}

/// Up to `count` knots at about equal quantiles, leaving out the tails.
fn quantile_knots(distribution: &[(f32, u32)], count: usize) -> Vec<f32> {
    let rows: f64 = distribution.iter().map(|&(_, rows)| f64::from(rows)).sum();
    let in_tail = |values: &mut dyn Iterator<Item = &(f32, u32)>| {
        let mut left = TAIL * rows;
        values
            .take_while(|&&(_, rows)| {
                left -= f64::from(rows);
                left >= 0.0
            })
            .count()
    };
    let end = distribution.len() - in_tail(&mut distribution.iter().rev());
    let inner = &distribution[in_tail(&mut distribution.iter())..end];
    let values = if inner.len() < 2 { distribution } else { inner };
    if values.len() <= count {
        return values.iter().map(|&(value, _)| value).collect();
    }
    // Cap each value's rows at one quantile interval, so that a common 0 does not use up the knots.
    let capped = |cap: f64| values[1..].iter().map(move |&(_, rows)| smaller(f64::from(rows), cap));
    let part = (0..4).fold(f64::MAX, |cap, _| capped(cap).sum::<f64>() / (count - 1) as f64);
    let total: f64 = capped(part).sum();
    let mut knots = vec![values[0].0];
    let mut below = 0.0;
    for (&(value, _), rows) in values[1..].iter().zip(capped(part)) {
        below += rows;
        if below * (count - 1) as f64 >= total * knots.len() as f64 && knots.len() + 1 < count {
            knots.push(value);
        }
    }
    knots.push(values[values.len() - 1].0);
    knots.dedup();
    knots
}

/// Each knot's rank and value, scaled to 0 at the first `inner` knot and 1 at the last.
fn coordinates(distribution: &[(f32, u32)], knots: &[f32], inner: &[f32]) -> Vec<[f64; 2]> {
    let first = inner[0];
    let last = inner[inner.len() - 1];
    let mut below = 0.0;
    let mut values = distribution.iter().peekable();
    let mut ranks = Vec::new();
    for knot in knots.iter().map(|knot| knot.clamp(first, last)) {
        while let Some(&(_, rows)) = values.next_if(|&&(value, _)| value < knot) {
            below += f64::from(rows);
        }
        ranks.push(below + 0.5 * values.peek().map_or(0.0, |&&(_, rows)| f64::from(rows)));
    }
    let rank = |rank: f64| (rank - ranks[0]) / (ranks[ranks.len() - 1] - ranks[0]);
    let value =
        |knot: f32| (f64::from(knot) - f64::from(first)) / (f64::from(last) - f64::from(first));
    ranks.iter().zip(knots).map(|(&own, &knot)| [rank(own), value(knot)]).collect()
}

/// A smoothness prior. Its covariance sums a random walk along (rank + value) / 2, a line in rank,
/// a line in value, and a parabola.
fn smooth_side(axis: Arc<Axis>, coordinates: &[[f64; 2]]) -> Side {
    Side::new(axis, |i, j| {
        let [a, b] = [i, j].map(|slot| coordinates[slot].map(|x| x.clamp(0.0, 1.0)));
        let [s, t] = [a, b].map(|[rank, value]| 0.5 * (rank + value));
        s.min(t) + a[0] * b[0] + a[1] * b[1] + 4.0 * ((s - 0.5) * (t - 0.5)).powi(2)
    })
}

fn independent_side(axis: Arc<Axis>) -> Side {
    Side::new(axis, |i, j| if i == j { 0.5 } else { 0.0 })
}

/// A cyclic prior for hours or months, with a correlation length of an eighth of the cycle.
fn cyclic_side(axis: Arc<Axis>) -> Side {
    let slots = axis.slots();
    Side::new(axis, |i, j| {
        let apart = i.abs_diff(j).min(slots - i.abs_diff(j));
        0.5 * libm::exp(-8.0 * apart as f64 / slots as f64)
    })
}

/// The four yearly Fourier terms at a slot of the season.
pub fn waves_at(slot: usize) -> [f64; 4] {
    Date::waves(TAU * slot as f64 / SEASON_PIECES as f64)
}

fn curve(side: Side) -> Arc<dyn TermShape> {
    Arc::new(Grid { first: side.into(), second: None })
}

/// Whether an evenly spaced sample of the numbers is monotonic and not constant.
fn is_sorted(numbers: &[f32]) -> bool {
    let spaced: Vec<f32> =
        numbers.iter().copied().step_by(numbers.len() / 16 + 1).filter(|x| !x.is_nan()).collect();
    spaced.is_sorted() != spaced.iter().rev().is_sorted()
}

/// What a table's variables are made with.
#[derive(Clone, Copy)]
pub struct VariableOptions<'a> {
    /// Each row's weight.
    pub weights: &'a [f32],
    pub knots: usize,
    /// Whether the table is only the first chunk of a stream.
    pub is_partial: bool,
}

impl Variable {
    /// The variables of one input column, leaving out constant ones. `parsed` has each row's value.
    pub fn all_of(
        input: usize,
        encoding: &Encoding,
        parsed: Parsed,
        setting: VariableOptions,
    ) -> Result<Vec<Self>> {
        let parsed = Arc::new(parsed);
        let mut all = Vec::new();
        match (encoding, &*parsed) {
            (Encoding::Date(date), Parsed::Times(times)) => {
                let days =
                    Parsed::Numbers(memory::collected(times.iter().map(|&time| date.days(time)))?);
                all.extend(Self::of_numbers(input, VariableKind::Trend, days.into(), setting)?);
                let parts = [
                    (date.season, VariableKind::Season),
                    (date.weekday, VariableKind::Weekday),
                    (date.hour, VariableKind::Hour),
                ];
                for (_, part) in parts.into_iter().filter(|&(has, _)| has) {
                    all.push(Self::of_times(input, part, parsed.clone(), times, setting)?);
                }
            }
            (_, Parsed::Features(features)) => {
                all.extend(Self::of_categories(
                    input,
                    parsed.clone(),
                    features,
                    encoding.features(),
                    setting,
                )?);
            }
            (Encoding::Number(number), Parsed::Numbers(numbers)) => {
                all.extend(Self::of_numbers(input, VariableKind::Number, parsed.clone(), setting)?);
                let levels = number.levels();
                if !levels.is_empty() {
                    let feature = |&x: &f32| {
                        marked_filler(x, levels.len())
                            .map_or(NO_FEATURE, |own| (levels.start + own) as u32)
                    };
                    let features = memory::collected(numbers.iter().map(feature))?;
                    let fillers =
                        Self::of_categories(input, parsed.clone(), &features, levels.end, setting)?;
                    all.extend(
                        fillers.map(|fillers| Self { part: VariableKind::Filler, ..fillers }),
                    );
                }
            }
            _ => {}
        }
        Ok(all)
    }

    fn new(
        input: usize,
        part: VariableKind,
        parsed: Arc<Parsed>,
        axis: Option<Arc<Axis>>,
        shape: Arc<dyn TermShape>,
    ) -> Self {
        Self {
            input,
            part,
            parsed,
            distribution: Vec::new(),
            knots: Vec::new(),
            levels: Vec::new(),
            axis,
            shape,
        }
    }

    fn of_numbers(
        input: usize,
        part: VariableKind,
        parsed: Arc<Parsed>,
        setting: VariableOptions,
    ) -> Result<Option<Self>> {
        let Parsed::Numbers(numbers) = &*parsed else { return Ok(None) };
        // If a stream is sorted by this column, its first chunk does not show the column's range.
        if setting.is_partial && is_sorted(numbers) {
            return Ok(None);
        }
        let mut sorted = memory::copied(numbers)?;
        sorted.retain(|x| !x.is_nan());
        sorted.sort_unstable_by(f32::total_cmp);
        let mut distribution = Vec::new();
        for same in sorted.chunk_by(|a, b| a == b) {
            memory::push(&mut distribution, (same[0], same.len() as u32))?;
        }
        let mut inner = quantile_knots(&distribution, setting.knots);
        match inner[..] {
            [] => return Ok(None),
            [_] if sorted.len() == numbers.len() => return Ok(None),
            // Constant where present, so only missingness can matter.
            [only] => inner.push(only + only.abs().max(1.0)),
            _ => {}
        }
        let first = inner[0];
        let last = inner[inner.len() - 1];
        let middle = inner[3 * inner.len() / 4] - inner[inner.len() / 4];
        let reach = (REACH_IN_RANGES * (last - first))
            .min(REACH_IN_QUARTILES * middle)
            .max(0.5 * (last - first));
        let knots = [&[first - reach], &inner[..], &[last + reach]].concat();
        if !knots.iter().all(|knot| knot.is_finite()) || !knots.is_sorted_by(|a, b| a < b) {
            return Ok(None);
        }
        let position = |&x: &f32| if x.is_nan() { x } else { position_among(&knots, x) };
        let positions = memory::collected(numbers.iter().map(position))?;
        let axis = Arc::new(Axis::new(knots.len(), &positions, setting.weights)?);
        let shape = curve(smooth_side(axis.clone(), &coordinates(&distribution, &knots, &inner)));
        Ok(Some(Self { distribution, knots, ..Self::new(input, part, parsed, Some(axis), shape) }))
    }

    fn of_times(
        input: usize,
        part: VariableKind,
        parsed: Arc<Parsed>,
        times: &[f64],
        setting: VariableOptions,
    ) -> Result<Self> {
        let side = match part {
            VariableKind::Season => {
                let position =
                    |&time: &f64| (Date::share_of_year(time) * SEASON_PIECES as f64) as f32;
                let positions = memory::collected(times.iter().map(position))?;
                Side::new(
                    Axis::new(SEASON_PIECES + 1, &positions, setting.weights)?.into(),
                    |_, _| 0.0,
                )
            }
            VariableKind::Weekday => {
                independent_side(axis_of(&Basis::Weekday, &parsed, setting.weights)?)
            }
            _ => cyclic_side(axis_of(&Basis::Hour, &parsed, setting.weights)?),
        };
        Ok(Self::new(input, part, parsed, Some(side.axis.clone()), curve(side)))
    }

    fn of_categories(
        input: usize,
        parsed: Arc<Parsed>,
        features: &[u32],
        count: usize,
        setting: VariableOptions,
    ) -> Result<Option<Self>> {
        let mut rows = memory::zeroed::<u32>(count)?;
        features
            .iter()
            .for_each(|&j| rows.get_mut(j as usize).into_iter().for_each(|rows| *rows += 1));
        let mut levels = memory::collected(0..count as u32)?;
        levels.retain(|&j| rows[j as usize] > 0);
        levels.sort_unstable_by_key(|&j| (std::cmp::Reverse(rows[j as usize]), j));
        if levels.first().is_none_or(|&j| rows[j as usize] as usize == features.len()) {
            return Ok(None);
        }
        let mut slots = rows;
        (0..).zip(&levels).for_each(|(slot, &j)| slots[j as usize] = slot);
        let slot_of = |&j: &u32| slots.get(j as usize).copied().unwrap_or(levels.len() as u32);
        let variable = if levels.len() <= MAX_DENSE_LEVELS {
            let positions = memory::collected(features.iter().map(|j| slot_of(j) as f32))?;
            let axis = Arc::new(Axis::new(levels.len(), &positions, setting.weights)?);
            Self::new(
                input,
                VariableKind::Category,
                parsed,
                Some(axis.clone()),
                curve(independent_side(axis)),
            )
        } else {
            let shape = Levels {
                count: levels.len(),
                levels: memory::collected(features.iter().map(slot_of))?,
            };
            Self::new(input, VariableKind::Category, parsed, None, Arc::new(shape))
        };
        Ok(Some(Self { levels, ..variable }))
    }

    /// Whether a term of its own could add anything to its linear terms.
    pub fn has_term(&self) -> bool {
        self.shape.coefficients() > usize::from(self.axis.is_some())
    }

    /// The linear terms, each with its standardised value in every slot (last: missing).
    pub fn lines(&self) -> Vec<(Line, Vec<f64>)> {
        let Some(axis) = &self.axis else { return Vec::new() };
        let slots = axis.slots();
        let shares = &axis.shares;
        let mut lines: Vec<(Line, Vec<f64>)> = Vec::new();
        if !self.knots.is_empty() {
            let all = coordinates(&self.distribution, &self.knots, &self.knots[1..slots - 1]);
            for (line, at) in [(Line::Value, 1), (Line::Rank, 0)] {
                lines.push((line, all.iter().map(|own| own[at]).collect()));
            }
        } else if self.part == VariableKind::Season {
            // As linear terms they are fitted first, before a spline trend can absorb the season.
            lines.extend(
                (0..4).map(|wave| {
                    (Line::Wave, (0..slots).map(|slot| waves_at(slot)[wave]).collect())
                }),
            );
        } else if matches!(self.part, VariableKind::Category | VariableKind::Filler) && slots == 2 {
            lines.push((Line::Indicator(1), vec![0.0, 1.0]));
        }
        // A missing value gets the mean, so that only its indicator affects it.
        for (_, values) in &mut lines {
            values.push(mean(values, shares) / (1.0 - shares[slots]));
        }
        if !matches!(self.part, VariableKind::Season | VariableKind::Weekday | VariableKind::Hour) {
            lines.push((
                Line::Indicator(slots),
                (0..=slots).map(|at| f64::from(at == slots)).collect(),
            ));
        }
        lines.retain_mut(|(_, values)| {
            let centre = mean(values, shares);
            values.iter_mut().for_each(|value| *value -= centre);
            let variance = mean(&values.iter().map(|x| x * x).collect::<Vec<_>>(), shares);
            values.iter_mut().for_each(|value| *value /= variance.sqrt());
            variance > 1e-12
        });
        if let [(Line::Value, values), (Line::Rank, ranks), ..] = &lines[..] {
            let products: Vec<f64> = values.iter().zip(ranks).map(|(a, b)| a * b).collect();
            if mean(&products, shares) >= MIN_RANK_CORRELATION {
                lines.remove(1);
            }
        }
        lines
    }

    /// The most slots that it can have as a side of a cross; under 2 if it cannot be crossed.
    pub fn max_slots(&self) -> usize {
        match self.part {
            VariableKind::Number => self.distribution.len().min(self.knots.len() - 2),
            VariableKind::Category => self.levels.len(),
            VariableKind::Trend | VariableKind::Filler => 0,
            VariableKind::Season => 12,
            VariableKind::Weekday => 7,
            VariableKind::Hour => 24,
        }
    }

    /// This variable as a side of a cross. Numbers and categories get at most `slots` slots.
    pub fn side(&self, slots: usize, weights: &[f32]) -> Result<(Factor, Arc<Side>)> {
        let basis = match self.part {
            VariableKind::Number | VariableKind::Trend => {
                Basis::Hats(quantile_knots(&self.distribution, slots))
            }
            VariableKind::Category | VariableKind::Filler => {
                let mut levels = self.levels[..slots.min(self.levels.len())].to_vec();
                levels.sort_unstable();
                Basis::Levels(levels)
            }
            VariableKind::Season => Basis::Month,
            VariableKind::Weekday => Basis::Weekday,
            VariableKind::Hour => Basis::Hour,
        };
        let axis = axis_of(&basis, &self.parsed, weights)?;
        let side = match &basis {
            Basis::Hats(knots) => smooth_side(axis, &coordinates(&self.distribution, knots, knots)),
            Basis::Hour | Basis::Month => cyclic_side(axis),
            _ => independent_side(axis),
        };
        Ok((Factor { input: self.input, basis }, side.into()))
    }
}

/// The mean of the slots' `values`, weighted by their `shares` of the rows.
pub fn mean(values: &[f64], shares: &[f64]) -> f64 {
    values.iter().zip(shares).map(|(value, share)| value * share).sum()
}

fn axis_of(basis: &Basis, parsed: &Parsed, weights: &[f32]) -> Result<Arc<Axis>> {
    let positions = memory::collected((0..weights.len()).map(|row| basis.position(parsed, row)))?;
    Ok(Axis::new(basis.size(), &positions, weights)?.into())
}
