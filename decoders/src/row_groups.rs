//! Parquet, a row group at a time. Several decoders may share a file, each with a lane: some
//! neighbouring columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_ipc::convert::try_schema_from_ipc_buffer;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use serde::Serialize;

use crate::error::Result;
use crate::schema::Layout;
use crate::{Batches, Settings, columns};

/// Some bytes of a file, from `start` on.
struct Window {
    start: u64,
    bytes: Bytes,
}

impl Window {
    fn within(&self, place: u64) -> std::result::Result<u64, ParquetError> {
        let outside = || ParquetError::General("a page is outside its row group".into());
        place.checked_sub(self.start).ok_or_else(outside)
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Window {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> std::result::Result<Self::T, ParquetError> {
        self.bytes.get_read(self.within(start)?)
    }

    fn get_bytes(&self, start: u64, length: usize) -> std::result::Result<Bytes, ParquetError> {
        self.bytes.get_bytes(self.within(start)?, length)
    }
}

/// The type with each interval as its 12 bytes, since the library would drop the months.
fn with_raw_intervals(node: &TypePtr) -> Result<TypePtr> {
    let info = node.get_basic_info();
    Ok(match &**node {
        Type::GroupType { fields, .. } => {
            let fields = fields.iter().map(with_raw_intervals).collect::<Result<_>>()?;
            Type::GroupType { basic_info: info.clone(), fields }.into()
        }
        _ if info.converted_type() == ConvertedType::INTERVAL => {
            let bytes = Type::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
            bytes.with_length(12).with_repetition(info.repetition()).build()?.into()
        }
        _ => node.clone(),
    })
}

/// The schema that an Arrow library has left in the file.
fn written_schema(file: &ParquetMetaData) -> Option<Schema> {
    let mut pairs = file.file_metadata().key_value_metadata()?.iter();
    let encoded = pairs.find(|pair| pair.key == ARROW_SCHEMA_META_KEY)?.value.as_ref()?;
    try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// The type to read a column as, given the library's choice.
fn as_read(chosen: &DataType, stored: &Type, written: Option<&DataType>) -> DataType {
    let is_int96 = stored.is_primitive() && stored.get_physical_type() == Physical::INT96;
    match chosen {
        // The library reads only some types into a dictionary.
        DataType::Dictionary(_, values) => as_read(values, stored, None),
        // Views need no copy of a dictionary's strings.
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Timestamp(unit, zone) => {
            // Spark's timestamps, as nanoseconds, would wrap around after the year 2262.
            let unit = if is_int96 { TimeUnit::Microsecond } else { *unit };
            // The library drops the zone of seconds, which Parquet stores as milliseconds.
            let zone =
                if let Some(DataType::Timestamp(_, own @ Some(_))) = written { own } else { zone };
            DataType::Timestamp(unit, zone.clone())
        }
        _ => chosen.clone(),
    }
}

/// About the bytes of a chunk's values once they are decoded.
fn decoded_bytes(chunk: &ColumnChunkMetaData) -> u64 {
    let texts = chunk.unencoded_byte_array_data_bytes().unwrap_or(0);
    chunk.uncompressed_size().max(texts).max(chunk.num_values().saturating_mul(8)).clamp(0, 1 << 40)
        as u64
}

#[derive(Serialize)]
pub struct Outline<'a> {
    names: Vec<&'a str>,
    /// The lane's bytes in each row group.
    ranges: Vec<Range<u64>>,
    rows: i64,
}

pub struct RowGroups {
    metadata: ArrowReaderMetadata,
    layout: Layout,
    /// The lane, among the schema's top-level columns.
    lane: Range<usize>,
    batch_bytes: usize,
}

impl RowGroups {
    pub fn new(footer: &[u8], lane: usize, lanes: usize, settings: &Settings) -> Result<Self> {
        let stored = ParquetMetaDataReader::decode_schema(footer)?;
        let has_intervals =
            stored.columns().iter().any(|leaf| leaf.converted_type() == ConvertedType::INTERVAL);
        let stored =
            Arc::new(SchemaDescriptor::new(with_raw_intervals(&stored.root_schema_ptr())?));
        let options = ParquetMetaDataOptions::new().with_schema(stored.clone());
        let file =
            Arc::new(ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options))?);
        if file.row_groups().iter().map(RowGroupMetaData::num_rows).sum::<i64>()
            != file.file_metadata().num_rows()
        {
            return Err("its row groups do not add up".into());
        }

        let declared = ArrowReaderMetadata::try_new(file.clone(), ArrowReaderOptions::new())?;
        let layout = Layout { has_intervals, ..Layout::of(declared.schema(), &settings.label) };
        let written = written_schema(&file);
        let fields =
            declared.schema().fields().iter().zip(stored.root_schema().get_fields()).enumerate();
        let fields = fields.map(|(at, (field, stored))| {
            let written =
                written.as_ref().and_then(|schema| Some(schema.fields().get(at)?.data_type()));
            Field::clone(field).with_data_type(as_read(field.data_type(), stored, written))
        });
        let fields: Vec<_> = fields.collect();
        let metadata = match declared.schema().fields().iter().map(|field| &**field).eq(&fields) {
            true => declared,
            false => {
                let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
                ArrowReaderMetadata::try_new(file.clone(), options)?
            }
        };

        // A column is in the lane where its middle falls, with all columns laid end to end.
        let mut sizes = vec![0.0; layout.columns.len()];
        for (leaf, chunk) in
            file.row_groups().iter().flat_map(|group| group.columns().iter().enumerate())
        {
            sizes[stored.get_column_root_idx(leaf)] +=
                decoded_bytes(chunk) as f64 + 4.0 * chunk.compressed_size().max(0) as f64;
        }
        let lane_size = (sizes.iter().sum::<f64>() + 1.0) / lanes as f64;
        let mut end = 0.0;
        let middles = sizes.iter().map(|size| {
            end += size;
            (((end - size / 2.0) / lane_size) as usize).min(lanes - 1)
        });
        let owners: Vec<_> = middles.collect();
        let lane =
            owners.partition_point(|&own| own < lane)..owners.partition_point(|&own| own <= lane);
        Ok(Self { metadata, layout, lane, batch_bytes: settings.batch_bytes })
    }

    fn range(&self, group: &RowGroupMetaData) -> Result<Range<u64>> {
        let schema = self.metadata.parquet_schema();
        let mut whole: Option<Range<u64>> = None;
        for (leaf, chunk) in group.columns().iter().enumerate() {
            if self.lane.contains(&schema.get_column_root_idx(leaf)) && group.num_rows() > 0 {
                let start = u64::try_from(
                    chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()),
                )?;
                let end = start + u64::try_from(chunk.compressed_size())?;
                whole =
                    Some(whole.map_or(start..end, |all| all.start.min(start)..all.end.max(end)));
            }
        }
        Ok(whole.unwrap_or(0..0))
    }

    pub fn outline(&self) -> Result<Outline<'_>> {
        let file = self.metadata.metadata();
        let ranges =
            file.row_groups().iter().map(|group| self.range(group)).collect::<Result<_>>()?;
        Ok(Outline { names: self.layout.names(), ranges, rows: file.file_metadata().num_rows() })
    }

    /// Every lane gets batches of the same rows.
    pub fn read(&self, index: usize, bytes: Bytes) -> Result<Batches> {
        let group = self.metadata.metadata().row_group(index);
        let mut left = usize::try_from(group.num_rows())?;
        let step = columns::batch_rows(
            left,
            group.columns().iter().map(decoded_bytes).sum(),
            self.batch_bytes,
        );
        let window = Window { start: self.range(group)?.start, bytes };
        let mut reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(window, self.metadata.clone())
                .with_row_groups(vec![index])
                .with_projection(ProjectionMask::roots(
                    self.metadata.parquet_schema(),
                    self.lane.clone(),
                ))
                .with_batch_size(step)
                .build()?;
        let layout =
            Layout { columns: self.layout.columns[self.lane.clone()].into(), ..self.layout };
        let mut next = move |rows: usize| {
            let batch = reader.next().transpose()?.filter(|batch| batch.num_rows() == rows);
            columns::encode(
                &batch.ok_or("a row group has another length than it says")?,
                0..rows,
                &layout,
            )
        };
        Ok(Box::new(std::iter::from_fn(move || {
            let rows = left.min(step);
            left -= rows;
            (rows > 0).then(|| next(rows))
        })))
    }
}
