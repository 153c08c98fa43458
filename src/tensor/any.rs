//! A tensor of any layout, and the few primitives that everything else is written with.

use super::{
    Builder, Compressed, Dense, Dtype, Keyed, Matrix, STEPS_PER_PAUSE, Shape, Structure, Values,
};
use crate::error::Result;
use crate::work::Work;
use crate::{memory, simd};

/// Called with each stored entry's coordinates and value.
pub type Visit<'a> = &'a mut dyn FnMut(&[usize], f64) -> Result<()>;
/// Returns a stored entry's new value.
pub type Change<'a> = &'a mut dyn FnMut(&[usize], f64) -> Result<f64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Dense,
    Keyed,
    Compressed,
}

/// How a tensor is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub layout: Layout,
    pub dtype: Dtype,
    /// Column-major.
    pub reversed: bool,
}

impl Form {
    pub fn row_major(layout: Layout, dtype: Dtype) -> Self {
        Self { layout, dtype, reversed: false }
    }
}

pub enum Tensor {
    Dense(Dense),
    Keyed(Keyed),
    Compressed(Compressed),
}

impl Tensor {
    /// `capacity` is for the sparse layouts.
    pub fn zeros(shape: Shape, form: Form, capacity: usize) -> Result<Self> {
        let Form { layout, dtype, reversed } = form;
        Ok(match layout {
            Layout::Dense => Self::Dense(Dense::zeros(shape, dtype, reversed)?),
            Layout::Keyed => Self::Keyed(Keyed::empty(shape, dtype, reversed, capacity)?),
            Layout::Compressed => {
                Self::Compressed(Compressed::empty(shape, dtype, reversed, capacity)?)
            }
        })
    }

    pub fn shape(&self) -> &Shape {
        match self {
            Self::Dense(dense) => &dense.shape,
            Self::Keyed(keyed) => &keyed.shape,
            Self::Compressed(compressed) => &compressed.shape,
        }
    }

    pub fn form(&self) -> Form {
        let (layout, dtype, reversed) = match self {
            Self::Dense(t) => (Layout::Dense, t.dtype(), t.reversed),
            Self::Keyed(t) => (Layout::Keyed, t.dtype, t.reversed),
            Self::Compressed(t) => (Layout::Compressed, t.values.dtype(), t.reversed),
        };
        Form { layout, dtype, reversed }
    }

    pub fn dtype(&self) -> Dtype {
        self.form().dtype
    }

    pub fn is_dense(&self) -> bool {
        matches!(self, Self::Dense(_))
    }

    pub fn strides(&self) -> Vec<u64> {
        match self {
            Self::Dense(dense) => dense.strides.iter().map(|&stride| stride as u64).collect(),
            _ => self.shape().strides(self.form().reversed),
        }
    }

    /// How many entries [`Self::for_each`] visits.
    pub fn stored(&self) -> Result<usize> {
        match self {
            Self::Dense(dense) => Ok(dense.size()),
            Self::Keyed(keyed) => Ok(keyed.count()),
            Self::Compressed(compressed) => compressed.count(),
        }
    }

    /// Counts the non-zero elements by scanning them.
    pub fn count_non_zeros(&self) -> Result<usize> {
        let mut count = 0;
        self.for_each(&mut |_, value| {
            count += usize::from(value != 0.0);
            Ok(())
        })?;
        Ok(count)
    }

    pub fn capacity(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.size(),
            Self::Keyed(keyed) => keyed.capacity(),
            Self::Compressed(compressed) => compressed.capacity(),
        }
    }

    /// The size of the tensor's arrays; 0 for a view whose storage another tensor shares.
    pub fn owned_bytes(&self) -> u64 {
        match self {
            Self::Dense(dense) => dense.owned_bytes() as u64,
            // A slot is an offset, a value and a control byte, and one in eight is kept free.
            Self::Keyed(keyed) => keyed.capacity() as u64 * 17 * 8 / 7,
            Self::Compressed(t) => {
                4 * (t.counts.len() + t.indices.len()) as u64 + t.values.bytes().len() as u64
            }
        }
    }

    pub fn get(&self, at: &[usize]) -> Result<f64> {
        self.shape().check_index(at)?;
        match self {
            Self::Dense(dense) => Ok(dense.values().get(dense.position(at))),
            Self::Keyed(keyed) => Ok(keyed.get(at)),
            Self::Compressed(compressed) => compressed.get(at),
        }
    }

    pub fn set(&mut self, at: &[usize], value: f64) -> Result<()> {
        self.shape().check_index(at)?;
        let value = self.dtype().fit(value)?;
        match self {
            Self::Dense(dense) => {
                dense.values_mut().writer()?.set(dense.position(at), value);
                Ok(())
            }
            Self::Keyed(keyed) => keyed.set(at, value),
            Self::Compressed(compressed) => compressed.set(at, value),
        }
    }

    /// Visits the stored entries in storage order. A dense tensor stores its zeros too.
    pub fn for_each(&self, visit: Visit) -> Result<()> {
        match self {
            Self::Dense(dense) => dense.for_each(visit),
            Self::Keyed(keyed) => keyed.for_each(visit),
            Self::Compressed(compressed) => compressed.for_each(0..compressed.slices(), visit),
        }
    }

    /// [`Self::for_each`] with pauses and progress, for a tensor that is not a view.
    pub async fn for_each_paced(
        &self,
        work: &Work,
        visit: &mut (impl FnMut(&[usize], f64) -> Result<()> + Send),
    ) -> Result<()> {
        let axis = if self.form().reversed { self.shape().len().saturating_sub(1) } else { 0 };
        let stored = self.stored()?;
        if stored <= STEPS_PER_PAUSE || !self.can_seek(axis) {
            return self.for_each(visit);
        }
        let length = self.shape()[axis];
        let step = (length / stored.div_ceil(STEPS_PER_PAUSE)).max(1);
        for start in (0..length).step_by(step) {
            let end = start + step.min(length - start);
            self.for_each_within(axis, start..end, visit)?;
            work.report(end as u64, length as u64);
            work.pause().await?;
        }
        Ok(())
    }

    /// Changes each stored entry, or none if an integer type cannot hold one of the results.
    /// `change` must give the same answer when asked twice.
    pub fn update(&mut self, change: Change) -> Result<()> {
        let dtype = self.dtype();
        if dtype.is_integer() {
            self.for_each(&mut |at, value| dtype.fit(change(at, value)?).map(drop))?;
        }
        match self {
            Self::Dense(dense) => dense.update(change),
            Self::Keyed(keyed) => keyed.update(change),
            Self::Compressed(compressed) => compressed.update(change),
        }
    }

    /// A copy in the given form. It shares arrays with `self` until either is written.
    pub fn convert(&self, form: Form) -> Result<Self> {
        let is_matrix = self.shape().len() == 2;
        let is_same_type = form.dtype == self.dtype();
        match (self, form.layout) {
            (Self::Dense(dense), Layout::Dense) => {
                Ok(Self::Dense(dense.packed(form.dtype, form.reversed)?))
            }
            (Self::Dense(dense), Layout::Compressed)
                if is_same_type && dense.is_packed(form.reversed) =>
            {
                Ok(Self::Compressed(dense.compressed(form.reversed)?))
            }
            (Self::Compressed(source), Layout::Dense)
                if is_same_type && (is_matrix || source.reversed == form.reversed) =>
            {
                Ok(Self::Dense(source.densified(form.reversed)?))
            }
            (Self::Dense(dense), _) => {
                let mut builder = Builder::new(dense.shape.clone(), form, 0)?;
                dense.for_each_non_zero(&mut |at, value| builder.push(at, value))?;
                builder.finish()
            }
            (Self::Compressed(source), Layout::Compressed) if source.reversed == form.reversed => {
                let mut copy = source.snapshot(form.dtype)?;
                if form.dtype == source.values.dtype() {
                    return Ok(Self::Compressed(copy));
                }
                copy.drop_zeros()?;
                Ok(Self::Compressed(copy.snapshot(form.dtype)?))
            }
            (Self::Compressed(source), Layout::Compressed) if is_matrix => {
                Self::Compressed(source.flipped()?).convert(form)
            }
            _ => {
                let mut builder = Builder::new(self.shape().clone(), form, self.stored()?)?;
                self.for_each(&mut |at, value| builder.push(at, value))?;
                builder.finish()
            }
        }
    }

    /// A compressed copy that stores no zeros, not even those written through a view.
    pub fn to_compressed(&self, dtype: Dtype, reversed: bool) -> Result<Compressed> {
        match self.convert(Form { layout: Layout::Compressed, dtype, reversed })? {
            Self::Compressed(mut copy) if copy.may_hold_zeros => copy.drop_zeros().map(|()| copy),
            Self::Compressed(copy) => Ok(copy),
            _ => unreachable!("a conversion gives the layout asked for"),
        }
    }

    /// A copy that nothing else can change, and so may go to another thread.
    pub fn snapshot(&self) -> Result<Self> {
        self.convert(self.form())
    }

    /// Every element, in row-major order or in column-major if `reversed`.
    pub fn elements(&self, dtype: Dtype, reversed: bool) -> Result<Values> {
        match self.convert(Form { layout: Layout::Dense, dtype, reversed })? {
            Self::Dense(dense) => Ok(dense.values().alias()),
            _ => unreachable!("a conversion gives the layout asked for"),
        }
    }

    /// The inverse of [`Self::from_coordinates`], in storage order.
    pub fn to_coordinates(&self) -> Result<(Vec<u32>, Values)> {
        let count = self.stored()?;
        let mut coordinates = memory::zeroed(count.saturating_mul(self.shape().len()))?;
        let mut values = Values::zeros(self.dtype(), count)?;
        let mut writer = values.writer()?;
        let mut entry = 0;
        self.for_each(&mut |at, value| {
            for (axis, &coordinate) in at.iter().enumerate() {
                coordinates[axis * count + entry] = coordinate as u32;
            }
            writer.set(entry, value);
            entry += 1;
            Ok(())
        })?;
        Ok((coordinates, values))
    }

    /// The rows as a job reads them. No copy is made of a whole contiguous float32 array, or of
    /// float32 CSR without spare capacity, unless JavaScript has a view of it.
    pub fn to_matrix(&self) -> Result<Matrix> {
        let (rows, columns) = self.shape().as_matrix("a matrix of rows")?;
        let layout = if self.is_dense() { Layout::Dense } else { Layout::Compressed };
        match self.convert(Form::row_major(layout, Dtype::Float32))? {
            Self::Compressed(csr) => {
                let structure =
                    Structure { offsets: csr.counts.shared(), indices: csr.indices.shared() };
                // SAFETY: a conversion is checked, has no spare capacity, and has no views.
                Ok(unsafe { Matrix::from_checked(columns, structure, csr.values.shared_f32()) })
            }
            dense => {
                Matrix::dense(rows, columns, dense.elements(Dtype::Float32, false)?.shared_f32())
            }
        }
    }
}

impl From<Matrix> for Tensor {
    fn from(matrix: Matrix) -> Self {
        let shape = Shape::matrix(matrix.rows(), matrix.columns());
        let (values, structure) = matrix.into_parts();
        let values = Values::Float32(values.into());
        match structure {
            Some(Structure { offsets, indices }) => {
                let has_zero = simd::has_zero(values.items());
                let structure = [offsets, indices];
                Self::Compressed(Compressed::from_parts(shape, false, structure, values, has_zero))
            }
            None => {
                Self::Dense(Dense::new(values, shape, false).expect("a matrix fills its shape"))
            }
        }
    }
}
