//! What the TypeScript runtime provides, and the conversion of errors and plain values.

use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::error::Error;

// `host` is the argument of `createBindings`; see scripts/lib/build-wasm.js.
#[wasm_bindgen(js_namespace = host)]
extern "C" {
    #[wasm_bindgen(js_name = createError)]
    fn create_error(code: &str, message: &str, line: Option<f64>) -> JsValue;

    #[wasm_bindgen(js_name = jobFinished)]
    pub fn job_finished(id: u32);

    fn panicked(message: &str);
}

impl From<Error> for JsValue {
    #[inline(never)]
    fn from(error: Error) -> Self {
        create_error(error.code.name(), &error.to_string(), error.line.map(|line| line as f64))
    }
}

/// Called once per memory, since the hook is shared by its threads. Only a quick build has
/// panic messages: the optimised one traps at once.
#[wasm_bindgen(js_name = installPanicHook)]
pub fn install_panic_hook() {
    if cfg!(panic = "abort") {
        std::panic::set_hook(Box::new(|panic| panicked(&panic.to_string())));
    }
}

/// A plain object of those fields that are not `undefined`.
pub fn object(fields: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_undefined()) {
        Reflect::set(&object, &JsValue::from_str(name), value).ok();
    }
    object.into()
}
