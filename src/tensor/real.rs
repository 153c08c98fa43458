//! The two float types that kernels are compiled for.

use std::ops::{Add, AddAssign, Div, Mul};
use std::sync::Arc;

use bytemuck::Pod;
use wide::{f32x4, f64x2, f64x4};

use super::{Dtype, Values};

pub(super) trait Real:
    Pod
    + Send
    + Sync
    + PartialEq
    + Into<f64>
    + Add<Output = Self>
    + AddAssign
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// A SIMD vector of four.
    type Lanes: Copy
        + Add<Output = Self::Lanes>
        + Mul<Output = Self::Lanes>
        + From<[Self; 4]>
        + Into<[Self; 4]>;
    /// The integer of the same size.
    type Bits: Pod;

    fn rounded(value: f64) -> Self;
    fn widened(four: [Self; 4]) -> [f64x2; 2];
    fn narrowed(pairs: [f64x2; 2]) -> [Self; 4];
    fn into_values(items: Vec<Self>) -> Values;
}

macro_rules! real {
    ($type:ty, $bits:ty, $lanes:ty, $variant:ident, $widened:expr, $narrowed:expr) => {
        impl Real for $type {
            type Lanes = $lanes;
            type Bits = $bits;

            #[inline]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widened(four: [Self; 4]) -> [f64x2; 2] {
                $widened(four)
            }

            #[inline(always)]
            fn narrowed(pairs: [f64x2; 2]) -> [Self; 4] {
                $narrowed(pairs)
            }

            fn into_values(items: Vec<Self>) -> Values {
                Values::$variant(Arc::new(items).into())
            }
        }
    };
}

real!(f32, u32, f32x4, Float32, promoted, demoted);
real!(f64, u64, f64x4, Float64, bytemuck::cast, bytemuck::cast);

/// Left to itself, the compiler converts one number at a time.
#[inline(always)]
fn promoted(four: [f32; 4]) -> [f64x2; 2] {
    #[cfg(target_arch = "wasm32")]
    {
        use std::arch::wasm32::{f64x2_promote_low_f32x4 as promote, u64x2_shuffle, v128};
        // SAFETY: all are 16 bytes of plain numbers.
        let low = unsafe { std::mem::transmute::<[f32; 4], v128>(four) };
        let wide = [promote(low), promote(u64x2_shuffle::<1, 1>(low, low))];
        // SAFETY: as above.
        unsafe { std::mem::transmute::<[v128; 2], [f64x2; 2]>(wide) }
    }
    #[cfg(not(target_arch = "wasm32"))]
    bytemuck::cast(four.map(f64::from))
}

/// The inverse of [`promoted`], rounding to nearest.
#[inline(always)]
fn demoted(pairs: [f64x2; 2]) -> [f32; 4] {
    #[cfg(target_arch = "wasm32")]
    {
        use std::arch::wasm32::{f32x4_demote_f64x2_zero as demote, u64x2_shuffle, v128};
        // SAFETY: all are 16 bytes of plain numbers.
        let [low, high] = unsafe { std::mem::transmute::<[f64x2; 2], [v128; 2]>(pairs) };
        let four = u64x2_shuffle::<0, 2>(demote(low), demote(high));
        // SAFETY: as above.
        unsafe { std::mem::transmute::<v128, [f32; 4]>(four) }
    }
    #[cfg(not(target_arch = "wasm32"))]
    bytemuck::cast::<_, [f64; 4]>(pairs).map(|value| value as f32)
}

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
