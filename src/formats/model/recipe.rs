//! The `RCPE` section, which `src/ts/predict` reads too. Each kind of column has its own saved form.

use serde::{Deserialize, Serialize};

use crate::data::IndexBase;
use crate::error::Result;
use crate::features::{
    ColumnPlace, ColumnRecipe, Cross, Encode, Encoding, Input, Recipe, SavedEncoding,
};
use crate::memory;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum SavedRecipe {
    Numeric { width: Option<usize>, base: Option<IndexBase> },
    Columns(SavedColumns),
    Expanded { width: Option<usize>, base: Option<IndexBase>, columns: SavedColumns },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedColumns {
    pub width: u32,
    pub label: Option<ColumnPlace>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exposure: Option<ColumnPlace>,
    pub inputs: Vec<SavedInput>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crosses: Vec<Cross>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arrays: Vec<(String, u32)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedInput {
    pub column: ColumnPlace,
    #[serde(default)]
    pub presence: f32,
    pub encoding: SavedEncoding,
}

impl SavedRecipe {
    pub fn of(recipe: &Recipe) -> Result<Self> {
        Ok(match recipe {
            &Recipe::Numeric { width, base } => Self::Numeric { width, base },
            Recipe::Columns(columns) => Self::Columns(SavedColumns::of(columns)?),
            Recipe::Expanded { rows, columns } => {
                let Recipe::Numeric { width, base } = **rows else {
                    unreachable!("only rows of numbers are expanded")
                };
                Self::Expanded { width, base, columns: SavedColumns::of(columns)? }
            }
        })
    }

    pub fn restore(self) -> Result<Recipe> {
        Ok(match self {
            Self::Numeric { width, base } => Recipe::Numeric { width, base },
            Self::Columns(columns) => Recipe::Columns(columns.restore()?.into()),
            Self::Expanded { width, base, columns } => Recipe::Expanded {
                rows: Recipe::Numeric { width, base }.into(),
                columns: columns.restore()?.into(),
            },
        })
    }
}

impl SavedColumns {
    fn of(recipe: &ColumnRecipe) -> Result<Self> {
        memory::check_room(recipe.bytes_without_terms())?;
        let input = |input: &Input| {
            Ok(SavedInput {
                column: input.place.clone(),
                presence: input.presence,
                encoding: input.encoding.save()?,
            })
        };
        Ok(Self {
            width: recipe.width,
            label: recipe.label.clone(),
            exposure: recipe.exposure.clone(),
            inputs: recipe.inputs.iter().map(input).collect::<Result<_>>()?,
            crosses: recipe.crosses.clone(),
            arrays: recipe.arrays.clone(),
            missing: recipe.missing.clone(),
        })
    }

    fn restore(self) -> Result<ColumnRecipe> {
        let Self { width, label, exposure, inputs, crosses, arrays, missing } = self;
        let input = |input: SavedInput| {
            Ok(Input {
                place: input.column,
                presence: input.presence,
                encoding: Encoding::restore(input.encoding)?,
            })
        };
        let inputs = inputs.into_iter().map(input).collect::<Result<_>>()?;
        Ok(ColumnRecipe { width, label, exposure, inputs, crosses, arrays, missing })
    }
}
