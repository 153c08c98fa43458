//! How rows become features. A recipe is fitted on the training rows and saved in the model, so
//! that whatever the model is later given lands in the same columns.

use std::sync::Arc;

use super::{ColumnRecipe, RecipeDraft};
use crate::data::{Features, IndexBase, Kind, Table};
use crate::error::Result;
use crate::tensor::Matrix;
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, error};

#[derive(Clone, Debug, PartialEq)]
pub enum Recipe {
    /// Rows that are features already.
    Numeric {
        /// Dense rows fix the number of features; sparse ones only show the largest seen so far.
        width: Option<usize>,
        base: Option<IndexBase>,
    },
    /// Raw columns of numbers, dates, categories and text.
    Columns(Arc<ColumnRecipe>),
    /// Numeric rows, aligned by a `Numeric` recipe and then treated as a table, to get splines and
    /// crosses.
    Expanded { rows: Box<Recipe>, columns: Arc<ColumnRecipe> },
}

impl Recipe {
    /// Fits a recipe on training rows, and returns it with their feature matrix.
    pub async fn fit(rows: &Features, work: &Work) -> Result<(Self, Matrix)> {
        match rows {
            Features::Numeric { x, base } => {
                let width = x.is_dense().then_some(x.columns());
                Ok((Self::Numeric { width, base: *base }, x.clone()))
            }
            Features::Table(table) => {
                let (recipe, x) = RecipeDraft::new(table, work).await?.finish(work).await?;
                Ok((Self::Columns(recipe.into()), x))
            }
        }
    }

    /// Encodes any rows. Sparse rows may have more or fewer columns than the model.
    pub async fn apply(&self, rows: &Features, work: &Work) -> Result<Matrix> {
        match (self, rows) {
            (Self::Columns(recipe), Features::Table(table)) => recipe.apply(table, work).await,
            (Self::Expanded { rows: numeric, columns }, _) => {
                let table = Table::of_matrix(&numeric.aligned(rows)?, columns.inputs.len())?;
                columns.apply(&table, work).await
            }
            _ => self.aligned(rows),
        }
    }

    /// Numeric rows, shifted to the index base used in training.
    fn aligned(&self, rows: &Features) -> Result<Matrix> {
        let (width, x) = match (self, rows) {
            (Self::Numeric { width, .. }, Features::Numeric { x, .. }) => (width, x),
            (_, Features::Table(_)) => {
                return Err(error!(
                    TypeMismatch,
                    "the model was trained on rows of numbers, and these are texts or table rows"
                ));
            }
            (_, Features::Numeric { .. }) => {
                return Err(error!(
                    TypeMismatch,
                    "the model was trained on texts or table rows, and these are rows of numbers"
                ));
            }
        };
        if let Some(width) = width.filter(|_| x.is_dense() && x.rows() > 0) {
            ensure!(
                x.columns() == width,
                ShapeMismatch,
                "the model was trained on rows of {width} features, and these have {}",
                x.columns()
            );
        }
        ensure!(
            self.shift_of(rows) >= 0 || self.has_guessed_base(),
            InvalidData,
            "the model counts features from 1, as LIBLINEAR does, and this file uses index 0. If \
             that is the model's first feature, read this file and its like with zeroBased: true"
        );
        match self.shift_of(rows) {
            0 => Ok(x.clone()),
            shift => x.moved(x.columns().saturating_add_signed(shift), |j| {
                j.checked_add_signed(shift).map(|j| j as u32)
            }),
        }
    }

    /// Adapts the index base to `rows` before more training. Returns the number of features
    /// inserted at the front: 1 if data assumed to be one-based turns out to use index 0, else 0.
    pub fn admit(&mut self, rows: &Features) -> usize {
        let lost = usize::from(self.shift_of(rows) < 0 && self.has_guessed_base());
        if let (1, Self::Numeric { base: Some(base), .. }) = (lost, self) {
            *base = IndexBase { zero_based: true, guessed: true };
        }
        lost
    }

    fn has_guessed_base(&self) -> bool {
        matches!(self, Self::Numeric { base: Some(IndexBase { guessed: true, .. }), .. })
    }

    /// The shift that makes a file's indices mean what they did in training. There is none if the
    /// user gave both bases.
    fn shift_of(&self, rows: &Features) -> isize {
        match (self, rows) {
            (
                Self::Numeric { base: Some(ours), .. },
                Features::Numeric { base: Some(theirs), .. },
            ) if ours.guessed || theirs.guessed => {
                isize::from(ours.zero_based) - isize::from(theirs.zero_based)
            }
            _ => 0,
        }
    }

    /// The feature range of each text column. Unlike a number's, their scale is known in advance.
    pub fn text_features(&self) -> Vec<std::ops::Range<usize>> {
        self.features_of(Kind::Text)
    }

    /// The feature range of each column of this kind.
    pub fn features_of(&self, wanted: Kind) -> Vec<std::ops::Range<usize>> {
        let Self::Columns(recipe) = self else { return Vec::new() };
        let mut end = 0;
        let ranges = recipe.inputs().filter_map(|(_, kind, features)| {
            end += features;
            (kind == wanted).then(|| end - features..end)
        });
        ranges.collect()
    }

    /// A feature's display name; `None` for plain numeric rows.
    pub fn feature_name(&self, feature: usize) -> Option<String> {
        self.columns()?.feature_name(feature)
    }

    /// The term, the column or the cross that a feature counts towards in an explanation.
    pub fn reason_name(&self, feature: usize) -> Option<String> {
        self.columns()?.reason_name(feature)
    }

    /// `None` where the rows are the features.
    pub fn columns(&self) -> Option<&ColumnRecipe> {
        match self {
            Self::Numeric { .. } => None,
            Self::Columns(columns) | Self::Expanded { columns, .. } => Some(columns),
        }
    }

    /// [`Self::apply`] for rows that are to be scored, with warnings about how they differ from the
    /// training rows.
    pub async fn apply_checked(
        &self,
        rows: &Features,
        is_strict: bool,
        work: &Work,
    ) -> Result<(Matrix, Vec<Warning>)> {
        match (self, rows) {
            (Self::Columns(recipe), Features::Table(table)) => {
                recipe.apply_checked(table, is_strict, work).await
            }
            _ => Ok((self.apply(rows, work).await?, Vec::new())),
        }
    }

    /// The recipe for raw columns and the table, if that is what both are.
    pub fn with_table<'a>(&'a self, rows: &'a Features) -> Option<(&'a ColumnRecipe, &'a Table)> {
        match (self, rows) {
            (Self::Columns(recipe), Features::Table(table)) => Some((recipe, table)),
            _ => None,
        }
    }

    /// Refuses records that all lack a key which training nearly always had.
    pub fn check_keys(&self, rows: &Features) -> Result<()> {
        self.with_table(rows).map_or(Ok(()), |(recipe, table)| recipe.check_keys(table))
    }

    /// Refuses a recipe, read from bytes, that `fit` could not have made.
    pub fn check(&self) -> Result<()> {
        let is_valid = match self {
            Self::Numeric { .. } => true,
            Self::Columns(recipe) => recipe.is_valid(),
            Self::Expanded { rows, columns } => {
                matches!(**rows, Self::Numeric { .. })
                    && columns.is_valid()
                    && columns.width as usize == columns.inputs.len()
                    && columns.inputs().all(|(_, kind, _)| kind == Kind::Numeric)
            }
        };
        ensure!(is_valid, InvalidModel, "the model's recipe is damaged");
        Ok(())
    }
}
