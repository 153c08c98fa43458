//! The table reader for JavaScript.

use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::host::from_js;
use super::reader::{AnyReader, RowReader};
use crate::error::Result;
use crate::formats::detect::{by_mark, detect};
use crate::formats::table::{self, InputKind, TableOptions, TableReader};
use crate::work::{Work, finish};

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

/// A few texts or records, as JSON Lines, read on the calling thread.
#[wasm_bindgen(js_name = readItem)]
pub fn read_item(json: Bytes, label: Option<String>) -> Result<Data> {
    let likely_label = label.map(|name| (name, 0));
    let options = TableOptions { input: InputKind::Items, likely_label, ..TableOptions::default() };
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
