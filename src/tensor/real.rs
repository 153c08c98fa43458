//! The two float types that kernels are compiled for.

use std::ops::{Add, AddAssign, Mul};
use std::sync::Arc;

use bytemuck::Pod;
use wide::{f32x4, f64x4};

use super::{Dtype, Values};

pub(super) trait Real:
    Pod + Send + Sync + PartialEq + Into<f64> + Add<Output = Self> + AddAssign + Mul<Output = Self>
{
    /// A SIMD vector of four.
    type Lanes: Copy
        + Add<Output = Self::Lanes>
        + Mul<Output = Self::Lanes>
        + From<[Self; 4]>
        + Into<[Self; 4]>;

    fn rounded(value: f64) -> Self;
    /// `self` if `keep`, else 0. It uses a bit mask, since wasm engines compile a float select to a
    /// branch.
    fn masked(self, keep: bool) -> Self;
    fn into_values(items: Vec<Self>) -> Values;
}

macro_rules! real {
    ($type:ty, $bits:ty, $lanes:ty, $variant:ident) => {
        impl Real for $type {
            type Lanes = $lanes;

            #[inline]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn masked(self, keep: bool) -> Self {
                Self::from_bits(self.to_bits() & <$bits>::from(keep).wrapping_neg())
            }

            fn into_values(items: Vec<Self>) -> Values {
                Values::$variant(Arc::new(items).into())
            }
        }
    };
}

real!(f32, u32, f32x4, Float32);
real!(f64, u64, f64x4, Float64);

/// Evaluates `$body` with `$T` as the Rust type of a float32 or float64 `$dtype`.
macro_rules! as_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        match $dtype {
            $crate::tensor::Dtype::Float32 => {
                type $T = f32;
                $body
            }
            $crate::tensor::Dtype::Float64 => {
                type $T = f64;
                $body
            }
            _ => unreachable!("the caller converts to float32 or float64 first"),
        }
    };
}
pub(super) use as_real;

impl Dtype {
    pub(super) fn is_real(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// The type in which a matrix of this type is multiplied and factorised.
    pub(super) fn of_products(self) -> Self {
        match self {
            Self::Float16 | Self::Float32 => Self::Float32,
            _ => Self::Float64,
        }
    }
}
