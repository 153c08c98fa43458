//! The recipe for raw columns: each column's features side by side, and then their crosses.

mod category;
mod checks;
mod cross;
mod date;
mod encoder;
mod encoding;
mod growth;
mod list;
mod matching;
mod monotone;
mod names;
mod number;
mod spline;
mod term_counts;
mod text;
mod vocabulary;
mod weighted;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::{Column, Kind, MAX_FEATURES, Table};
use crate::error::Result;
use crate::tensor::Matrix;
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, memory};
pub use category::{Category, LooseKeys, NO_FEATURE, SavedCategory};
pub use checks::OUTLYING_VALUES;
pub use cross::{Basis, Cross, Factor, functions_at};
pub use date::{Date, YEAR};
use encoder::{Encoder, columns_per_wave, try_each, weigh};
use encoding::Source;
pub use encoding::{Encode, Encoding, Parsed, SavedEncoding};
pub use growth::Insertion;
pub use list::List;
pub use monotone::{Monotone, column_named};
pub use number::{Flag, Number, SavedNumber, filler_mark, marked_filler};
pub use spline::{Spline, position_among};
pub use text::{SavedText, Text};
pub use vocabulary::{SavedVocabulary, Vocabulary};

/// Where a column was in the training table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ColumnPlace {
    /// Empty if the column had no name.
    pub name: String,
    pub position: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub place: ColumnPlace,
    /// The share of the training rows that had a value; 0 in models before format 3.
    pub presence: f32,
    pub encoding: Encoding,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnRecipe {
    /// The training table's number of columns, used or not.
    pub width: u32,
    pub label: Option<ColumnPlace>,
    /// The column that multiplies the prediction.
    pub exposure: Option<ColumnPlace>,
    pub inputs: Vec<Input>,
    pub crosses: Vec<Cross>,
    /// The name and length of each array of numbers that had one length in all training rows.
    pub arrays: Vec<(String, u32)>,
    /// The user's own spellings of a missing value.
    pub missing: Vec<String>,
}

/// A recipe being fitted. Numbers, dates and categories are done; splines and crosses can still be
/// added, and text is fitted last.
pub struct RecipeDraft<'a> {
    pub recipe: ColumnRecipe,
    encoder: Encoder<'a>,
}

impl<'a> RecipeDraft<'a> {
    pub async fn new(table: &'a Table, work: &Work) -> Result<Self> {
        let is_used = |column: &Column| column.kind != Kind::Ignored || !column.name.is_empty();
        let used = table.columns.iter().rposition(is_used).map_or(0, |last| last + 1);
        let place = |at: usize| ColumnPlace {
            name: table.columns[at].whole_name().into(),
            position: at as u32,
        };
        let features = (0..table.columns.len()).filter(|&at| table.columns[at].kind.is_feature());
        let mut fitted: Vec<_> = features.map(|at| (at, None)).collect();
        ensure!(
            !fitted.is_empty() || table.rows() == 0,
            InvalidData,
            "there is no column to learn from: each is the label, an identifier, ignored or empty"
        );
        try_each(&mut fitted, columns_per_wave(table), work, |(at, encoding)| {
            Encoding::fit(Source { table, at: *at }).map(|fitted| *encoding = Some(fitted))
        })
        .await?;
        let columns = fitted.iter().map(|&(at, _)| Some(at)).collect();
        let presence = |at: usize| {
            (100.0 * table.columns[at].codes.filled as f32 / table.rows().max(1) as f32).floor()
                / 100.0
        };
        let input = |(at, encoding)| {
            Some(Input { place: place(at), presence: presence(at), encoding: encoding? })
        };
        let mut recipe = ColumnRecipe {
            width: used.max(table.filled_width()) as u32,
            label: table.label_column().map(place),
            exposure: table.exposure_column().map(place),
            inputs: fitted.into_iter().filter_map(input).collect(),
            crosses: Vec::new(),
            arrays: matching::arrays_in(table)?,
            missing: table.missing.clone(),
        };
        let encoder = Encoder::new(&recipe, table, columns, work).await?;
        for pair in table.crosses.iter().filter(|_| table.rows() > 0) {
            recipe.cross(&encoder, pair)?;
        }
        Ok(Self { recipe, encoder })
    }

    pub fn table(&self) -> &'a Table {
        self.encoder.table
    }

    pub fn column(&self, input: usize) -> &'a Column {
        &self.table().columns[self.recipe.inputs[input].place.position as usize]
    }

    /// An input's parsed value in each of `rows`.
    pub fn values(&self, input: usize, rows: &[u32]) -> Result<Parsed> {
        let codes = &self.column(input).codes;
        let codes = rows.iter().map(|&row| codes.get(row as usize));
        Ok(match &self.encoder.parsed[input] {
            Parsed::Numbers(all) => {
                Parsed::Numbers(memory::collected(codes.map(|code| all[code]))?)
            }
            Parsed::Times(all) => Parsed::Times(memory::collected(codes.map(|code| all[code]))?),
            Parsed::Features(all) => {
                Parsed::Features(memory::collected(codes.map(|code| all[code]))?)
            }
            Parsed::Text | Parsed::Rows(_) => Parsed::Text,
        })
    }

    /// Warnings about the values that are read as missing.
    pub fn warnings(&self) -> Result<Vec<Warning>> {
        self.recipe.outlier_warnings(&self.encoder)
    }

    /// Fits the text columns, and returns the recipe with the feature matrix.
    pub async fn finish(self, work: &Work) -> Result<(ColumnRecipe, Matrix)> {
        let Self { mut recipe, encoder } = self;
        let table = encoder.table;
        let mut batches = encoder.batches(&recipe, work).await?;
        let columns =
            encoder.columns.iter().flatten().filter(|&&at| table.columns[at].kind == Kind::Text);
        for ((number, text), &at) in
            recipe.texts_mut().into_iter().enumerate().zip(&columns.copied().collect::<Vec<_>>())
        {
            let tokenised = memory::collected(batches.iter().map(|batch| &batch.texts[number]))?;
            text.fit_terms(&tokenised, Source { table, at }, work).await?;
        }
        ensure!(
            recipe.features() <= MAX_FEATURES,
            LimitExceeded,
            "the columns make over {MAX_FEATURES} features, the limit: pass a lower hashBits"
        );
        weigh(&recipe, &mut batches, work).await?;
        for (at, text) in recipe.texts_mut().into_iter().enumerate() {
            text.fit_length(&memory::collected(batches.iter().map(|batch| &batch.texts[at]))?)?;
        }
        let x = encoder.matrix(&recipe, batches, work).await?;
        Ok((recipe, x))
    }
}

impl ColumnRecipe {
    pub async fn apply(&self, table: &Table, work: &Work) -> Result<Matrix> {
        Ok(self.apply_with(table, |_| Ok(()), work).await?.0)
    }

    /// The features, and what `check` makes of the parsed columns.
    async fn apply_with<T>(
        &self,
        table: &Table,
        check: impl FnOnce(&Encoder) -> Result<T>,
        work: &Work,
    ) -> Result<(Matrix, T)> {
        let table = &*table.without(&self.missing)?;
        let columns = self.columns_in(table)?;
        self.check_arrays(table)?;
        let encoder = Encoder::new(self, table, columns, work).await?;
        let found = check(&encoder)?;
        let mut batches = encoder.batches(self, work).await?;
        weigh(self, &mut batches, work).await?;
        Ok((encoder.matrix(self, batches, work).await?, found))
    }

    fn texts_mut(&mut self) -> Vec<&mut Text> {
        let texts = self.inputs.iter_mut().filter_map(|input| match &mut input.encoding {
            Encoding::Text(text) => Some(text),
            _ => None,
        });
        texts.collect()
    }

    fn texts(&self) -> impl Iterator<Item = &Text> + Send {
        self.inputs.iter().filter_map(Input::text)
    }

    /// Whether a recipe that was read from bytes is safe to use.
    pub fn is_valid(&self) -> bool {
        let label = self.label.iter();
        let mut places =
            self.inputs.iter().map(|input| &input.place).chain(label.clone()).chain(&self.exposure);
        let is_label = |input: &Input| label.clone().any(|l| l.position == input.place.position);
        let suits = |Factor { input, basis }: &Factor| {
            self.inputs.get(*input).is_some_and(|input| basis.suits(&input.encoding))
        };
        places.all(|place| place.position < self.width)
            && self.inputs.iter().all(|input| input.encoding.is_valid() && !is_label(input))
            && self.crosses.iter().flat_map(|cross| &cross.0).all(suits)
            && self.arrays.iter().all(|&(_, length)| length > 0 && length <= self.width)
            && self.features() <= MAX_FEATURES
    }

    pub fn features(&self) -> usize {
        let inputs = self.inputs.iter().map(|input| input.encoding.features());
        inputs.chain(self.crosses.iter().map(Cross::features)).fold(0, usize::saturating_add)
    }

    /// The feature range of each input, and then of each cross.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let inputs = self.inputs.iter().map(|input| input.encoding.features());
        let mut end = 0;
        let block = |features: usize| {
            end += features;
            end - features..end
        };
        inputs.chain(self.crosses.iter().map(Cross::features)).map(block).collect()
    }

    /// An upper bound on the memory of a clone, without its vocabularies.
    pub fn bytes_without_terms(&self) -> usize {
        let input = |input: &Input| 4 * size_of::<Input>() + input.place.name.len();
        let cross = |Cross([a, b]): &Cross| 256 + 4 * (a.basis.size() + b.basis.size());
        let all = self.inputs.iter().map(input).chain(self.crosses.iter().map(cross));
        all.fold(0, usize::saturating_add)
    }

    pub fn is_named(&self) -> bool {
        self.inputs.iter().any(|input| !input.place.name.is_empty())
    }

    pub fn label(&self) -> Option<&ColumnPlace> {
        self.label.as_ref()
    }

    /// Each column that is used, with its kind and its number of features.
    pub fn inputs(&self) -> impl Iterator<Item = (&ColumnPlace, Kind, usize)> {
        self.inputs.iter().map(|i| (&i.place, i.encoding.kind(), i.encoding.features()))
    }
}

impl Input {
    pub fn text(&self) -> Option<&Text> {
        match &self.encoding {
            Encoding::Text(text) => Some(text),
            _ => None,
        }
    }
}
