//! Element types. Each converts to float64 exactly, so most code works in float64.

use half::f16;

use crate::error::{Result, quoted};
use crate::{ensure, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Float16,
    Float32,
    Float64,
    Int32,
    Uint8,
}

impl Dtype {
    pub const ALL: [Self; 5] =
        [Self::Float16, Self::Float32, Self::Float64, Self::Int32, Self::Uint8];

    pub fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.name() == name).ok_or_else(|| {
            error!(
                InvalidOption,
                "dtype must be float16, float32, float64, int32 or uint8, not {}",
                quoted(name)
            )
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Float16 => "float16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Int32 => "int32",
            Self::Uint8 => "uint8",
        }
    }

    /// Bytes per element.
    pub fn size(self) -> usize {
        match self {
            Self::Uint8 => 1,
            Self::Float16 => 2,
            Self::Float32 | Self::Int32 => 4,
            Self::Float64 => 8,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int32 | Self::Uint8)
    }

    /// The value as this type holds it. Floats round; an integer type fails rather than round or wrap.
    #[inline]
    pub fn fit(self, value: f64) -> Result<f64> {
        match self {
            Self::Float64 => Ok(value),
            Self::Float32 => Ok(value as f32 as f64),
            _ => self.fit_rare(value),
        }
    }

    fn fit_rare(self, value: f64) -> Result<f64> {
        let held = match self {
            Self::Int32 => value as i32 as f64,
            Self::Uint8 => value as u8 as f64,
            _ => return Ok(from_half(to_half(value))),
        };
        ensure!(
            held == value,
            TypeMismatch,
            "{} cannot hold {value:?}: cast the tensor to a float type first",
            self.name()
        );
        Ok(held)
    }
}

pub(super) fn to_half(value: f64) -> f16 {
    // `half` ignores the low 32 bits, which decide a near tie, so fold them into a sticky bit.
    let bits = value.to_bits();
    f16::from_f64_const(f64::from_bits(bits | u64::from(bits as u32 != 0) << 32))
}

pub(super) fn from_half(value: f16) -> f64 {
    value.to_f64_const()
}
