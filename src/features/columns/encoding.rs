//! How one column becomes features.

use super::category::{Category, NO_FEATURE};
use super::date::Date;
use super::number::Number;
use super::source::Source;
use super::text::Text;
use crate::data::Kind;
use crate::error::Result;
use crate::memory;

#[derive(Clone, Debug, PartialEq)]
pub enum Encoding {
    Number(Number),
    Date(Date),
    Category(Category),
    Text(Text),
}

/// What an encoding makes of each of a column's values. Text is read run by run instead.
#[derive(Default)]
pub enum Reading {
    Numbers(Vec<f32>),
    Times(Vec<f64>),
    Features(Vec<u32>),
    #[default]
    Text,
}

impl Encoding {
    /// Text is yet to be fitted after this.
    pub(super) fn fit(source: Source) -> Result<Self> {
        let column = source.column();
        Ok(match column.kind {
            Kind::Numeric => Self::Number(Number::fit(source)?),
            Kind::Date => Self::Date(Date::fit(source)?),
            Kind::Categorical => Self::Category(Category::fit(source)?),
            _ => {
                let ngrams = column.ngrams.unwrap_or(source.table.text.ngrams);
                Self::Text(Text { ngrams, ..Text::default() })
            }
        })
    }

    /// Where there is no such column, the one value is the missing one.
    pub(super) fn read(&self, source: Option<Source>) -> Result<Reading> {
        Ok(match (self, source) {
            (Self::Text(_), _) => Reading::Text,
            (Self::Number(_), None) => Reading::Numbers(vec![f32::NAN]),
            (Self::Date(_), None) => Reading::Times(vec![f64::NAN]),
            (Self::Category(category), None) => Reading::Features(vec![category.feature("")]),
            (Self::Number(it), Some(from)) => Reading::Numbers(it.read(from, &from.counts()?)?),
            (Self::Date(it), Some(from)) => Reading::Times(it.read(from, &from.counts()?)?),
            (Self::Category(it), Some(from)) => Reading::Features(it.read(from, &from.counts()?)?),
        })
    }

    /// What [`Self::encode`] takes in place of `reading`, if that differs: each number's place on its spline.
    pub(super) fn placed(&self, reading: &Reading) -> Result<Option<Reading>> {
        match (self, reading) {
            (Self::Number(Number { spline, .. }), Reading::Numbers(numbers))
                if !spline.knots.is_empty() =>
            {
                Ok(Some(Reading::Numbers(memory::collected(
                    numbers.iter().map(|&x| spline.place(x)),
                )?)))
            }
            _ => Ok(None),
        }
    }

    /// Calls `emit(row, feature, value)` for cells, each a row and a code. Features rise in a row.
    #[inline(always)]
    pub(super) fn encode(
        &self,
        reading: &Reading,
        cells: &[[u32; 2]],
        mut emit: impl FnMut(usize, usize, f32),
    ) {
        match (self, reading) {
            (Self::Number(number), Reading::Numbers(numbers)) => {
                for &[row, code] in cells {
                    number.encode(
                        numbers[code as usize],
                        #[inline(always)]
                        |j, x| emit(row as usize, j, x),
                    );
                }
            }
            (Self::Date(date), Reading::Times(times)) => {
                for &[row, code] in cells {
                    date.encode(times[code as usize], |j, x| emit(row as usize, j, x));
                }
            }
            (_, Reading::Features(features)) => {
                for &[row, code] in cells {
                    let feature = features[code as usize];
                    if feature != NO_FEATURE {
                        emit(row as usize, feature as usize, 1.0);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Numeric,
            Self::Date(_) => Kind::Date,
            Self::Category(_) => Kind::Categorical,
            Self::Text(_) => Kind::Text,
        }
    }

    pub fn is_sound(&self) -> bool {
        match self {
            Self::Number(number) => number.is_sound(),
            Self::Date(date) => date.origin.is_finite() && date.trend.is_sound(),
            Self::Category(category) => category.vocabulary.is_sound(),
            Self::Text(text) => text.is_sound(),
        }
    }

    pub fn features(&self) -> usize {
        match self {
            Self::Number(number) => number.features(),
            Self::Date(date) => date.features(),
            Self::Category(category) => category.features(),
            Self::Text(text) => text.vocabulary.features(),
        }
    }
}
