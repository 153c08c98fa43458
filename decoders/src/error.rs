//! Errors, which reach JavaScript as a code and a message on two lines.

use std::fmt::Display;

use wasm_bindgen::JsValue;

pub type Result<T> = std::result::Result<T, Fault>;

pub struct Fault {
    code: &'static str,
    message: String,
}

impl Fault {
    pub fn new(code: &'static str, message: String) -> Self {
        Self { code, message }
    }

    pub fn no_room(bytes: f64) -> Self {
        let megabytes = (bytes / f64::from(1 << 20)).ceil();
        let message = format!(
            "there is no room for {megabytes} MiB of the file at once: save it as Parquet with \
             smaller row groups"
        );
        Self::new("OUT_OF_MEMORY", message)
    }
}

/// Whatever a library refuses is damage.
impl<T: Display> From<T> for Fault {
    fn from(cause: T) -> Self {
        Self::new("PARSE_ERROR", cause.to_string())
    }
}

impl From<Fault> for JsValue {
    fn from(Fault { code, message }: Fault) -> Self {
        format!("{code}\n{message}").into()
    }
}

pub fn quoted(name: &str) -> String {
    format!("{:?}", name.chars().take(100).collect::<String>())
}
