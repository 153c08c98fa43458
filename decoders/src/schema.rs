//! What a schema declares of its columns: categories, pandas' index, and which is the label.

use arrow_schema::{DataType, Schema};
use serde_json::Value;

use crate::Key;
use crate::wire::Role;

#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub role: Role,
    pub is_label: bool,
}

#[derive(Clone)]
pub struct Layout {
    pub columns: Vec<Declared>,
    /// Whether a binary value of 12 bytes is one of Parquet's intervals.
    pub has_intervals: bool,
}

/// As the engine matches names.
fn loose(name: &str) -> String {
    name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-#".contains(c), "")
}

impl Layout {
    pub fn of(schema: &Schema, label: &Key) -> Self {
        let pandas = schema.metadata().get("pandas");
        let pandas: Value =
            pandas.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let list = |key: &str| pandas[key].as_array().into_iter().flatten();
        let index: Vec<_> = list("index_columns").filter_map(Value::as_str).collect();
        let categories: Vec<_> = list("columns")
            .filter(|column| column["pandas_type"] == "categorical")
            .filter_map(|column| column["field_name"].as_str())
            .collect();
        let columns = schema.fields().iter().enumerate().map(|(at, field)| {
            let name = field.name().as_str();
            let role = match field.data_type() {
                _ if index.contains(&name) => Role::Index,
                DataType::Dictionary(..) => Role::Category,
                _ if categories.contains(&name) => Role::Category,
                _ => Role::Plain,
            };
            let is_label = match label {
                Key::Position(position) => at == *position,
                Key::Name(label) => loose(label) == loose(name),
            };
            Declared { name: name.into(), role, is_label }
        });
        Self { columns: columns.collect(), has_intervals: false }
    }

    /// The columns that all files of a table must have. pandas writes an index only to some.
    pub fn names(&self) -> Vec<&str> {
        let columns = self.columns.iter().filter(|column| column.role != Role::Index);
        columns.map(|column| column.name.as_str()).collect()
    }
}
