//! An array of numbers as one block of features, such as an embedding. Its items share one scale.

use serde::{Deserialize, Serialize};

use super::encoding::{Encode, Parsed, Source};
use crate::data::Naming;
use crate::error::{Result, quoted};
use crate::{error, memory};

/// The bounds lie this many times the range of the usual values beyond it.
const REACH: f32 = 3.0;
const TAIL: usize = 1000;
const SAMPLE_VALUES: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vector {
    /// Each item's mean, which stands in for a missing one.
    pub fill: Vec<f32>,
    /// Items are clipped to these.
    pub bounds: [f32; 2],
}

/// The rows' items side by side, with NaN for a missing one.
fn read(source: Source, length: usize) -> Result<Vec<f32>> {
    let table = source.table;
    let items = source.items()?;
    for row in 0..table.rows() {
        let has = |at: usize| items.get(at).is_some_and(|item| item.column().codes.get(row) > 0);
        // In a file of rows and columns, an empty cell is only a missing item.
        let is_short =
            has(0) && !has(length - 1) && (table.naming == Naming::Keys || items.len() < length);
        if is_short || has(length) {
            let name = &source.column().name;
            let name = quoted(name.strip_suffix(".0").unwrap_or(name));
            let found = (0..).take_while(|&at| has(at)).count();
            let error = error!(
                ShapeMismatch,
                "{name} is a vector of {length} numbers, and this has {found}"
            );
            return Err(table.locate(row, error));
        }
    }
    let mut values = memory::filled(f32::NAN, table.rows().saturating_mul(length))?;
    for (at, item) in items.iter().take(length).enumerate() {
        let column = item.column();
        for row in 0..table.rows() {
            let code = column.codes.get(row);
            match item.number(code) {
                Some(number) => values[row * length + at] = number as f32,
                None if column.is_missing(code) => {}
                None => {
                    let cell = quoted(&*column.cell(row));
                    let error = error!(
                        InvalidData,
                        "{} holds numbers, but {cell} is not a finite number",
                        item.title()
                    );
                    return Err(table.locate(row, error));
                }
            }
        }
    }
    Ok(values)
}

impl Encode for Vector {
    type Saved = Self;

    fn fit(source: Source) -> Result<Self> {
        let rows = source.column().codes.filled;
        let is_usual = |item: &&Source| 2 * item.column().codes.filled >= rows;
        let length = source.items()?.iter().take_while(is_usual).count().max(1);
        let values = read(source, length)?;
        let mut sample: Vec<f32> = values
            .chunks_exact(length)
            .step_by(values.len() / SAMPLE_VALUES + 1)
            .flatten()
            .copied()
            .filter(|value| value.abs() > 0.0)
            .collect();
        sample.sort_unstable_by(f32::total_cmp);
        let tail = sample.len().div_ceil(TAIL).min(sample.len() / 4);
        let low = sample.get(tail).map_or(0.0, |low| low.min(0.0));
        let high = sample.iter().nth_back(tail).map_or(1.0, |high| high.max(0.0));
        let reach = REACH * (high - low);
        let bounds = [(low - reach).max(f32::MIN), (high + reach).min(f32::MAX)];
        let mean = |at: usize| {
            let own = values.iter().skip(at).step_by(length).filter(|value| !value.is_nan());
            let (sum, count) = own.fold((0.0, 0.0), |(sum, count), value| {
                (sum + f64::from(value.clamp(bounds[0], bounds[1])), count + 1.0)
            });
            (sum / f64::max(count, 1.0)) as f32
        };
        Ok(Self { fill: memory::collected((0..length).map(mean))?, bounds })
    }

    fn parse(&self, source: Option<Source>) -> Result<Parsed> {
        Ok(Parsed::Vectors(source.map_or(Ok(Vec::new()), |source| read(source, self.fill.len()))?))
    }

    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], mut emit: impl FnMut(usize, usize, f32)) {
        let Parsed::Vectors(values) = parsed else { return };
        for &[row, _] in cells {
            let first = row as usize * self.fill.len();
            for (at, &fill) in self.fill.iter().enumerate() {
                let value = values.get(first + at).filter(|value| !value.is_nan());
                emit(
                    row as usize,
                    at,
                    value.map_or(fill, |value| value.clamp(self.bounds[0], self.bounds[1])),
                );
            }
        }
    }

    fn features(&self) -> usize {
        self.fill.len()
    }

    fn name(&self, column: &str, feature: usize) -> String {
        format!("{column}.{feature}")
    }

    fn is_valid(&self) -> bool {
        !self.fill.is_empty()
            && self.bounds[0] <= self.bounds[1]
            && self.fill.iter().chain(&self.bounds).all(|value| value.is_finite())
    }

    fn save(&self) -> Result<Self> {
        Ok(self.clone())
    }

    fn restore(saved: Self) -> Result<Self> {
        Ok(saved)
    }
}
