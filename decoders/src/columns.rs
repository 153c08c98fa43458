//! Record batches as the engine's columns. What a list or a struct holds becomes columns with
//! dotted names, as in JSON.

use std::collections::HashMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, Field};

use crate::Batches;
use crate::error::{Fault, Result, quoted};
use crate::packed::PackedCell;
use crate::schema::Layout;
use crate::values::{Binary, Cells, Pick, cells_of};
use crate::wire::{CellType, Role, WireColumn};

const MAX_DEPTH: usize = 16;
const MAX_COLUMNS: usize = 1 << 16;

/// The array that holds the values, behind any dictionary or runs, and the picks that are not null.
fn resolved(array: &dyn Array, mut picks: Vec<Pick>) -> (&dyn Array, Vec<Pick>) {
    if let Some(nulls) = array.nulls() {
        picks.retain(|&[_, index]| nulls.is_valid(index as usize));
    }
    let mut follow = |place: &dyn Fn(usize) -> usize| {
        picks.iter_mut().for_each(|[_, index]| *index = place(*index as usize) as u32);
    };
    macro_rules! follow_runs {
        ($ends:ty) => {{
            follow(&|index| array.as_run::<$ends>().get_physical_index(index));
            array.as_run::<$ends>().values()
        }};
    }
    let values = downcast_dictionary_array!(
        array => {
            follow(&|index| array.keys().value(index).as_usize());
            array.values()
        }
        DataType::RunEndEncoded(ends, _) => match ends.data_type() {
            DataType::Int16 => follow_runs!(Int16Type),
            DataType::Int32 => follow_runs!(Int32Type),
            _ => follow_runs!(Int64Type),
        },
        DataType::Null => return (array, Vec::new()),
        _ => return (array, picks),
    );
    resolved(values, picks)
}

/// A list of any kind: its items, and which of them each list has.
struct List<'a> {
    field: &'a Field,
    items: &'a dyn Array,
    range: Box<dyn Fn(usize) -> Range<usize> + 'a>,
}

impl<'a> List<'a> {
    fn of(array: &'a dyn Array) -> Option<Self> {
        macro_rules! list {
            ($field:expr, $list:expr, $start:expr, $length:expr) => {{
                let list = $list;
                let range = move |index: usize| {
                    let start = $start(list, index) as usize;
                    start..start + $length(list, index) as usize
                };
                Some(Self { field: $field, items: list.values(), range: Box::new(range) })
            }};
        }
        use arrow_array::{GenericListArray as Offsets, GenericListViewArray as Views};
        match array.data_type() {
            DataType::List(field) => {
                list!(
                    field,
                    array.as_list::<i32>(),
                    |it: &Offsets<i32>, at: usize| it.offsets()[at],
                    Offsets::value_length
                )
            }
            DataType::LargeList(field) => {
                list!(
                    field,
                    array.as_list::<i64>(),
                    |it: &Offsets<i64>, at: usize| it.offsets()[at],
                    Offsets::value_length
                )
            }
            DataType::ListView(field) => {
                list!(field, array.as_list_view::<i32>(), Views::value_offset, Views::value_size)
            }
            DataType::LargeListView(field) => {
                list!(field, array.as_list_view::<i64>(), Views::value_offset, Views::value_size)
            }
            DataType::FixedSizeList(field, size) => {
                let size = *size as usize;
                let range = Box::new(move |index| index * size..(index + 1) * size);
                Some(Self { field, items: array.as_fixed_size_list().values(), range })
            }
            _ => None,
        }
    }

    fn picks(&self, [row, index]: Pick) -> impl Iterator<Item = Pick> {
        (self.range)(index as usize).map(move |item| [row, item as u32])
    }
}

/// One batch while it is being written.
struct Writer {
    bytes: Vec<u8>,
    rows: usize,
    columns: usize,
    has_intervals: bool,
}

fn too_wide(name: &str) -> Fault {
    let message =
        format!("with {}, the table is over the limit of {MAX_COLUMNS} columns", quoted(name));
    Fault::new("LIMIT_EXCEEDED", message)
}

impl Writer {
    fn meaning(&self, field: &Field) -> Binary {
        let is_uuid = field.extension_type_name() == Some("arrow.uuid");
        Binary { is_uuid, is_interval: self.has_intervals }
    }

    fn write(&mut self, name: &str, role: Role, picks: &[Pick], cells: &Cells) -> Result<()> {
        self.columns += 1;
        if self.columns > MAX_COLUMNS {
            return Err(too_wide(name));
        }
        if cells.text.len() > PackedCell::MAX_TEXT_BYTES {
            let message = format!(
                "a few rows of {} are over the limit of {} bytes",
                quoted(name),
                PackedCell::MAX_TEXT_BYTES
            );
            return Err(Fault::new("LIMIT_EXCEEDED", message));
        }
        let gapped = if picks.len() < self.rows { picks } else { &[] };
        let rows: Vec<u32> = gapped.iter().map(|&[row, _]| row).collect();
        let column = WireColumn {
            name,
            role,
            cell_type: cells.cell_type,
            rows: bytemuck::cast_slice(&rows),
            values: bytemuck::cast_slice(&cells.words),
            text: cells.text.as_bytes(),
        };
        Ok(postcard::to_io(&column, &mut self.bytes).map(drop)?)
    }

    /// Each row's list as a JSON array. A null is an empty one.
    fn add_labels(&mut self, name: &str, list: &List, lists: &[Pick], all: &[Pick]) -> Result<()> {
        let (items, picks) =
            resolved(list.items, lists.iter().flat_map(|&pick| list.picks(pick)).collect());
        let nested = || {
            Fault::new("INVALID_DATA", "a list of labels holds an object or another list".into())
        };
        let labels = cells_of(items, &picks, self.meaning(list.field)).ok_or_else(nested)?;
        let mut at = 0;
        let cells = Cells::of_texts(CellType::Labels, all.iter(), |&[row, _], text| {
            let count = picks[at..].iter().take_while(|pick| pick[0] == row).count();
            let own: Vec<_> = (at..at + count).map(|label| labels.json(label)).collect();
            at += count;
            text.extend(["[", &own.join(","), "]"]);
        });
        self.write(name, Role::Plain, all, &cells)
    }

    fn add(
        &mut self,
        path: Path,
        field: &Field,
        array: &dyn Array,
        picks: Vec<Pick>,
    ) -> Result<()> {
        let (array, picks) = resolved(array, picks);
        if let Some(cells) = cells_of(array, &picks, self.meaning(field)) {
            return self.write(&path.name, path.role, &picks, &cells);
        }
        if path.depth == MAX_DEPTH {
            let message =
                format!("the column {} nests over {MAX_DEPTH} levels deep", quoted(&path.name));
            return Err(Fault::new("LIMIT_EXCEEDED", message));
        }
        if let Some(list) = List::of(array) {
            let mut places: Vec<Vec<Pick>> = Vec::new();
            for (place, item) in picks.iter().flat_map(|&pick| list.picks(pick).enumerate()) {
                match places.get_mut(place) {
                    Some(items) => items.push(item),
                    None if place == MAX_COLUMNS => return Err(too_wide(&path.name)),
                    None => places.push(vec![item]),
                }
            }
            let mut places = places.into_iter().enumerate();
            return places
                .try_for_each(|(at, picks)| self.add(path.to(at), list.field, list.items, picks));
        }
        match array.data_type() {
            DataType::Struct(fields) => {
                fields.iter().zip(array.as_struct().columns()).try_for_each(|(field, member)| {
                    self.add(path.to(field.name()), field, member, picks.clone())
                })
            }
            DataType::Union(fields, _) => fields.iter().try_for_each(|(id, field)| {
                let union = array.as_union();
                let own = picks.iter().filter(|pick| union.type_id(pick[1] as usize) == id);
                let own = own.map(|&[row, index]| [row, union.value_offset(index as usize) as u32]);
                self.add(path.to(field.name()), field, union.child(id), own.collect())
            }),
            _ => self.add_map(&path, array, &picks),
        }
    }

    fn add_map(&mut self, path: &Path, array: &dyn Array, maps: &[Pick]) -> Result<()> {
        let map = array.as_map_opt().ok_or("a column is of no known type")?;
        let (key_field, value_field) = map.entries_fields();
        let entries = maps.iter().flat_map(|&[row, index]| {
            let bounds = &map.offsets()[index as usize..];
            (bounds[0] as u32..bounds[1] as u32).map(move |entry| [row, entry])
        });
        let entries: Vec<Pick> = entries.collect();
        let (keys, picks) = resolved(map.keys(), entries.clone());
        let keys = cells_of(keys, &picks, self.meaning(key_field))
            .filter(|_| picks.len() == entries.len());
        let keys = keys.ok_or("the keys of a map are not plain values")?;
        let mut known = HashMap::new();
        let mut members: Vec<(String, Vec<Pick>)> = Vec::new();
        for (at, &entry) in entries.iter().enumerate() {
            let member = *known.entry(keys.text(at)).or_insert(members.len());
            if member == members.len() {
                members.push((keys.text(at).into(), Vec::new()));
            }
            // Of a key that a map repeats, the last value counts.
            members[member].1.pop_if(|earlier| earlier[0] == entry[0]);
            members[member].1.push(entry);
        }
        let mut members = members.into_iter();
        members
            .try_for_each(|(key, picks)| self.add(path.to(key), value_field, map.values(), picks))
    }
}

/// Where a value is within a column.
struct Path {
    name: String,
    role: Role,
    depth: usize,
}

impl Path {
    fn to(&self, member: impl std::fmt::Display) -> Self {
        Self { name: format!("{}.{member}", self.name), role: self.role, depth: self.depth + 1 }
    }
}

/// The number of rows, and then the columns.
pub fn encode(batch: &RecordBatch, rows: Range<usize>, layout: &Layout) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity((12 * rows.len() + 64) * batch.num_columns());
    bytes.extend((rows.len() as u32).to_le_bytes());
    let mut writer =
        Writer { bytes, rows: rows.len(), columns: 0, has_intervals: layout.has_intervals };
    let all: Vec<Pick> = (0..).zip(rows).map(|(row, index)| [row, index as u32]).collect();
    for ((declared, field), array) in
        layout.columns.iter().zip(batch.schema_ref().fields()).zip(batch.columns())
    {
        if declared.is_label
            && let (lists, picks) = resolved(array, all.clone())
            && let Some(list) = List::of(lists)
        {
            writer.add_labels(&declared.name, &list, &picks, &all)?;
        } else {
            let path = Path { name: declared.name.clone(), role: declared.role, depth: 0 };
            writer.add(path, field, array, all.clone())?;
        }
    }
    Ok(writer.bytes)
}

/// How many of `rows` rows that take `bytes` in all make a batch.
pub fn batch_rows(rows: usize, bytes: u64, batch_bytes: usize) -> usize {
    (batch_bytes as u64).saturating_mul(rows as u64).div_ceil(bytes.max(1)).clamp(1, 1 << 16)
        as usize
}

/// A record batch of any size, as batches of about `batch_bytes`.
pub fn cut(batch: RecordBatch, layout: Layout, batch_bytes: usize) -> Batches {
    let rows = batch.num_rows();
    let bytes = batch.columns().iter().map(|column| {
        let stored = column.to_data().get_slice_memory_size().unwrap_or(0);
        (stored as u64).max(8 * rows as u64)
    });
    let step = batch_rows(rows, bytes.sum(), batch_bytes);
    let starts = (0..rows).step_by(step);
    Box::new(starts.map(move |start| encode(&batch, start..rows.min(start + step), &layout)))
}
