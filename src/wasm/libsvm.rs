//! The libsvm reader and writer for JavaScript.

use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::job::Job;
use super::labels::label_from_js;
use super::reader::{AnyReader, RowReader};
use super::recipe::Recipe;
use crate::data::Dataset;
use crate::error::Result;
use crate::formats::libsvm::{self, LibsvmOptions, LibsvmReader};
use crate::{ensure, features};

#[wasm_bindgen(js_name = libsvmReader)]
pub fn libsvm_reader(
    zero_based: Option<bool>,
    features: Option<usize>,
    expected_bytes: Option<f64>,
) -> Result<RowReader> {
    let options = LibsvmOptions { zero_based, features };
    let reader = LibsvmReader::new(options, expected_bytes.map(|bytes| bytes as u64))?;
    Ok(AnyReader::Libsvm(reader.into()).into())
}

/// A job that returns the file's bytes.
#[wasm_bindgen(js_name = writeLibsvm)]
pub fn write_libsvm(
    data: Data,
    recipe: Option<Recipe>,
    classes: Option<Vec<JsValue>>,
    zero_based: bool,
) -> Result<Job> {
    let data = Dataset::from(data);
    let recipe = recipe.map(features::Recipe::from);
    let classes: Option<Vec<_>> =
        classes.map(|all| all.iter().map(label_from_js).collect()).transpose()?;
    ensure!(
        data.weights().is_none(),
        Unsupported,
        "libsvm text has no place for the rows' weights"
    );
    Ok(Job::new(move |work| async move {
        let numbered =
            classes.map(|classes| libsvm::numbered(data.labels()?, &classes)).transpose()?;
        let labels = numbered.as_ref().map_or(data.labels(), Ok)?;
        let x = match recipe {
            Some(recipe) => recipe.apply(data.features(), &work).await?,
            None => features::Recipe::fit(data.features(), &work).await?.1,
        };
        libsvm::write_libsvm(&x, labels, zero_based, &work).await.map(Bytes::from)
    }))
}
