//! Feature crosses: each product of one column's basis functions with another's is a feature.

use serde::{Deserialize, Serialize};

use super::category::NO_FEATURE;
use super::encoder::Encoder;
use super::encoding::{Encoding, Parsed};
use super::number::{FEW_VALUES, distribution, quantiles, rise};
use super::spline::{position_among, spell_knot};
use super::{ColumnRecipe, Encode};
use crate::data::ColumnPair;
use crate::data::dates::{MONTHS, WEEKDAYS, calendar, hour, weekday};
use crate::error::Result;
use crate::{ensure, memory};

/// The hat functions in a numeric column's coarse basis.
const HATS: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    /// Knots of hat functions, each 1 at its knot and 0 at its neighbours. The outer two stay at 1
    /// beyond.
    Hats(Vec<f32>),
    /// A sorted subset of a categorical column's features.
    Levels(Vec<u32>),
    Hour,
    Weekday,
    Month,
}

/// One side of a cross.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Factor {
    /// The index in the recipe's inputs.
    pub input: usize,
    pub basis: Basis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cross(pub [Factor; 2]);

/// Visits the non-zero basis functions at a fractional position: 2.25 gives (2, 0.75) and (3,
/// 0.25).
#[inline]
pub fn functions_at(position: f32, mut visit: impl FnMut(usize, f32)) {
    if position >= 0.0 {
        let low = position as usize;
        let rest = position - low as f32;
        visit(low, 1.0 - rest);
        if rest > 0.0 {
            visit(low + 1, rest);
        }
    }
}

impl Basis {
    /// The bases that suit a column, finest first. Only the `max_levels` most frequent categories
    /// count.
    pub(super) fn all_for(
        encoding: &Encoding,
        parsed: &Parsed,
        counts: &[u32],
        max_levels: usize,
    ) -> Result<Vec<Self>> {
        let mut all = match (encoding, parsed) {
            (_, Parsed::Numbers(numbers)) => {
                let distribution = distribution(numbers, counts)?;
                let has_few = (HATS + 1..=FEW_VALUES).contains(&distribution.len());
                let pieces = has_few.then_some(FEW_VALUES).into_iter().chain([HATS - 1]);
                pieces.map(|pieces| Self::Hats(quantiles(&distribution, pieces))).collect()
            }
            (Encoding::Date(date), _) => {
                let all = [
                    (date.hour, Self::Hour),
                    (date.weekday, Self::Weekday),
                    (date.season, Self::Month),
                ];
                all.into_iter().filter_map(|(has, basis)| has.then_some(basis)).collect()
            }
            (_, Parsed::Features(features)) => {
                let mut rows = memory::zeroed::<u32>(encoding.features())?;
                for (&feature, count) in features.iter().zip(counts).filter(|f| *f.0 != NO_FEATURE)
                {
                    rows[feature as usize] += count;
                }
                let mut levels = memory::collected(0..rows.len() as u32)?;
                levels.retain(|&level| rows[level as usize] > 0);
                levels.sort_unstable_by_key(|&level| {
                    (std::cmp::Reverse(rows[level as usize]), level)
                });
                levels.truncate(max_levels);
                levels.sort_unstable();
                vec![Self::Levels(levels)]
            }
            _ => Vec::new(),
        };
        all.retain(|basis| basis.size() > 1);
        Ok(all)
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Hats(knots) => knots.len(),
            Self::Levels(levels) => levels.len(),
            Self::Hour => 24,
            Self::Weekday => 7,
            Self::Month => 12,
        }
    }

    /// A value's fractional position in the basis; NaN if it is missing or not covered.
    pub fn position(&self, parsed: &Parsed, code: usize) -> f32 {
        match (self, parsed) {
            (Self::Hats(knots), Parsed::Numbers(numbers)) if !numbers[code].is_nan() => {
                position_among(knots, numbers[code])
            }
            (Self::Levels(levels), Parsed::Features(features)) => {
                levels.binary_search(&features[code]).map_or(f32::NAN, |at| at as f32)
            }
            (_, Parsed::Times(times)) if !times[code].is_nan() => match self {
                Self::Hour => hour(times[code]) as f32,
                Self::Weekday => weekday(times[code]) as f32,
                _ => calendar(times[code]).1 as f32 - 1.0,
            },
            _ => f32::NAN,
        }
    }

    pub(super) fn suits(&self, encoding: &Encoding) -> bool {
        let fits = match (self, encoding) {
            (Self::Hats(knots), Encoding::Number(_)) => rise(knots),
            (Self::Levels(levels), Encoding::Category(category)) => {
                levels.is_sorted_by(|a, b| a < b)
                    && levels.iter().all(|&level| (level as usize) < category.features())
            }
            (Self::Hour | Self::Weekday | Self::Month, Encoding::Date(_)) => true,
            _ => false,
        };
        fits && (2..=1 << 14).contains(&self.size())
    }

    /// The display name of the whole basis.
    pub fn title(&self, column: &str) -> String {
        match self {
            Self::Hats(_) | Self::Levels(_) => column.to_owned(),
            Self::Hour => format!("{column} (hour)"),
            Self::Weekday => format!("{column} (weekday)"),
            Self::Month => format!("{column} (month)"),
        }
    }

    pub(super) fn name(&self, column: &str, encoding: &Encoding, at: usize) -> String {
        match (self, encoding) {
            (Self::Hats(knots), Encoding::Number(number)) => {
                format!("{column} near {}", spell_knot(knots, at, number.offset))
            }
            (Self::Levels(levels), Encoding::Category(category)) => {
                category.name(column, levels[at] as usize)
            }
            (Self::Weekday, _) => format!("{column} ({})", WEEKDAYS[at]),
            (Self::Month, _) => format!("{column} ({})", MONTHS[at]),
            _ => format!("{column} (hour {at})"),
        }
    }
}

impl Cross {
    pub fn features(&self) -> usize {
        self.0[0].basis.size().saturating_mul(self.0[1].basis.size())
    }
}

/// How many of a column's most frequent categories take part in a cross.
const MAX_LEVELS: usize = 256;

impl ColumnRecipe {
    fn factors(&self, encoder: &Encoder, column: usize) -> Result<Vec<Factor>> {
        let Some(input) = encoder.columns.iter().position(|&at| at == Some(column)) else {
            return Ok(Vec::new());
        };
        let encoding = &self.inputs[input].encoding;
        let counts = encoder.table.columns[column].counts()?;
        let bases = Basis::all_for(encoding, &encoder.parsed[input], &counts, MAX_LEVELS)?;
        Ok(bases.into_iter().map(|basis| Factor { input, basis }).collect())
    }

    pub(super) fn cross(&mut self, encoder: &Encoder, pair: &ColumnPair) -> Result<()> {
        let mut sides = Vec::new();
        for (column, choice) in pair.columns.into_iter().zip(pair.choices) {
            let mut all = self.factors(encoder, column)?;
            ensure!(
                choice < all.len(),
                InvalidOption,
                "{} cannot be crossed: that takes numbers, categories or dates that vary",
                encoder.table.title(column)
            );
            sides.push(all.swap_remove(choice));
        }
        self.crosses.extend(sides.try_into().ok().map(Cross));
        Ok(())
    }
}
