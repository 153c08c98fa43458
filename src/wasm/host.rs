//! What the TypeScript runtime provides, and the conversion of errors and plain values.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::error;
use crate::error::{Error, Result};

// `host` is the argument of `createBindings`; see scripts/lib/build-wasm.js.
#[wasm_bindgen(js_namespace = host)]
extern "C" {
    #[wasm_bindgen(js_name = createError)]
    fn create_error(code: &str, message: &str, line: Option<f64>) -> JsValue;

    #[wasm_bindgen(js_name = jobFinished)]
    pub fn job_finished(id: u32);

    fn panicked(message: &str);
}

#[wasm_bindgen]
extern "C" {
    /// Milliseconds on this thread's clock.
    #[wasm_bindgen(js_namespace = performance)]
    pub fn now() -> f64;
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        create_error(error.code.name(), &error.to_string(), error.line.map(|line| line as f64))
    }
}

/// Called once per wasm memory. On a panic the console gets the stack, and the host gets the
/// message for the `ENGINE_FAILED` error that follows the trap.
#[wasm_bindgen(js_name = setUp)]
pub fn set_up() {
    std::panic::set_hook(Box::new(|panic| {
        panicked(&panic.to_string());
        console_error_panic_hook::hook(panic);
    }));
}

/// A report as plain JavaScript values.
pub fn to_js(report: &impl Serialize) -> Result<JsValue> {
    report
        .serialize(&serde_wasm_bindgen::Serializer::new().serialize_maps_as_objects(true))
        .map_err(no_form)
}

/// As [`to_js`], with `null` for a missing value.
pub fn to_js_with_nulls(report: &impl Serialize) -> Result<JsValue> {
    report.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(no_form)
}

fn no_form(cause: serde_wasm_bindgen::Error) -> Error {
    error!(Unsupported, "a result has no JavaScript form: {cause}")
}

/// Options whose types TypeScript has checked.
pub fn from_js<T: DeserializeOwned>(options: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(options).map_err(|cause| error!(InvalidOption, "{cause}"))
}
