//! Elementwise arithmetic in place. It is done in float64, and rounded once to the element type.

use super::any::Change;
use super::real::{Real, as_real};
use super::{Builder, Dense, Dtype, Form, Layout, Reduction, Tensor};
use crate::ensure;
use crate::error::Result;

/// Finds an operand's value at the coordinates of an entry.
type Lookup<'a> = Box<dyn Fn(&[usize]) -> Result<f64> + 'a>;

/// An operation that leaves the zeros of a sparse tensor as they are.
#[derive(Clone, Copy)]
enum Scaling {
    Multiply,
    Divide,
}

impl Scaling {
    #[inline(always)]
    fn apply<T: Real>(self, value: T, by: T) -> T {
        match self {
            Self::Multiply => value * by,
            Self::Divide => value / by,
        }
    }
}

impl Tensor {
    /// [`Self::update`] for a change that must not be applied twice, so overlapping views are refused.
    pub(super) fn update_once(&mut self, change: Change) -> Result<()> {
        self.check_no_overlap()?;
        self.update(change)
    }

    pub(super) fn check_no_overlap(&self) -> Result<()> {
        ensure!(
            !matches!(self, Self::Dense(dense) if dense.overlaps()),
            Unsupported,
            "this view repeats elements, so it cannot be changed in place: clone it first"
        );
        Ok(())
    }

    /// Changes each stored value.
    pub fn map(&mut self, change: impl Fn(f64) -> f64 + Copy) -> Result<()> {
        let dtype = self.dtype();
        match self {
            Self::Dense(t) if dtype.is_real() && (t.is_packed(false) || t.is_packed(true)) => {
                as_real!(dtype, T => t.map::<T>(change))
            }
            Self::Compressed(t) if dtype.is_real() => as_real!(dtype, T => t.map::<T>(change)),
            _ => self.update_once(&mut |_, value| Ok(change(value))),
        }
    }

    pub fn pow(&mut self, exponent: f64) -> Result<()> {
        match exponent {
            2.0 => self.map(move |value| value * value),
            _ => self.map(move |value| libm::pow(value, exponent)),
        }
    }

    pub fn scale(&mut self, factor: f64) -> Result<()> {
        self.map(move |value| value * factor)
    }

    pub fn divide_by_number(&mut self, divisor: f64) -> Result<()> {
        self.map(move |value| value / divisor)
    }

    pub fn clip(&mut self, least: f64, most: f64) -> Result<()> {
        ensure!(least <= most, OutOfRange, "min must be at most max, not {least:?} and {most:?}");
        self.keep_zeros(least <= 0.0 && most >= 0.0, "clipping to a range without 0")?;
        self.map(move |value| value.clamp(least, most))
    }

    pub fn add_number(&mut self, term: f64) -> Result<()> {
        self.keep_zeros(term == 0.0, "adding or subtracting a number")?;
        self.map(move |value| value + term)
    }

    fn keep_zeros(&self, zero_stays: bool, what: &str) -> Result<()> {
        ensure!(
            zero_stays || self.is_dense(),
            Unsupported,
            "{what} would change every zero of a sparse tensor: call toDense() first"
        );
        Ok(())
    }

    pub fn fill(&mut self, value: f64) -> Result<()> {
        let value = self.dtype().fit(value)?;
        if self.is_dense() || value == 0.0 {
            return self.update(&mut |_, _| Ok(value));
        }
        let mut full = Self::Dense(Dense::zeros(self.shape().clone(), self.dtype(), false)?);
        full.fill(value)?;
        *self = full.convert(self.form())?;
        Ok(())
    }

    pub fn add(&mut self, other: &Self) -> Result<()> {
        self.add_signed(other, 1.0)
    }

    pub fn subtract(&mut self, other: &Self) -> Result<()> {
        self.add_signed(other, -1.0)
    }

    pub fn multiply(&mut self, other: &Self) -> Result<()> {
        self.scale_by(other, Scaling::Multiply)
    }

    pub fn divide(&mut self, other: &Self) -> Result<()> {
        self.scale_by(other, Scaling::Divide)
    }

    /// Adds `sign` · other. A dense `other` is broadcast to this shape.
    fn add_signed(&mut self, other: &Self, sign: f64) -> Result<()> {
        let other = other.snapshot()?;
        let term = other.lookup_for(self)?;
        match (&*self, &other) {
            (Self::Dense(ours), Self::Dense(theirs)) if ours.is_tiled_by(theirs) => {
                return as_real!(ours.dtype(), T => ours.combine::<T>(theirs, |a, b| a + T::rounded(sign) * b));
            }
            (Self::Dense(_), _) => {
                return self.update_once(&mut |at, value| Ok(value + sign * term(at)?));
            }
            (Self::Compressed(ours), Self::Compressed(_) | Self::Keyed(_)) => {
                let is_float32 = [self.dtype(), other.dtype()] == [Dtype::Float32; 2];
                let dtype = if is_float32 { Dtype::Float32 } else { Dtype::Float64 };
                let Self::Compressed(theirs) = other.convert(Form { dtype, ..self.form() })? else {
                    unreachable!("a conversion gives the layout asked for")
                };
                let sum =
                    as_real!(dtype, T => ours.snapshot(dtype)?.plus(&theirs, T::rounded(sign))?);
                *self = Self::Compressed(sum).convert(self.form())?;
                return Ok(());
            }
            _ => {}
        }
        let mut builder = Builder::new(self.shape().clone(), self.form(), self.stored()?)?;
        self.for_each(&mut |at, value| builder.push(at, value))?;
        let mut push = |at: &[usize], value: f64| builder.push(at, sign * value);
        match &other {
            Self::Dense(dense) => dense.expand(self.shape().clone())?.for_each(&mut push)?,
            sparse => sparse.for_each(&mut push)?,
        }
        *self = builder.finish()?;
        Ok(())
    }

    /// A dense `other` is broadcast to this shape.
    fn scale_by(&mut self, other: &Self, scaling: Scaling) -> Result<()> {
        let other = other.snapshot()?;
        let factor = other.lookup_for(self)?;
        let Form { dtype, reversed, .. } = self.form();
        match (&mut *self, &other) {
            (Self::Dense(ours), Self::Dense(theirs)) if ours.is_tiled_by(theirs) => {
                as_real!(dtype, T => ours.combine::<T>(theirs, |a, b| scaling.apply(a, b)))
            }
            (Self::Compressed(ours), Self::Dense(theirs))
                if dtype.is_real() && ours.shape.len() == 2 =>
            {
                let strides = theirs.broadcast_strides(&ours.shape)?;
                let factors = theirs.values();
                let start = theirs.offset;
                let down = strides[0];
                let across = strides[1];
                let change = |[i, j]: [usize; 2], x| {
                    scaling.apply(x, factors.get(start + i * down + j * across))
                };
                as_real!(dtype, T => ours.map_matrix::<T>(change))
            }
            (Self::Compressed(ours), Self::Compressed(_) | Self::Keyed(_))
                if dtype == Dtype::Float64 || [dtype, other.dtype()] == [Dtype::Float32; 2] =>
            {
                ours.check()?;
                let theirs = other.to_compressed(dtype, reversed)?;
                as_real!(dtype, T => ours.combine::<T>(&theirs, |a, b| scaling.apply(a, b)))
            }
            _ => self.update_once(&mut |at, value| Ok(scaling.apply(value, factor(at)?))),
        }
    }

    pub(super) fn lookup_for(&self, target: &Self) -> Result<Lookup<'_>> {
        if let Self::Dense(dense) = self {
            let strides = dense.broadcast_strides(target.shape())?;
            let values = dense.values();
            return Ok(Box::new(move |at| {
                let steps = at.iter().zip(&strides).map(|(i, stride)| i * stride);
                Ok(values.get(dense.offset + steps.sum::<usize>()))
            }));
        }
        ensure!(
            self.shape() == target.shape(),
            ShapeMismatch,
            "shapes {} and {} differ, and only a dense operand is broadcast",
            target.shape(),
            self.shape()
        );
        Ok(Box::new(|at| self.get(at)))
    }

    /// Divides each row by its norm. A row of zeros is unchanged.
    pub fn normalize_rows(&mut self, norm: Reduction) -> Result<()> {
        self.shape().as_matrix("normalizeRows")?;
        let norms = self.reduce_to_vec(norm, Some(1))?;
        let divide = |row: usize, value: f64| if value == 0.0 { value } else { value / norms[row] };
        let dtype = self.dtype();
        match self {
            Self::Compressed(t) if dtype.is_real() => {
                as_real!(dtype, T => t.map_matrix::<T>(|[row, _], value| divide(row, value)))
            }
            _ => self.update_once(&mut |at, value| Ok(divide(at[0], value))),
        }
    }

    /// The same shape and elements, whatever the layout or element type. NaN equals NaN.
    pub fn equals(&self, other: &Self) -> Result<bool> {
        Ok(self.shape() == other.shape() && self.is_within(other)? && other.is_within(self)?)
    }

    fn is_within(&self, other: &Self) -> Result<bool> {
        // A snapshot is checked once, where the original might be checked at every lookup.
        let checked = match other.form() {
            Form { layout: Layout::Compressed, .. } => Some(other.snapshot()?),
            _ => None,
        };
        let lookup = checked.as_ref().unwrap_or(other).lookup_for(self)?;
        let mut same = true;
        self.for_each(&mut |at, value| {
            if same && value != 0.0 {
                let found = lookup(at)?;
                same = found == value || (found.is_nan() && value.is_nan());
            }
            Ok(())
        })?;
        Ok(same)
    }
}
