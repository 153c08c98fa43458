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
    /// How many rows it is about, where they are counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
}

impl Warning {
    pub fn new(code: &str, message: String) -> Self {
        Self { code: code.into(), column: None, message, rows: None }
    }

    /// Adds to the count of rows, which also ends the message.
    pub fn counting(mut self, more: u64) -> Self {
        let ending = |rows: u64| format!(" ({rows} {})", if rows == 1 { "row" } else { "rows" });
        let before = self.rows.map(ending).unwrap_or_default();
        let rows = self.rows.unwrap_or(0) + more;
        self.message = self.message.trim_end_matches(&before).to_owned() + &ending(rows);
        Self { rows: Some(rows), ..self }
    }

    pub fn about(self, column: impl Into<String>) -> Self {
        Self { column: Some(column.into()), ..self }
    }
}

/// Adds `more`, so that chunk after chunk does not repeat a warning, but adds to its count of rows.
pub fn add_new(all: &mut Vec<Warning>, more: &[Warning]) {
    for warning in more {
        let is_same =
            |known: &&mut Warning| (&known.code, &known.column) == (&warning.code, &warning.column);
        match (all.iter_mut().find(is_same), warning.rows) {
            (Some(known), Some(rows)) => *known = known.clone().counting(rows),
            (Some(_), None) => {}
            (None, _) => all.push(warning.clone()),
        }
    }
}
