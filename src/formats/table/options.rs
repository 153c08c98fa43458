//! The user's options for reading a table.

use encoding_rs::Encoding;
use serde::Deserialize;

use super::delimited::NO_DELIMITER;
use crate::data::{ColumnKey, Decimal, Kind, Ngrams, TextOptions, loose_name};
use crate::error::{Result, quoted};
use crate::{ensure, error};

/// How the input arrives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum InputKind {
    #[default]
    File,
    /// A file whose rows are taken a chunk at a time.
    Stream,
    /// The items of an array, as JSON Lines: objects, arrays of values or lone texts.
    Items,
}

/// The fields have the options' names. Whatever is `None` is found from the file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TableOptions {
    #[serde(skip)]
    pub input: InputKind,
    /// Whether the text is a workbook's sheet, whose numbers have a point unless they were typed as text.
    #[serde(skip)]
    pub is_sheet: bool,
    /// From the options that list columns of one kind.
    pub kinds: Vec<(ColumnKey, Kind)>,
    pub curved: Vec<ColumnKey>,
    pub cross: Vec<(ColumnKey, ColumnKey)>,
    pub label_separator: Option<String>,
    pub missing: Vec<String>,
    /// A column name that identifies the header if present, but is not required.
    pub likely_name: Option<String>,
    /// The label's name, and its position where there are no names, unless `kinds` gives a label.
    pub likely_label: Option<(String, usize)>,
    pub header: Option<bool>,
    pub delimiter: Option<String>,
    pub quotes: Option<bool>,
    pub decimal: Option<String>,
    pub day_first: Option<bool>,
    pub encoding: Option<String>,
    pub skip_lines: u32,
    pub word_ngrams: Option<u32>,
    pub char_ngrams: Option<(u32, u32)>,
    pub hash_bits: Option<u32>,
    pub idf: Option<bool>,
    pub min_rows: Option<u32>,
}

impl TableOptions {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            self.label_separator.as_deref() != Some(""),
            InvalidOption,
            "labelSeparator must not be empty"
        );
        let refuse =
            |name: &str, given: &Option<String>, is_valid: bool, expected: &str| match given {
                Some(given) if !is_valid => {
                    Err(error!(InvalidOption, "{name} must be {expected}, not {}", quoted(given)))
                }
                _ => Ok(()),
            };
        let plain = "one ASCII character, and no quote or line end";
        refuse("delimiter", &self.delimiter, self.delimiter().is_some(), plain)?;
        refuse("decimal", &self.decimal, self.decimal().is_some(), "\".\" or \",\"")?;
        let labels = "a label such as utf-8, utf-16le, windows-1252 or shift_jis";
        refuse("encoding", &self.encoding, self.encoding().is_some(), labels)?;
        self.text().check()
    }

    /// These options for a workbook's sheet, which the decoders write in one dialect.
    pub(super) fn for_sheet(&self) -> Self {
        Self {
            delimiter: Some(",".into()),
            quotes: Some(true),
            decimal: None,
            is_sheet: true,
            encoding: Some("utf-8".into()),
            ..self.clone()
        }
    }

    pub(super) fn delimiter(&self) -> Option<u8> {
        match self.delimiter.as_ref()?.as_bytes() {
            [] => Some(NO_DELIMITER),
            &[byte] if !b"\"\r\n".contains(&byte) => Some(byte),
            _ => None,
        }
    }

    pub(super) fn decimal(&self) -> Option<Decimal> {
        match self.decimal.as_deref()? {
            "." => Some(Decimal::Point),
            "," => Some(Decimal::Comma),
            _ => None,
        }
    }

    pub(super) fn encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label_no_replacement(self.encoding.as_ref()?.as_bytes())
    }

    pub(super) fn text(&self) -> TextOptions {
        TextOptions {
            ngrams: Ngrams { words: self.word_ngrams.unwrap_or(1), characters: self.char_ngrams },
            hash_bits: self.hash_bits,
            without_idf: self.idf == Some(false),
            min_rows: self.min_rows,
        }
    }

    /// The loose name of the label's key in a JSON record; for array records, its position.
    pub(super) fn label_key(&self) -> String {
        match self.kinds.iter().find(|(_, kind)| *kind == Kind::Label) {
            Some((ColumnKey::Name(name), _)) => loose_name(name),
            Some((ColumnKey::Position(at), _)) => at.to_string(),
            None => loose_name(self.likely_label.as_ref().map_or("label", |(name, _)| name)),
        }
    }

    /// The column names that `kinds` mentions.
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.kinds.iter().filter_map(|(key, _)| match key {
            ColumnKey::Name(name) => Some(name),
            ColumnKey::Position(_) => None,
        })
    }
}
