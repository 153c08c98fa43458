//! The table reader for JavaScript.

use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::host::from_js;
use super::reader::{AnyReader, RowReader};
use crate::error::{Result, quoted};
use crate::formats::detect::{by_mark, detect};
use crate::formats::table::{self, InputKind, TableOptions, TableReader, TypedCells};
use crate::work::{Work, finish};
use crate::{error, memory};

/// `input` is `file`, `stream` or `items`.
#[wasm_bindgen(js_name = tableReader)]
pub fn table_reader(settings: JsValue, input: &str) -> Result<RowReader> {
    let input = match input {
        "stream" => InputKind::Stream,
        "items" => InputKind::Items,
        _ => InputKind::File,
    };
    let reader = TableReader::new(TableOptions { input, ..from_js(settings)? })?;
    Ok(AnyReader::Table(reader.into()).into())
}

/// A text or a record, as JSON, read on the calling thread.
#[wasm_bindgen(js_name = readItem)]
pub fn read_item(json: Bytes) -> Result<Data> {
    let options = TableOptions { input: InputKind::Items, ..TableOptions::default() };
    finish(table::read_table(&json.into_vec(), options, &Work::default())).map(Data::from)
}

/// The name of the format that a file with these first bytes is in.
#[wasm_bindgen(js_name = detectFormat)]
pub fn detect_format(head: Bytes, extension: &str) -> Result<String> {
    Ok(detect(&head.into_vec(), extension)?.name().into())
}

/// As `detect_format`, by magic bytes alone.
#[wasm_bindgen(js_name = markedFormat)]
pub fn marked_format(head: Bytes) -> Result<Option<String>> {
    Ok(by_mark(&head.into_vec())?.map(|format| format.name().into()))
}

/// Typed columns of some rows, on their way to a reader.
#[wasm_bindgen]
#[derive(Default)]
pub struct TypedBatch(Vec<(String, TypedCells)>);

impl From<TypedBatch> for Vec<(String, TypedCells)> {
    fn from(batch: TypedBatch) -> Self {
        batch.0
    }
}

#[wasm_bindgen]
impl TypedBatch {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// `kind` is `number`, `time` or `boolean`.
    #[wasm_bindgen(js_name = addNumbers)]
    pub fn add_numbers(&mut self, name: String, kind: &str, float64: Bytes) -> Result<()> {
        let cells = match kind {
            "time" => TypedCells::Times,
            "boolean" => TypedCells::Booleans,
            _ => TypedCells::Numbers,
        };
        memory::push(&mut self.0, (name, cells(float64.into_items()?)))
    }

    #[wasm_bindgen(js_name = addTexts)]
    pub fn add_texts(
        &mut self,
        name: String,
        utf8: Bytes,
        uint32_ends: Bytes,
        are_lists: bool,
    ) -> Result<()> {
        let text = String::from_utf8(utf8.into_vec())
            .map_err(|_| error!(Parse, "the column {} is not UTF-8 text", quoted(&name)))?;
        let cells = TypedCells::Texts { text, ends: uint32_ends.into_items()?, are_lists };
        memory::push(&mut self.0, (name, cells))
    }
}
