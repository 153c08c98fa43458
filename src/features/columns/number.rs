//! A numeric column as features: the value or its spline, and a missing-value indicator.

use serde::{Deserialize, Serialize};

use super::encoding::{Doubt, Encode, Parsed, Source, is_default};
use super::spline::{Spline, spell_knot};
use crate::data::CellValues;
use crate::data::cells::{truth, unit_of};
use crate::data::outliers::{Ordinary, is_valid};
use crate::data::privacy::shown;
use crate::error::{Result, quoted};
use crate::{error, memory};

/// A column with at most this many distinct values gets a knot at each.
pub const FEW_VALUES: usize = 25;
/// Any other column gets this many linear pieces.
const PIECES: usize = 8;
/// Values this many times their range from zero would lose half of float32's digits without an
/// offset.
const FAR_FROM_ZERO: f64 = 4096.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Flag {
    #[default]
    None,
    Missing,
    /// For a column that is nearly always missing, so that rows stay sparse.
    Present,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Number {
    /// Subtracted from each value before it is rounded to float32.
    pub offset: f64,
    /// The value imputed for a missing one.
    pub fill: f32,
    pub flag: Flag,
    pub fillers: Vec<String>,
    /// Whether each filler also has a feature of its own, after all others.
    pub has_levels: bool,
    /// A number outside these bounds is read as missing.
    pub valid: Option<[f64; 2]>,
    /// The currency or per cent sign. An amount with another is refused.
    pub unit: Option<String>,
    /// Whether training had only 0 and 1, so that false and true are read as those.
    pub is_binary: bool,
    /// The least and the greatest ordinary training value, less the offset.
    pub range: Option<[f32; 2]>,
    pub spline: Spline,
    /// Knots of a user-requested curve, added to the linear feature. Each interval has a ramp
    /// feature that rises from 0 to 1.
    pub knots: Vec<f32>,
}

/// The missing value that stands for a filler: a NaN with the filler's index in its payload.
pub fn filler_mark(filler: usize) -> f32 {
    f32::from_bits(f32::NAN.to_bits() + 1 + filler as u32)
}

/// The inverse of [`filler_mark`].
#[inline]
pub fn marked_filler(number: f32, fillers: usize) -> Option<usize> {
    Some(number.to_bits().wrapping_sub(f32::NAN.to_bits() + 1) as usize)
        .filter(|&filler| filler < fillers)
}

/// The sorted distinct values, with their row counts.
pub fn distribution(numbers: &[f32], counts: &[u32]) -> Result<Vec<(f32, u32)>> {
    let mut all = memory::with_capacity(numbers.len())?;
    let pairs = numbers.iter().zip(counts).filter(|&(x, &rows)| rows > 0 && !x.is_nan());
    all.extend(pairs.map(|(&x, &rows)| (x, rows)));
    all.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    all.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
    Ok(all)
}

/// The minimum, the maximum, and the quantiles between that cut the rows into equal `pieces`.
pub fn quantiles(distribution: &[(f32, u32)], pieces: usize) -> Vec<f32> {
    if distribution.len() <= pieces + 1 {
        return distribution.iter().map(|&(x, _)| x).collect();
    }
    // Cap each value's rows at one piece, so that a common 0 does not use up the knots.
    let rows = distribution.iter().map(|&(_, rows)| f64::from(rows));
    let most = (rows.clone().sum::<f64>() - rows.clone().fold(0.0, f64::max)) / (pieces - 1) as f64;
    let total: f64 = rows.map(|rows| rows.min(most)).sum();
    let mut knots = vec![distribution[0].0];
    let mut below = 0.0;
    let mut passed = 0;
    for &(x, rows) in distribution {
        below += f64::from(rows).min(most);
        let piece = ((below / total * pieces as f64) as usize).min(pieces - 1);
        if std::mem::replace(&mut passed, piece) < piece {
            knots.push(x);
        }
    }
    knots.extend(distribution.last().map(|&(x, _)| x));
    knots.dedup();
    knots
}

pub fn rise(knots: &[f32]) -> bool {
    knots.iter().all(|knot| knot.is_finite()) && knots.is_sorted_by(|a, b| a < b)
}

impl Number {
    /// Gives the column a curve, unless it has only two values.
    fn bend(&mut self, distribution: &[(f32, u32)]) {
        let pieces = if distribution.len() <= FEW_VALUES { FEW_VALUES } else { PIECES };
        if distribution.len() > 2 {
            self.knots = quantiles(distribution, pieces);
        }
    }

    /// Each distinct value minus the offset; NaN if it is missing or no row has it.
    pub fn read(&self, source: Source, counts: &[u32]) -> Result<Vec<f32>> {
        let column = source.column();
        let mut numbers = memory::filled(f32::NAN, counts.len())?;
        for code in (0..counts.len()).filter(|&code| counts[code] > 0) {
            let as_truth =
                || truth(&column.values.text(code)).filter(|_| self.is_binary).map(f64::from);
            match column.number(code).or_else(as_truth) {
                Some(number) if !is_valid(self.valid, number) => {}
                Some(number) if ((number - self.offset) as f32).is_finite() => {
                    self.check_unit(source, code)?;
                    numbers[code] = (number - self.offset) as f32;
                }
                None if column.is_missing(code) => {}
                _ => {
                    let refuse = || {
                        let error = error!(
                            InvalidData,
                            "{} holds numbers, but {} is not a finite number: mend it or leave it \
                             empty, or train with the column listed in categorical or ignore",
                            source.title(),
                            quoted(&*column.values.text(code))
                        );
                        source.locate(code, error)
                    };
                    numbers[code] =
                        filler_mark(column.filler(&self.fillers, code).ok_or_else(refuse)?);
                }
            }
        }
        Ok(numbers)
    }

    fn check_unit(&self, source: Source, code: usize) -> Result<()> {
        let (Some(ours), CellValues::Texts(texts)) = (&self.unit, &*source.column().values) else {
            return Ok(());
        };
        if unit_of(texts.get(code)).is_none_or(|unit| unit == ours) {
            return Ok(());
        }
        let title = source.title();
        let cell = quoted(texts.get(code));
        let error = error!(
            InvalidData,
            "{title} has amounts in {ours}, and {cell} is in another unit: convert them to one"
        );
        Err(source.locate(code, error))
    }

    /// The features of the fillers.
    pub fn levels(&self) -> std::ops::Range<usize> {
        let first = self.first_ramp() + self.knots.len().saturating_sub(1);
        first..first + if self.has_levels { self.fillers.len() } else { 0 }
    }

    fn first_ramp(&self) -> usize {
        self.spline.features() + usize::from(self.flag != Flag::None)
    }

    /// Encodes the result of [`Spline::place`]. On a curve a missing value activates no hat, which
    /// gives the mean effect.
    #[inline]
    pub fn encode_number(&self, number: f32, mut emit: impl FnMut(usize, f32)) {
        if !(number.is_nan() && self.flag == Flag::Present) {
            self.encode_value(number, &mut emit);
        }
        if let Some(filler) = marked_filler(number, self.fillers.len()).filter(|_| self.has_levels)
        {
            emit(self.levels().start + filler, 1.0);
        }
    }

    #[inline]
    fn encode_value(&self, number: f32, mut emit: impl FnMut(usize, f32)) {
        let is_missing = number.is_nan();
        let x = if is_missing { self.fill } else { number };
        if !(is_missing && self.spline.is_curved()) {
            self.spline.encode(x, &mut emit);
        }
        if self.flag == Flag::Present || (is_missing && self.flag == Flag::Missing) {
            emit(self.spline.features(), 1.0);
        }
        for at in 1..self.knots.len() {
            let low = f64::from(self.knots[at - 1]);
            let high = f64::from(self.knots[at]);
            if f64::from(x) <= low {
                break;
            }
            let ramp = if f64::from(x) < high { (f64::from(x) - low) / (high - low) } else { 1.0 };
            emit(self.first_ramp() + at - 1, ramp as f32);
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedNumber {
    pub fill: f32,
    pub flags_missing: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags_present: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fillers: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knots: Vec<f32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spline: Vec<f32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub levels: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub valid: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub binary: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub range: Option<[f32; 2]>,
}

/// The sum and the count of a column's valid numbers. They are added row by row, since the order of
/// the distinct values depends on the file's format.
#[inline(never)]
fn sum_of_valid(source: Source, valid: Option<[f64; 2]>) -> Result<(f64, usize)> {
    let column = source.column();
    let number = |code| source.number(code).filter(|&x| is_valid(valid, x)).unwrap_or(f64::NAN);
    let numbers = memory::collected((0..column.values.count()).map(number))?;
    let mut sum = 0.0;
    let mut present = 0;
    column.codes.each(0..column.codes.rows, true, |_, code| {
        if !numbers[code].is_nan() {
            sum += numbers[code];
            present += 1;
        }
    });
    Ok((sum, present))
}

impl Encode for Number {
    type Saved = SavedNumber;

    fn fit(source: Source) -> Result<Self> {
        let column = source.column();
        let counts = source.counts()?;
        let mut numbers = memory::with_capacity(counts.len())?;
        numbers.extend(
            (0..counts.len())
                .filter(|&code| counts[code] > 0)
                .filter_map(|code| source.number(code)),
        );
        let ordinary = Ordinary::of(&numbers)?;
        let valid = ordinary.and_then(|ordinary| ordinary.valid);
        let [least, most] = ordinary.map_or([0.0; 2], |Ordinary { low, high, .. }| [low, high]);
        let (sum, present) = sum_of_valid(source, valid)?;
        let mean = sum / present.max(1) as f64;
        let mut fitted = Self {
            fillers: column.fillers.clone(),
            has_levels: column.fillers.len() + usize::from(counts[0] > 0) > 1,
            valid: valid.filter(|_| !column.is_monotone),
            unit: column.unit.clone(),
            is_binary: least < most && numbers.iter().all(|&number| number == 0.0 || number == 1.0),
            ..Self::default()
        };
        let is_narrow = least < most && least.abs() > FAR_FROM_ZERO * (most - least);
        if source.is_nearly_empty(present) {
            fitted.flag = Flag::Present;
            fitted.offset = mean;
        } else {
            if present < source.table.rows() || source.table.is_partial {
                fitted.flag = Flag::Missing;
            }
            if is_narrow {
                fitted.offset = least;
            }
            fitted.fill = (mean - fitted.offset) as f32;
        }
        if !source.is_rising_chunk(|code| source.number(code).unwrap_or(f64::NAN)) {
            let [low, high] = [least, most].map(|end| end - fitted.offset);
            fitted.spline = Spline::bounded(low, high, source.table, is_narrow);
            // Saved only where the knots give it away already.
            fitted.range = (!fitted.spline.knots.is_empty()).then_some([low as f32, high as f32]);
        }
        if column.is_curved {
            fitted.bend(&distribution(&fitted.read(source, &counts)?, &counts)?);
        }
        Ok(fitted)
    }

    fn parse(&self, source: Option<Source>) -> Result<Parsed> {
        source.map_or(Ok(vec![f32::NAN]), |it| self.read(it, &it.counts()?)).map(Parsed::Numbers)
    }

    /// Applies [`Spline::place`] to each distinct value.
    fn prepare(&self, parsed: &Parsed) -> Result<Option<Parsed>> {
        match parsed {
            Parsed::Numbers(numbers) if !self.spline.knots.is_empty() => {
                let places = memory::collected(numbers.iter().map(|&x| self.spline.place(x)))?;
                Ok(Some(Parsed::Numbers(places)))
            }
            _ => Ok(None),
        }
    }

    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], mut emit: impl FnMut(usize, usize, f32)) {
        let Parsed::Numbers(numbers) = parsed else { return };
        for &[row, code] in cells {
            self.encode_number(numbers[code as usize], |j, x| emit(row as usize, j, x));
        }
    }

    fn doubt(&self, source: Source, parsed: &Parsed) -> Result<Option<Doubt>> {
        let Parsed::Numbers(numbers) = parsed else { return Ok(None) };
        let is_dropped = |code: usize| {
            numbers[code].is_nan() && source.number(code).is_some_and(|x| !is_valid(self.valid, x))
        };
        source.doubt(|code| is_dropped(code) || self.spline.is_far_from(numbers[code]))
    }

    fn features(&self) -> usize {
        self.levels().end
    }

    fn is_valid(&self) -> bool {
        self.fill.is_finite()
            && self.offset.is_finite()
            && rise(&self.knots)
            && self.spline.is_valid()
            && (self.knots.is_empty() || !self.spline.is_curved())
    }

    fn name(&self, column: &str, feature: usize) -> String {
        if let Some(filler) = feature.checked_sub(self.levels().start) {
            return format!("{column}={}", shown(&self.fillers[filler]));
        }
        match feature.checked_sub(self.first_ramp()) {
            Some(at) => {
                let [low, high] = [at, at + 1].map(|at| spell_knot(&self.knots, at, self.offset));
                format!("{column} ({low} to {high})")
            }
            None if self.spline.is_curved() && feature < self.spline.features() => {
                format!("{column} near {}", spell_knot(&self.spline.knots, feature, self.offset))
            }
            None if feature == 0 => column.to_owned(),
            None if self.flag == Flag::Present => format!("{column} (present)"),
            None => format!("{column} (missing)"),
        }
    }

    fn save(&self) -> Result<SavedNumber> {
        Ok(SavedNumber {
            fill: self.fill,
            flags_missing: self.flag == Flag::Missing,
            flags_present: self.flag == Flag::Present,
            offset: self.offset,
            fillers: self.fillers.clone(),
            knots: self.knots.clone(),
            spline: self.spline.knots.clone(),
            levels: self.has_levels,
            valid: self.valid,
            unit: self.unit.clone(),
            binary: self.is_binary,
            range: self.range,
        })
    }

    fn restore(saved: SavedNumber) -> Result<Self> {
        let flag = match (saved.flags_missing, saved.flags_present) {
            (true, true) => return Err(error!(InvalidModel, "the model's recipe is damaged")),
            (true, _) => Flag::Missing,
            (_, true) => Flag::Present,
            _ => Flag::None,
        };
        let SavedNumber { fill, offset, fillers, knots, valid, unit, .. } = saved;
        Ok(Self {
            offset,
            fill,
            flag,
            fillers,
            knots,
            valid,
            unit,
            has_levels: saved.levels,
            is_binary: saved.binary,
            range: saved.range,
            spline: Spline { knots: saved.spline },
        })
    }
}
