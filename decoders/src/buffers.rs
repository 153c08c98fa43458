//! A record batch that a JavaScript library holds, rebuilt from copies of its buffers.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, IntervalUnit, Schema, TimeUnit};
use bytes::Bytes;
use serde::Deserialize;

use crate::error::{Fault, Result, quoted};
use crate::schema::Layout;
use crate::{Batches, Settings, columns};

/// A type, in the terms of Arrow's schema.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Type {
    type_id: i8,
    bit_width: u16,
    signed: bool,
    precision: u8,
    scale: i8,
    unit: usize,
    timezone: Option<String>,
    /// The bytes of a fixed binary value, or the items of a fixed list.
    stride: i32,
}

/// An array. A dictionary has its keys' type, and its values in chunks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape {
    name: String,
    metadata: HashMap<String, String>,
    r#type: Type,
    length: usize,
    /// The first bit of the validity, and of booleans. Other buffers start at the first value.
    bit_offset: usize,
    validity: Option<Range<usize>>,
    buffers: Vec<Range<usize>>,
    children: Vec<Shape>,
    dictionary: Option<Vec<Shape>>,
}

#[derive(Deserialize)]
struct BatchShape {
    metadata: HashMap<String, String>,
    columns: Vec<Shape>,
}

impl Type {
    fn data_type(&self, children: Vec<Field>) -> Option<DataType> {
        use DataType::*;
        const UNITS: [TimeUnit; 4] =
            [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];
        const INTERVALS: [IntervalUnit; 3] =
            [IntervalUnit::YearMonth, IntervalUnit::DayTime, IntervalUnit::MonthDayNano];
        let Self { precision, scale, .. } = *self;
        let unit = UNITS.get(self.unit).copied();
        let child = |at: usize| children.get(at).cloned().map(Arc::new);
        let by_width = |types: [DataType; 4], least: u16| {
            types.into_iter().nth((self.bit_width / least).checked_ilog2()? as usize)
        };
        Some(match self.type_id {
            1 => Null,
            2 if self.signed => by_width([Int8, Int16, Int32, Int64], 8)?,
            2 => by_width([UInt8, UInt16, UInt32, UInt64], 8)?,
            3 => [Float16, Float32, Float64].into_iter().nth(precision.into())?,
            4 => Binary,
            5 => Utf8,
            6 => Boolean,
            7 => by_width(
                [Decimal32, Decimal64, Decimal128, Decimal256].map(|of| of(precision, scale)),
                32,
            )?,
            8 => [Date32, Date64].into_iter().nth(self.unit)?,
            9 if self.bit_width == 32 => Time32(unit?),
            9 => Time64(unit?),
            10 => Timestamp(unit?, self.timezone.as_deref().map(Into::into)),
            11 => Interval(*INTERVALS.get(self.unit)?),
            12 => List(child(0)?),
            13 => Struct(children.into()),
            15 => FixedSizeBinary(self.stride),
            16 => FixedSizeList(child(0)?, self.stride),
            17 => Map(child(0)?, false),
            18 => Duration(unit?),
            19 => LargeBinary,
            20 => LargeUtf8,
            21 => LargeList(child(0)?),
            22 => RunEndEncoded(child(0)?, child(1)?),
            23 => BinaryView,
            24 => Utf8View,
            25 => ListView(child(0)?),
            26 => LargeListView(child(0)?),
            _ => return None,
        })
    }
}

impl Shape {
    fn build(&self, bytes: &Buffer) -> Result<(Field, ArrayRef)> {
        let part = |range: &Range<usize>| bytes.slice_with_length(range.start, range.len());
        let bits = |range| BooleanBuffer::new(part(range), self.bit_offset, self.length);
        let (fields, mut children) = build_all(&self.children, bytes)?;
        let mut data_type = self.r#type.data_type(fields).ok_or_else(|| {
            let name = quoted(&self.name);
            let message = format!(
                "the column {name} is of an Arrow type that cannot be read: leave it out or cast it"
            );
            Fault::new("UNSUPPORTED", message)
        })?;
        let mut buffers: Vec<_> = self.buffers.iter().map(part).collect();
        if data_type == DataType::Boolean {
            buffers = self.buffers.iter().map(|range| bits(range).sliced()).collect();
        }
        if let Some(chunks) = &self.dictionary {
            let chunks = build_all(chunks, bytes)?.1;
            let values = arrow_select::concat::concat(
                &chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
            )?;
            data_type = DataType::Dictionary(data_type.into(), values.data_type().clone().into());
            children = vec![values];
        }
        let data = ArrayData::builder(data_type.clone())
            .len(self.length)
            .nulls(self.validity.as_ref().map(|range| NullBuffer::new(bits(range))))
            .buffers(buffers)
            .child_data(children.iter().map(|child| child.to_data()).collect())
            .align_buffers(true)
            .build()?;
        let field =
            Field::new(&self.name, data_type, data.null_count() > 0 || self.r#type.type_id == 1);
        Ok((field.with_metadata(self.metadata.clone()), make_array(data)))
    }
}

fn build_all(shapes: &[Shape], bytes: &Buffer) -> Result<(Vec<Field>, Vec<ArrayRef>)> {
    shapes.iter().map(|shape| shape.build(bytes)).collect()
}

pub fn open(shape: &str, bytes: Bytes, settings: &Settings) -> Result<Batches> {
    let BatchShape { metadata, columns } = serde_json::from_str(shape)?;
    let (fields, arrays) = build_all(&columns, &bytes.into())?;
    let schema = Schema::new_with_metadata(fields, metadata);
    let layout = Layout::of(&schema, &settings.label);
    Ok(columns::cut(RecordBatch::try_new(schema.into(), arrays)?, layout, settings.batch_bytes))
}
