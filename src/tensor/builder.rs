//! Makes a tensor of any layout from entries in any order.

use super::compressed::slicing;
use super::real::as_real;
use super::{
    Compressed, Dense, Dtype, Form, Keyed, Layout, MAX_AXES, STEPS_PER_PAUSE, Shape, Tensor,
    Values, whole,
};
use crate::error::Result;
use crate::work::{self, Work};
use crate::{ensure, memory};

/// In a sparse tensor, duplicate entries are summed in the order given, and zeros are dropped. In a
/// dense tensor, each element may be given only once.
pub struct Builder {
    shape: Shape,
    form: Form,
    pending: Pending,
}

enum Pending {
    Dense(Values),
    Keyed(Keyed),
    Compressed(Vec<Entry>),
}

#[derive(Clone, Copy)]
struct Entry {
    slice: u32,
    index: u32,
    value: f64,
}

impl Builder {
    /// `expected` is a number of entries to make room for.
    pub fn new(shape: Shape, form: Form, expected: usize) -> Result<Self> {
        let pending = match form.layout {
            Layout::Dense => {
                Pending::Dense(Values::zeros(form.dtype, Dense::checked_size(&shape)?)?)
            }
            Layout::Keyed => {
                Pending::Keyed(Keyed::empty(shape.clone(), Dtype::Float64, form.reversed, 0)?)
            }
            Layout::Compressed => {
                slicing(&shape, form.reversed)?;
                Pending::Compressed(memory::with_capacity(expected)?)
            }
        };
        Ok(Self { shape, form, pending })
    }

    /// The coordinates must be within the shape.
    pub fn push(&mut self, at: &[usize], value: f64) -> Result<()> {
        match &mut self.pending {
            Pending::Dense(values) => {
                let position = self.shape.offset(at, self.form.reversed) as usize;
                values.writer()?.set(position, self.form.dtype.fit(value)?);
            }
            _ if value == 0.0 => {}
            Pending::Keyed(keyed) => keyed.set(at, keyed.get(at) + value)?,
            Pending::Compressed(entries) => {
                let (slice, index) = Compressed::split(&self.shape, self.form.reversed, at);
                memory::push(entries, Entry { slice: slice as u32, index, value })?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Tensor> {
        work::finish(self.finish_paced(&Work::default()))
    }

    pub async fn finish_paced(self, work: &Work) -> Result<Tensor> {
        let Self { shape, form, pending } = self;
        Ok(match pending {
            Pending::Dense(values) => Tensor::Dense(Dense::new(values, shape, form.reversed)?),
            Pending::Keyed(mut keyed) => {
                keyed.dtype = form.dtype;
                keyed.update(&mut |_, value| Ok(value))?;
                Tensor::Keyed(keyed)
            }
            Pending::Compressed(entries) => {
                Tensor::Compressed(compress(shape, form, entries, work).await?)
            }
        })
    }
}

/// A counting sort by slice, then a sort within each slice.
async fn compress(
    shape: Shape,
    form: Form,
    entries: Vec<Entry>,
    work: &Work,
) -> Result<Compressed> {
    let mut tensor = Compressed::empty(shape, form.dtype, form.reversed, entries.len())?;
    let counts = &mut tensor.counts.writable()?[1..];
    for run in entries.chunks(STEPS_PER_PAUSE) {
        run.iter().for_each(|entry| counts[entry.slice as usize] += 1);
        work.pause().await?;
    }
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));

    // Values move with their indices, so that the last step reads memory nearly in order.
    let mut keys = memory::zeroed::<u64>(entries.len())?;
    let mut moved = memory::zeroed::<f64>(entries.len())?;
    for run in entries.chunks(STEPS_PER_PAUSE) {
        for entry in run {
            let next = &mut counts[entry.slice as usize];
            keys[*next as usize] = u64::from(entry.index) << 32 | u64::from(*next);
            moved[*next as usize] = entry.value;
            *next += 1;
        }
        work.pause().await?;
    }
    drop(entries);

    let indices = tensor.indices.writable()?;
    let mut values = tensor.values.writer()?;
    let mut start = 0;
    let mut kept = 0;
    for end in counts {
        if start / STEPS_PER_PAUSE != *end as usize / STEPS_PER_PAUSE {
            work.pause().await?;
        }
        let keys = &mut keys[start..*end as usize];
        keys.sort_unstable();
        for same in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let sum = form.dtype.fit(same.iter().map(|&key| moved[key as u32 as usize]).sum())?;
            if sum != 0.0 {
                indices[kept] = (same[0] >> 32) as u32;
                values.set(kept, sum);
                kept += 1;
            }
        }
        start = std::mem::replace(end, kept as u32) as usize;
    }
    drop((keys, moved));
    tensor.snapshot(form.dtype)
}

impl Tensor {
    /// `coordinates` holds every entry's first coordinate, then every entry's second, and so on.
    pub async fn from_coordinates(
        shape: Shape,
        form: Form,
        coordinates: &Values,
        values: &Values,
        work: &Work,
    ) -> Result<Self> {
        let rank = shape.len();
        let count = values.count();
        ensure!(
            count.checked_mul(rank) == Some(coordinates.count()),
            ShapeMismatch,
            "shape {shape} needs {rank} arrays of coordinates, each as long as the {count} values"
        );
        let Form { layout, dtype, reversed } = form;
        if (layout, rank, values.dtype()) == (Layout::Compressed, 2, dtype) && dtype.is_real() {
            let built = as_real!(dtype, T => {
                Compressed::from_pairs::<T>(&shape, reversed, coordinates, values.items(), work).await?
            });
            if let Some(matrix) = built {
                return Ok(Self::Compressed(matrix));
            }
        }
        let mut builder = Builder::new(shape, form, count)?;
        let at = &mut [0; MAX_AXES][..rank];
        for entry in 0..count {
            for (axis, coordinate) in at.iter_mut().enumerate() {
                *coordinate = whole(coordinates.get(axis * count + entry), "a coordinate")?;
            }
            builder.shape.check_index(at)?;
            builder.push(at, values.get(entry))?;
            if entry % STEPS_PER_PAUSE == 0 {
                work.pause().await?;
            }
        }
        builder.finish_paced(work).await
    }

    /// A compressed tensor from its three arrays, whose slices need not be sorted.
    pub async fn from_arrays(
        shape: Shape,
        form: Form,
        [values, counts, indices]: [&Values; 3],
        work: &Work,
    ) -> Result<Self> {
        let (axis, size) = slicing(&shape, form.reversed)?;
        let count = values.count();
        ensure!(
            counts.count() as u64 == shape[axis] as u64 + 1,
            ShapeMismatch,
            "shape {shape} needs {} offsets, one more than axis {axis} is long, not {}",
            shape[axis] as u64 + 1,
            counts.count()
        );
        ensure!(
            indices.count() == count,
            ShapeMismatch,
            "there are {count} values but {} indices",
            indices.count()
        );
        let mut tensor = Compressed::empty(shape, form.dtype, form.reversed, 0)?;
        let offsets = tensor.counts.writable()?;
        for (position, offset) in offsets.iter_mut().enumerate() {
            *offset = whole(counts.get(position), "an offset")? as u32;
        }
        ensure!(
            offsets[0] == 0 && offsets.is_sorted() && offsets.last() == Some(&(count as u32)),
            InvalidData,
            "offsets must start at 0, never fall, and end at the number of values, {count}"
        );
        tensor.indices = tensor.indices.resized(count)?;
        for (position, target) in tensor.indices.writable()?.iter_mut().enumerate() {
            let index = whole(indices.get(position), "an index")?;
            ensure!(
                (index as u64) < size,
                OutOfRange,
                "index {index} is outside a slice of {size}"
            );
            *target = index as u32;
            if position % STEPS_PER_PAUSE == 0 {
                work.pause().await?;
            }
        }
        // The offsets and the indices' range are valid, so `check` can fail only on the indices' order.
        tensor.exposed = true;
        let sorted = tensor.check().is_ok();
        tensor.exposed = false;
        if sorted {
            tensor.values = values.extract(0..count, form.dtype)?;
            tensor.drop_zeros()?;
            return Ok(Self::Compressed(tensor.snapshot(form.dtype)?));
        }
        let mut entries = memory::with_capacity(count)?;
        for slice in 0..tensor.slices() {
            entries.extend(tensor.span(slice)?.map(|position| Entry {
                slice: slice as u32,
                index: tensor.indices[position],
                value: values.get(position),
            }));
        }
        Ok(Self::Compressed(compress(tensor.shape, form, entries, work).await?))
    }

    /// Ones on the main diagonal of a square matrix.
    pub fn identity(size: usize, form: Form) -> Result<Self> {
        let mut builder = Builder::new(Shape::new(&[size, size])?, form, size)?;
        (0..size).try_for_each(|i| builder.push(&[i, i], 1.0))?;
        builder.finish()
    }
}
