//! Picking, cropping and joining, as copies of whole runs of entries.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::search::rank;
use crate::error::Result;
use crate::tensor::compressed::slicing;
use crate::tensor::outlined::outlined;
use crate::tensor::storage::Storage;
use crate::tensor::values::on_storage;
use crate::tensor::{Compressed, Dense, Shape, Values};
use crate::{memory, simd};

/// How many runs are fetched into the cache together.
const RUNS_AHEAD: usize = 16;
/// The indices in a cache line.
const ENTRIES_A_LINE: usize = 16;
/// Past this many lines of a run, the processor fetches ahead by itself.
const MAX_LINES_AHEAD: usize = 64;

/// One or more entries that are copied together, with `shift` added to their indices.
struct EntryRun<'a> {
    source: &'a Compressed,
    span: Range<usize>,
    shift: u32,
}

impl EntryRun<'_> {
    /// Loads the entries into the cache. `T` must be their type.
    #[inline(always)]
    fn fetch<T: Pod>(&self) {
        let indices = &self.source.indices[self.span.clone()];
        let values = &self.source.values.items::<T>()[self.span.clone()];
        let last = indices.len() - 1;
        let lines = (last.div_ceil(ENTRIES_A_LINE) + 1).min(MAX_LINES_AHEAD);
        simd::prefetch((0..lines).map(|line| {
            let at = last.min(line * ENTRIES_A_LINE);
            indices[at] ^ u32::from(bytemuck::bytes_of(&values[at])[0])
        }));
    }
}

/// Plans a compressed tensor slice by slice, so that its arrays are allocated and written once.
struct Assembly<'a> {
    shape: Shape,
    /// Gives the order and the element type, which every source shares.
    like: &'a Compressed,
    runs: Vec<EntryRun<'a>>,
    counts: Vec<u32>,
    entries: usize,
}

impl<'a> Assembly<'a> {
    fn new(shape: Shape, like: &'a Compressed) -> Result<Self> {
        let (axis, _) = slicing(&shape, like.reversed)?;
        let mut counts = memory::with_capacity(shape[axis].saturating_add(1))?;
        counts.push(0);
        Ok(Self { shape, like, runs: Vec::new(), counts, entries: 0 })
    }

    fn push(&mut self, source: &'a Compressed, span: Range<usize>, shift: u32) -> Result<()> {
        self.entries = self.entries.saturating_add(span.len());
        match self.runs.last_mut() {
            _ if span.is_empty() => {}
            Some(last)
                if std::ptr::eq(last.source, source)
                    && (last.span.end, last.shift) == (span.start, shift) =>
            {
                last.span.end = span.end;
            }
            _ => memory::push(&mut self.runs, EntryRun { source, span, shift })?,
        }
        Ok(())
    }

    fn end_slice(&mut self) {
        self.counts.push(self.entries as u32);
    }

    fn finish(self) -> Result<Compressed> {
        let mut indices = memory::with_capacity(self.entries)?;
        let values = on_storage!(&self.like.values, |_like| {
            outlined!(Self::copy, &self, &mut indices)?
        } => Self);
        let may_hold_zeros = self.runs.iter().any(|run| run.source.may_hold_zeros);
        let reversed = self.like.reversed;
        Compressed::from_vecs(self.shape, reversed, self.counts, indices, values, may_hold_zeros)
    }

    /// Appends the runs' indices, and returns their values.
    fn copy<T: Pod + Send + Sync>(&self, indices: &mut Vec<u32>) -> Result<Storage<T>> {
        let mut values = memory::with_capacity(self.entries)?;
        for runs in self.runs.chunks(RUNS_AHEAD) {
            // The processor fetches ahead by itself where memory is read in order.
            if !runs.is_sorted_by_key(|run| run.span.start) {
                runs.iter().for_each(EntryRun::fetch::<T>);
            }
            for EntryRun { source, span, shift } in runs {
                let start = indices.len();
                simd::append(indices, &source.indices[span.clone()]);
                simd::append(&mut values, &source.values.items()[span.clone()]);
                if *shift != 0 {
                    simd::add_to_each(&mut indices[start..], *shift);
                }
            }
        }
        Ok(Arc::new(values).into())
    }
}

/// `count` values, from runs of arrays that have the element type of `like`.
fn concatenated(
    like: &Values,
    count: usize,
    runs: &mut dyn Iterator<Item = (&Values, Range<usize>)>,
) -> Result<Values> {
    Ok(on_storage!(like, |_like| {
        let mut items = memory::with_capacity(count)?;
        for (source, span) in runs {
            simd::append(&mut items, &source.items()[span]);
        }
        Arc::new(items).into()
    } => Self))
}

impl Compressed {
    /// The given slices, in the given order.
    pub(in crate::tensor) fn take_slices(&self, slices: &[usize]) -> Result<Self> {
        let mut assembly = Assembly::new(self.shape.with_length(self.axis(), slices.len())?, self)?;
        for &slice in slices {
            assembly.push(self, self.span(slice)?, 0)?;
            assembly.end_slice();
        }
        assembly.finish()
    }

    /// The `wanted` indices of each slice of a matrix. They must be strictly increasing.
    pub(in crate::tensor) fn take_indices(&self, wanted: &[usize]) -> Result<Self> {
        const DROPPED: u32 = u32::MAX;
        let across = 1 - self.axis();
        let mut places = memory::filled(DROPPED, self.shape[across])?;
        wanted.iter().enumerate().for_each(|(place, &index)| places[index] = place as u32);
        let mut copy = self.snapshot(self.values.dtype())?;
        copy.indices.writable()?.iter_mut().for_each(|index| *index = places[*index as usize]);
        copy.shape = self.shape.with_length(across, wanted.len())?;
        on_storage!(&mut copy.values, |values| {
            let counts = copy.counts.writable()?;
            let indices = copy.indices.writable()?;
            Self::retain(counts, indices, values.writable()?, |index, _| index != DROPPED)
        });
        copy.drop_zeros()?;
        copy.snapshot(self.values.dtype())
    }

    /// A range of slices, each cut to the indices in `kept(slice)`, with `origin` subtracted from them.
    pub(in crate::tensor) fn cropped(
        &self,
        shape: Shape,
        slices: Range<usize>,
        origin: usize,
        kept: &dyn Fn(i64) -> Range<i64>,
    ) -> Result<Self> {
        let mut assembly = Assembly::new(shape, self)?;
        for slice in slices {
            let span = self.span(slice)?;
            let kept = kept(slice as i64);
            let indices = &self.indices[span.clone()];
            let place = |bound| span.start + rank(indices, bound);
            assembly.push(
                self,
                place(kept.start)..place(kept.end),
                (origin as u32).wrapping_neg(),
            )?;
            assembly.end_slice();
        }
        assembly.finish()
    }

    /// Concatenates parts of one order and dtype, along the compressed axis or either axis of matrices.
    pub(in crate::tensor) fn joined(parts: &[&Self], axis: usize, shape: Shape) -> Result<Self> {
        let mut assembly = Assembly::new(shape, parts[0])?;
        if axis == parts[0].axis() {
            for part in parts {
                for slice in 0..part.slices() {
                    assembly.push(part, part.span(slice)?, 0)?;
                    assembly.end_slice();
                }
            }
            return assembly.finish();
        }
        for slice in 0..parts[0].slices() {
            let mut shift = 0;
            for part in parts {
                assembly.push(part, part.span(slice)?, shift)?;
                shift += part.shape[axis] as u32;
            }
            assembly.end_slice();
        }
        assembly.finish()
    }
}

impl Dense {
    /// The given positions of the first axis of a contiguous row-major tensor.
    pub(in crate::tensor) fn take_rows(&self, rows: &[usize]) -> Result<Self> {
        let shape = self.shape.with_length(0, rows.len())?;
        let source = self.values();
        let width = self.size() / self.shape[0].max(1);
        let starts = rows.iter().map(|row| self.span().start + row * width);
        let mut runs = starts.map(|start| (&*source, start..start + width));
        Self::new(concatenated(&source, Self::checked_size(&shape)?, &mut runs)?, shape, false)
    }

    /// Concatenates contiguous row-major parts of one dtype, along an axis of the result's `shape`.
    pub(in crate::tensor) fn joined(parts: &[&Self], axis: usize, shape: Shape) -> Result<Self> {
        let size = Self::checked_size(&shape)?;
        let turns = if size == 0 { 0 } else { shape[..axis].iter().product() };
        let sources = memory::collected(parts.iter().map(|part| (part.values(), part.span())))?;
        let mut runs = (0..turns).flat_map(|turn| {
            sources.iter().map(move |(values, span)| {
                let start = span.start;
                let length = span.len() / turns;
                (&**values, start + turn * length..start + (turn + 1) * length)
            })
        });
        Self::new(concatenated(&sources[0].0, size, &mut runs)?, shape, false)
    }
}
