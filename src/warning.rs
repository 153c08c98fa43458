//! What the user should know about a call that went through.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// Programs match on these names, so they never change.
    pub code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// Names the cause and, where there is one, the mend.
    pub message: String,
}

impl Warning {
    pub fn new(code: &str, message: String) -> Self {
        Self { code: code.into(), column: None, message }
    }

    pub fn about(self, column: impl Into<String>) -> Self {
        Self { column: Some(column.into()), ..self }
    }
}

/// Adds those of `more` that are about something new, so that chunk after chunk does not repeat one.
pub fn add_new(all: &mut Vec<Warning>, more: &[Warning]) {
    for warning in more {
        if !all.iter().any(|known| (&known.code, &known.column) == (&warning.code, &warning.column))
        {
            all.push(warning.clone());
        }
    }
}
