//! Arrow's plain values as the engine's cells, the same as if a CSV file spelled them exactly.

use std::borrow::Cow;
use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, OffsetSizeTrait};
use arrow_buffer::i256;
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use crate::packed::PackedCell;
use crate::wire::CellType;
use crate::zones;

const DAY: f64 = 86_400.0;
/// As DuckDB and PostgreSQL compare intervals.
const MONTH: f64 = 30.0 * DAY;
/// A float64 holds every whole number below this, and every decimal of 15 digits.
const SAFE_INTEGER: u64 = 1 << 53;
const SAFE_DECIMAL: u64 = 10u64.pow(15);

/// A value's row in the batch, and its index in an array.
pub type Pick = [u32; 2];

/// What a binary value stands for.
#[derive(Clone, Copy, Default)]
pub struct Binary {
    pub is_uuid: bool,
    pub is_interval: bool,
}

pub struct Cells {
    pub cell_type: CellType,
    /// The bits of a float64, or a [`PackedCell`], for each value.
    pub words: Vec<u64>,
    pub text: String,
}

impl Cells {
    fn of_numbers(cell_type: CellType, numbers: impl Iterator<Item = f64>) -> Self {
        Self { cell_type, words: numbers.map(f64::to_bits).collect(), text: String::new() }
    }

    pub fn of_texts<T>(
        cell_type: CellType,
        values: impl Iterator<Item = T>,
        mut spell: impl FnMut(T, &mut String),
    ) -> Self {
        let mut text = String::new();
        let words = values.map(|value| {
            let start = text.len();
            spell(value, &mut text);
            let length = text.len() - start;
            let short = PackedCell::short(&text.as_bytes()[start..], length);
            text.truncate(if short.is_some() { start } else { text.len() });
            short.unwrap_or(PackedCell::spanning(start, length)).0
        });
        Self { cell_type, words: words.collect(), text }
    }

    pub fn text(&self, at: usize) -> Cow<'_, str> {
        let cell = PackedCell(self.words[at]);
        match (self.cell_type, cell.span()) {
            (CellType::Number | CellType::Time, _) => f64::from_bits(cell.0).to_string().into(),
            (_, Some(span)) => self.text[span].into(),
            _ => cell.unpack(&mut [0; 8]).unwrap_or_default().to_owned().into(),
        }
    }

    pub fn json(&self, at: usize) -> String {
        match self.cell_type {
            CellType::String | CellType::Digits => {
                serde_json::Value::from(self.text(at)).to_string()
            }
            _ => self.text(at).into(),
        }
    }
}

fn indices(picks: &[Pick]) -> impl Iterator<Item = usize> + Clone {
    picks.iter().map(|&[_, index]| index as usize)
}

fn picked<T: ArrowPrimitiveType>(
    array: &dyn Array,
    picks: &[Pick],
) -> impl Iterator<Item = T::Native> + Clone {
    let values = array.as_primitive::<T>().values();
    indices(picks).map(|index| values[index])
}

fn numbers(all: impl Iterator<Item = impl Into<f64>>) -> Cells {
    Cells::of_numbers(CellType::Number, all.map(Into::into))
}

/// The shortest decimal that rounds to a float32, so that 2.2 is not 2.200000047683716.
fn shortest(number: f32) -> f64 {
    if !number.is_finite() || (number.abs() < 1e7 && number.trunc() == number) {
        return number.into();
    }
    fast_float2::parse(zmij::Buffer::new().format_finite(number)).unwrap_or(number.into())
}

/// Integers with `scale` decimals. Where a float64 would round one, they keep their digits.
fn exact(all: impl Iterator<Item = i256> + Clone, scale: i8) -> Cells {
    let limit = u128::from(if scale == 0 { SAFE_INTEGER } else { SAFE_DECIMAL });
    let is_safe = |value: i256| value.to_i128().is_some_and(|value| value.unsigned_abs() < limit);
    if (0..=22).contains(&scale) && all.clone().all(is_safe) {
        let unit = 10f64.powi(scale.into());
        return numbers(all.map(|value| value.as_i128() as i64 as f64 / unit));
    }
    Cells::of_texts(CellType::Digits, all, |value, text| {
        let signed = value.to_string();
        let digits = signed.trim_start_matches('-');
        let decimals = scale.max(0) as usize;
        let zeros = "0".repeat(if digits == "0" { 0 } else { scale.min(0).unsigned_abs().into() });
        let padded = format!("{digits:0>width$}{zeros}", width = decimals + 1);
        let (whole, fraction) = padded.split_at(padded.len() - decimals);
        let fraction = fraction.trim_end_matches('0');
        let point = if fraction.is_empty() { "" } else { "." };
        text.extend([&signed[..signed.len() - digits.len()], whole, point, fraction]);
    })
}

fn wide(all: impl Iterator<Item = impl Into<i128>> + Clone, scale: i8) -> Cells {
    exact(all.map(|value| i256::from_i128(value.into())), scale)
}

/// The counts of a type that is stored as a 32-bit or 64-bit integer, as seconds and nanoseconds.
fn counts(array: &dyn Array, picks: &[Pick], unit: TimeUnit) -> impl Iterator<Item = (i64, u32)> {
    let per_second = match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    let data = array.to_data();
    indices(picks).map(move |index| {
        let count: i64 = match data.data_type() {
            DataType::Time32(_) => data.buffer::<i32>(0)[index].into(),
            _ => data.buffer::<i64>(0)[index],
        };
        (
            count.div_euclid(per_second),
            (count.rem_euclid(per_second) * (1_000_000_000 / per_second)) as u32,
        )
    })
}

fn seconds(cell_type: CellType, array: &dyn Array, picks: &[Pick], unit: TimeUnit) -> Cells {
    let all = counts(array, picks, unit)
        .map(|(whole, nanoseconds)| whole as f64 + f64::from(nanoseconds) / 1e9);
    Cells::of_numbers(cell_type, all)
}

fn interval(months: i32, days: i32, seconds: f64) -> f64 {
    f64::from(months) * MONTH + f64::from(days) * DAY + seconds
}

/// `bytes` gives a short string's bytes and any after them, from which it is packed faster.
fn strings<'a>(
    picks: &[Pick],
    bytes: impl Fn(usize) -> &'a [u8],
    value: impl Fn(usize) -> &'a str,
) -> Cells {
    let mut text = String::new();
    let words = indices(picks).map(|index| {
        let cell = value(index);
        let packed = PackedCell::short(bytes(index), cell.len()).unwrap_or_else(|| {
            text += cell;
            PackedCell::spanning(text.len() - cell.len(), cell.len())
        });
        packed.0
    });
    Cells { cell_type: CellType::String, words: words.collect(), text }
}

fn strings_by_offset<O: OffsetSizeTrait>(array: &dyn Array, picks: &[Pick]) -> Cells {
    let array = array.as_string::<O>();
    strings(
        picks,
        |index| &array.value_data()[array.value_offsets()[index].as_usize()..],
        |index| array.value(index),
    )
}

/// Bytes are text if they can be, and otherwise hexadecimal.
fn binary<'a>(picks: &[Pick], is_uuid: bool, value: impl Fn(usize) -> &'a [u8]) -> Cells {
    let is_text = |cell: &&str| !cell.contains(|c: char| c.is_control() && !c.is_whitespace());
    Cells::of_texts(CellType::String, indices(picks).map(value), |bytes, text| {
        if let Some(cell) = str::from_utf8(bytes).ok().filter(is_text).filter(|_| !is_uuid) {
            return *text += cell;
        }
        for (at, byte) in bytes.iter().enumerate() {
            let dash = if is_uuid && matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
            write!(text, "{dash}{byte:02x}").expect("a string takes any text");
        }
    })
}

/// The picked values, none of which is null; `None` for a type that holds other values.
pub fn cells_of(array: &dyn Array, picks: &[Pick], meaning: Binary) -> Option<Cells> {
    use CellType::{Number, Time};
    Some(match *array.data_type() {
        DataType::Null => numbers(std::iter::empty::<f64>()),
        DataType::Boolean => {
            let flags = indices(picks).map(|index| array.as_boolean().value(index));
            Cells::of_texts(CellType::Boolean, flags, |flag, text| {
                *text += if flag { "true" } else { "false" };
            })
        }
        DataType::Int8 => numbers(picked::<Int8Type>(array, picks)),
        DataType::Int16 => numbers(picked::<Int16Type>(array, picks)),
        DataType::Int32 => numbers(picked::<Int32Type>(array, picks)),
        DataType::UInt8 => numbers(picked::<UInt8Type>(array, picks)),
        DataType::UInt16 => numbers(picked::<UInt16Type>(array, picks)),
        DataType::UInt32 => numbers(picked::<UInt32Type>(array, picks)),
        DataType::Int64
            if picked::<Int64Type>(array, picks).all(|x| x.unsigned_abs() < SAFE_INTEGER) =>
        {
            numbers(picked::<Int64Type>(array, picks).map(|x| x as f64))
        }
        DataType::Int64 => wide(picked::<Int64Type>(array, picks), 0),
        DataType::UInt64 => wide(picked::<UInt64Type>(array, picks), 0),
        DataType::Float16 => {
            numbers(picked::<Float16Type>(array, picks).map(|x| shortest(x.into())))
        }
        DataType::Float32 => numbers(picked::<Float32Type>(array, picks).map(shortest)),
        DataType::Float64 => numbers(picked::<Float64Type>(array, picks)),
        DataType::Decimal32(_, scale) => wide(picked::<Decimal32Type>(array, picks), scale),
        DataType::Decimal64(_, scale) => wide(picked::<Decimal64Type>(array, picks), scale),
        DataType::Decimal128(_, scale) => wide(picked::<Decimal128Type>(array, picks), scale),
        DataType::Decimal256(_, scale) => exact(picked::<Decimal256Type>(array, picks), scale),
        DataType::Date32 => Cells::of_numbers(
            Time,
            picked::<Date32Type>(array, picks).map(|day| f64::from(day) * DAY),
        ),
        DataType::Date64 => seconds(Time, array, picks, TimeUnit::Millisecond),
        DataType::Timestamp(unit, Some(ref zone)) if !zones::is_utc(zone) => {
            zones::spelling(zone, |spell| {
                Cells::of_texts(
                    CellType::String,
                    counts(array, picks, unit),
                    |(whole, nanoseconds), text| {
                        *text += &spell(whole, nanoseconds);
                    },
                )
            })
        }
        DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit) => {
            seconds(Time, array, picks, unit)
        }
        DataType::Duration(unit) => seconds(Number, array, picks, unit),
        DataType::Interval(IntervalUnit::YearMonth) => numbers(
            picked::<IntervalYearMonthType>(array, picks).map(|months| interval(months, 0, 0.0)),
        ),
        DataType::Interval(IntervalUnit::DayTime) => numbers(
            picked::<IntervalDayTimeType>(array, picks)
                .map(|it| interval(0, it.days, f64::from(it.milliseconds) / 1e3)),
        ),
        DataType::Interval(IntervalUnit::MonthDayNano) => numbers(
            picked::<IntervalMonthDayNanoType>(array, picks)
                .map(|it| interval(it.months, it.days, it.nanoseconds as f64 / 1e9)),
        ),
        DataType::FixedSizeBinary(12) if meaning.is_interval => {
            numbers(indices(picks).map(|index| {
                let [months, days, milliseconds]: [i32; 3] =
                    bytemuck::pod_read_unaligned(array.as_fixed_size_binary().value(index));
                interval(months, days, f64::from(milliseconds as u32) / 1e3)
            }))
        }
        DataType::Utf8 => strings_by_offset::<i32>(array, picks),
        DataType::LargeUtf8 => strings_by_offset::<i64>(array, picks),
        DataType::Utf8View => {
            let array = array.as_string_view();
            let views = &array.views()[..];
            // A view holds a short string itself, after its length.
            strings(
                picks,
                |index| &bytemuck::bytes_of(&views[index])[4..],
                |index| array.value(index),
            )
        }
        DataType::Binary => binary(picks, false, |index| array.as_binary::<i32>().value(index)),
        DataType::LargeBinary => {
            binary(picks, false, |index| array.as_binary::<i64>().value(index))
        }
        DataType::BinaryView => binary(picks, false, |index| array.as_binary_view().value(index)),
        DataType::FixedSizeBinary(_) => {
            binary(picks, meaning.is_uuid, |index| array.as_fixed_size_binary().value(index))
        }
        _ => return None,
    })
}
