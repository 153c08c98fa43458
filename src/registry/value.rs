//! What a key can hold.

use super::Registry;
use crate::data::Label;
use crate::error::Result;
use crate::tensor::{Dense, Tensor};

pub enum Value {
    /// Unlike a class's label, a number here need not be finite.
    Scalar(Label),
    Tensor(Tensor),
    Registry(Registry),
    /// A number that lives in a tensor, given as a view of that one element. It is read as a scalar.
    Element(Dense),
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Scalar(Label::Number(number))
    }
}

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Scalar(Label::Number(_)) | Self::Element(_) => "number",
            Self::Scalar(Label::Text(_)) => "string",
            Self::Scalar(Label::Boolean(_)) => "boolean",
            Self::Tensor(_) => "tensor",
            Self::Registry(_) => "registry",
        }
    }

    /// The same registry, a view of a dense tensor, and a copy of anything else.
    pub fn share(&self) -> Result<Self> {
        Ok(match self {
            Self::Scalar(scalar) => Self::Scalar(scalar.clone()),
            Self::Tensor(Tensor::Dense(dense)) => Self::Tensor(Tensor::Dense(dense.clone())),
            Self::Tensor(sparse) => Self::Tensor(sparse.snapshot()?),
            Self::Registry(registry) => Self::Registry(registry.clone()),
            Self::Element(view) => view.values().get(view.span().start).into(),
        })
    }

    /// A copy that later changes to this value do not affect.
    pub fn deep_copy(&self) -> Result<Self> {
        match self {
            Self::Tensor(tensor) => tensor.snapshot().map(Self::Tensor),
            Self::Registry(registry) => registry.deep_copy().map(Self::Registry),
            _ => self.share(),
        }
    }

    /// NaN equals NaN, as it does in tensors.
    pub fn equals(&self, other: &Self) -> Result<bool> {
        Ok(match (self.share()?, other.share()?) {
            (Self::Scalar(Label::Number(a)), Self::Scalar(Label::Number(b))) => {
                a == b || (a.is_nan() && b.is_nan())
            }
            (Self::Scalar(a), Self::Scalar(b)) => a == b,
            (Self::Tensor(a), Self::Tensor(b)) => a.equals(&b)?,
            (Self::Registry(a), Self::Registry(b)) => a.equals(&b)?,
            _ => false,
        })
    }
}
