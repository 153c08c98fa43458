//! The crate's one error type, which reaches JavaScript as `SymSgdError`.

use std::fmt;

/// What kind of thing went wrong. Programs match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidOption,
    InvalidData,
    Parse,
    ShapeMismatch,
    TypeMismatch,
    OutOfRange,
    LimitExceeded,
    OutOfMemory,
    Unsupported,
    Diverged,
    InvalidModel,
    Busy,
    Aborted,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidOption => "INVALID_OPTION",
            Self::InvalidData => "INVALID_DATA",
            Self::Parse => "PARSE_ERROR",
            Self::ShapeMismatch => "SHAPE_MISMATCH",
            Self::TypeMismatch => "TYPE_MISMATCH",
            Self::OutOfRange => "OUT_OF_RANGE",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::OutOfMemory => "OUT_OF_MEMORY",
            Self::Unsupported => "UNSUPPORTED",
            Self::Diverged => "DIVERGED",
            Self::InvalidModel => "INVALID_MODEL",
            Self::Busy => "BUSY",
            Self::Aborted => "ABORTED",
        }
    }
}

/// Boxed, so that a `Result` is no larger than its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

impl std::ops::Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub code: Code,
    /// Names the cause and, where there is one, the mend.
    pub message: String,
    /// The line of a file, counted from 1.
    pub line: Option<u64>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(code: Code, message: fmt::Arguments) -> Self {
        Self(Box::new(Details { code, message: message.to_string(), line: None }))
    }

    /// Says where it happened: `row 3: …`.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    pub fn at_line(mut self, line: u64) -> Self {
        self.line = Some(line);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`]: `error!(OutOfRange, "axis {axis} does not exist")`.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::Code::$code, format_args!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $code:ident, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error!($code, $($message)+));
        }
    }};
}

/// Users' text for a message: quoted, cut short, and with no control character to reach a terminal.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const MAX_CHARACTERS: usize = 40;
    let bytes = text.as_ref();
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * (MAX_CHARACTERS + 1))]);
    let mut characters = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let shown: String = characters.by_ref().take(MAX_CHARACTERS).collect();
    format!("\"{shown}{}\"", if characters.next().is_some() { "…" } else { "" })
}

/// A library's message, which may quote users' text: cut short, and with no control character.
pub fn inert(message: &str) -> String {
    message.chars().take(300).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_is_short_and_inert() {
        assert_eq!(quoted("a\x1b[2Jb"), "\"a\u{fffd}[2Jb\"");
        assert_eq!(quoted("中".repeat(500)), format!("\"{}…\"", "中".repeat(40)));
    }
}
