//! The stored values as one list, for a caller who computes new ones.

use super::{Dtype, Keyed, Tensor, Values};
use crate::error::Result;
use crate::{ensure, memory};

impl Tensor {
    /// A float64 copy, in the order of [`Self::for_each`].
    pub fn stored_values(&self) -> Result<Values> {
        match self {
            Self::Dense(t) if t.is_packed(false) => t.values().extract(t.span(), Dtype::Float64),
            Self::Compressed(t) => t.values.extract(0..t.count()?, Dtype::Float64),
            _ => {
                let mut values = memory::with_capacity(self.stored()?)?;
                self.for_each(&mut |_, value| memory::push(&mut values, value))?;
                Ok(values.into())
            }
        }
    }

    /// Overwrites what [`Self::stored_values`] gave, or nothing if a value does not fit.
    pub fn replace_stored(&mut self, values: &Values) -> Result<()> {
        ensure!(
            values.count() == self.stored()?,
            Busy,
            "the tensor gained or lost entries while its values were being mapped"
        );
        self.check_no_overlap()?;
        let dtype = self.dtype();
        let values = values.extract(0..values.count(), dtype)?;
        let mut position = 0;
        let mut next = || {
            position += 1;
            values.get(position - 1)
        };
        match self {
            Self::Dense(t) if t.is_packed(false) => t.copy_from(&values),
            Self::Dense(t) => t.update(&mut |_, _| Ok(next())),
            Self::Compressed(t) => {
                t.check()?;
                t.values.bytes_mut()?[..values.bytes().len()].copy_from_slice(values.bytes());
                t.drop_zeros()
            }
            Self::Keyed(t) => {
                let mut new = Keyed::empty(t.shape.clone(), dtype, t.reversed, t.capacity())?;
                t.for_each(&mut |at, _| new.set(at, next()))?;
                *t = new;
                Ok(())
            }
        }
    }
}
