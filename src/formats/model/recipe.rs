//! The `RCPE` section. A field that is not known could change the features, so it is refused; a new
//! one needs a default that keeps the earlier rule. `src/ts/predict` reads it too.

use serde::{Deserialize, Serialize};

use super::sections::damaged;
use crate::data::{IndexBase, Ngrams, Terms};
use crate::error::Result;
use crate::features::{
    Aliases, Basis, Category, ColumnRecipe, Cross, Date, Encoding, Factor, Flag, Input, Number,
    Place, Recipe, Spline, Text, Vocabulary,
};
use crate::memory;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum SavedRecipe {
    Numeric { width: Option<usize>, base: Option<SavedBase> },
    Columns(SavedColumns),
    Expanded { width: Option<usize>, base: Option<SavedBase>, columns: SavedColumns },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedColumns {
    pub width: u32,
    pub label: Option<SavedPlace>,
    pub inputs: Vec<SavedInput>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crosses: Vec<[SavedFactor; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arrays: Vec<(String, u32)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFactor {
    input: usize,
    basis: SavedBasis,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum SavedBasis {
    Hats(Vec<f32>),
    Levels(Vec<u32>),
    Hour,
    Weekday,
    Month,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedBase {
    pub zero_based: bool,
    pub guessed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedPlace {
    pub name: String,
    pub position: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedInput {
    pub column: SavedPlace,
    pub encoding: SavedEncoding,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum SavedEncoding {
    Number(SavedNumber),
    Date {
        origin: f64,
        day_first: Option<bool>,
        fillers: Vec<String>,
        flags_missing: bool,
        season: bool,
        weekday: bool,
        hour: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        spline: Vec<f32>,
    },
    Category {
        vocabulary: SavedVocabulary,
        #[serde(skip_serializing_if = "is_default")]
        rare: Option<f32>,
        #[serde(default, skip_serializing_if = "is_default")]
        loose: bool,
    },
    Text {
        words: u32,
        characters: Option<(u32, u32)>,
        vocabulary: SavedVocabulary,
        rows: u32,
        rows_with: Vec<u32>,
        #[serde(default, skip_serializing_if = "is_default")]
        unseen_in_length: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        min_length: f32,
        #[serde(default, skip_serializing_if = "is_default")]
        character_weight: Option<f32>,
    },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedNumber {
    pub fill: f32,
    pub flags_missing: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags_present: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fillers: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knots: Vec<f32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spline: Vec<f32>,
}

/// Terms are one text, with a line feed after each. No saved term holds one.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedVocabulary {
    pub terms: String,
    pub hash_bits: u32,
    pub examples: String,
}

impl SavedRecipe {
    pub fn of(recipe: &Recipe) -> Result<Self> {
        let numeric = |recipe: &Recipe| match *recipe {
            Recipe::Numeric { width, base } => (
                width,
                base.map(|IndexBase { zero_based, guessed }| SavedBase { zero_based, guessed }),
            ),
            _ => (None, None),
        };
        Ok(match recipe {
            Recipe::Numeric { .. } => {
                let (width, base) = numeric(recipe);
                Self::Numeric { width, base }
            }
            Recipe::Columns(columns) => Self::Columns(SavedColumns::of(columns)?),
            Recipe::Expanded { rows, columns } => {
                let (width, base) = numeric(rows);
                Self::Expanded { width, base, columns: SavedColumns::of(columns)? }
            }
        })
    }

    pub fn restore(self) -> Result<Recipe> {
        let numeric = |width, base: Option<SavedBase>| Recipe::Numeric {
            width,
            base: base.map(|SavedBase { zero_based, guessed }| IndexBase { zero_based, guessed }),
        };
        Ok(match self {
            Self::Numeric { width, base } => numeric(width, base),
            Self::Columns(columns) => Recipe::Columns(columns.restore()?.into()),
            Self::Expanded { width, base, columns } => Recipe::Expanded {
                rows: numeric(width, base).into(),
                columns: columns.restore()?.into(),
            },
        })
    }
}

impl SavedColumns {
    fn of(recipe: &ColumnRecipe) -> Result<Self> {
        memory::check_room(recipe.bytes_without_terms())?;
        let place =
            |place: &Place| SavedPlace { name: place.name.clone(), position: place.position };
        let input = |input: &Input| {
            Ok(SavedInput {
                column: place(&input.place),
                encoding: SavedEncoding::of(&input.encoding)?,
            })
        };
        let factor = |Factor { input, basis }| {
            let basis = match basis {
                Basis::Hats(knots) => SavedBasis::Hats(knots),
                Basis::Levels(levels) => SavedBasis::Levels(levels),
                Basis::Hour => SavedBasis::Hour,
                Basis::Weekday => SavedBasis::Weekday,
                Basis::Month => SavedBasis::Month,
            };
            SavedFactor { input, basis }
        };
        Ok(Self {
            width: recipe.width,
            label: recipe.label.as_ref().map(place),
            inputs: recipe.inputs.iter().map(input).collect::<Result<_>>()?,
            crosses: recipe.crosses.iter().map(|cross| cross.0.clone().map(factor)).collect(),
            arrays: recipe.arrays.clone(),
        })
    }

    fn restore(self) -> Result<ColumnRecipe> {
        let place = |SavedPlace { name, position }| Place { name, position };
        let input = |input: SavedInput| {
            Ok(Input { place: place(input.column), encoding: input.encoding.restore()? })
        };
        let factor = |SavedFactor { input, basis }| {
            let basis = match basis {
                SavedBasis::Hats(knots) => Basis::Hats(knots),
                SavedBasis::Levels(levels) => Basis::Levels(levels),
                SavedBasis::Hour => Basis::Hour,
                SavedBasis::Weekday => Basis::Weekday,
                SavedBasis::Month => Basis::Month,
            };
            Factor { input, basis }
        };
        Ok(ColumnRecipe {
            width: self.width,
            label: self.label.map(place),
            inputs: self.inputs.into_iter().map(input).collect::<Result<_>>()?,
            crosses: self.crosses.into_iter().map(|pair| Cross(pair.map(factor))).collect(),
            arrays: self.arrays,
        })
    }
}

impl SavedEncoding {
    fn of(encoding: &Encoding) -> Result<Self> {
        Ok(match encoding {
            Encoding::Number(number) => Self::Number(SavedNumber {
                fill: number.fill,
                flags_missing: number.flag == Flag::Missing,
                flags_present: number.flag == Flag::Present,
                offset: number.offset,
                fillers: number.fillers.clone(),
                knots: number.knots.clone(),
                spline: number.spline.knots.clone(),
            }),
            Encoding::Date(date) => {
                let Date {
                    trend,
                    origin,
                    day_first,
                    fillers,
                    flags_missing,
                    season,
                    weekday,
                    hour,
                } = date.clone();
                Self::Date {
                    spline: trend.knots,
                    origin,
                    day_first,
                    fillers,
                    flags_missing,
                    season,
                    weekday,
                    hour,
                }
            }
            Encoding::Category(category) => Self::Category {
                vocabulary: SavedVocabulary::of(&category.vocabulary)?,
                rare: category.rare,
                loose: category.aliases.is_some(),
            },
            Encoding::Text(text) => Self::Text {
                words: text.ngrams.words,
                characters: text.ngrams.characters,
                vocabulary: SavedVocabulary::of(&text.vocabulary)?,
                rows: text.rows,
                rows_with: memory::copied(&text.rows_with)?,
                unseen_in_length: text.unseen_in_length,
                min_length: text.min_length,
                character_weight: text.character_weight,
            },
        })
    }

    fn restore(self) -> Result<Encoding> {
        Ok(match self {
            Self::Number(SavedNumber {
                fill,
                flags_missing,
                flags_present,
                offset,
                fillers,
                knots,
                spline,
            }) => {
                let flag = match (flags_missing, flags_present) {
                    (true, true) => return Err(damaged()),
                    (true, _) => Flag::Missing,
                    (_, true) => Flag::Present,
                    _ => Flag::None,
                };
                Encoding::Number(Number {
                    offset,
                    fill,
                    flag,
                    fillers,
                    knots,
                    spline: Spline { knots: spline },
                })
            }
            Self::Date {
                origin,
                day_first,
                fillers,
                flags_missing,
                season,
                weekday,
                hour,
                spline,
            } => Encoding::Date(Date {
                trend: Spline { knots: spline },
                origin,
                day_first,
                fillers,
                flags_missing,
                season,
                weekday,
                hour,
            }),
            Self::Category { vocabulary, rare, loose } => {
                let vocabulary = vocabulary.restore()?;
                let aliases = loose.then(|| Aliases::of(&vocabulary.terms)).transpose()?;
                Encoding::Category(Category { vocabulary, rare, aliases })
            }
            Self::Text {
                words,
                characters,
                vocabulary,
                rows,
                rows_with,
                unseen_in_length,
                min_length,
                character_weight,
            } => {
                let (ngrams, vocabulary) = (Ngrams { words, characters }, vocabulary.restore()?);
                Encoding::Text(Text {
                    ngrams,
                    vocabulary,
                    rows,
                    rows_with,
                    unseen_in_length,
                    min_length,
                    character_weight,
                })
            }
        })
    }
}

impl SavedVocabulary {
    fn of(vocabulary: &Vocabulary) -> Result<Self> {
        let lines = |terms: &Terms| {
            let mut lines = String::new();
            let mut pieces = terms.iter().flat_map(|term| [term, "\n"]);
            pieces.try_for_each(|piece| memory::extend_text(&mut lines, piece)).map(|()| lines)
        };
        let (terms, examples) = (lines(&vocabulary.terms)?, lines(&vocabulary.examples)?);
        Ok(Self { terms, hash_bits: vocabulary.hash_bits, examples })
    }

    fn restore(self) -> Result<Vocabulary> {
        let split = |lines: &str| {
            let mut terms = Terms::default();
            for (id, term) in lines.split_terminator('\n').enumerate() {
                if terms.add(term)? != id {
                    return Err(damaged());
                }
            }
            Ok(terms)
        };
        let (terms, examples) = (split(&self.terms)?, split(&self.examples)?);
        Ok(Vocabulary { terms, hash_bits: self.hash_bits, examples })
    }
}
