//! A typed column on its way from the decoders to the engine. Both crates compile this file. A
//! batch is such columns end to end, in postcard's encoding.

use serde::{Deserialize, Serialize, Serializer};

/// What a file says of a column, besides the type of its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Role {
    #[default]
    Plain,
    Category,
    /// pandas' index.
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CellType {
    Number,
    /// Seconds since 1970.
    Time,
    /// `true` or `false`.
    Boolean,
    String,
    /// The digits of a number that a float64 would round.
    Digits,
    /// A JSON array of labels.
    Labels,
}

/// The arrays are bytes, since a batch is not aligned.
#[derive(Serialize, Deserialize)]
pub struct WireColumn<'a> {
    pub name: &'a str,
    pub role: Role,
    pub cell_type: CellType,
    /// Each value's row as a u32, ascending; empty if every row has one. A null has no value.
    #[serde(serialize_with = "in_one_piece")]
    pub rows: &'a [u8],
    /// A float64 for each number or time, or else a `PackedCell` whose span is in `text`.
    #[serde(serialize_with = "in_one_piece")]
    pub values: &'a [u8],
    #[serde(serialize_with = "in_one_piece")]
    pub text: &'a [u8],
}

fn in_one_piece<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
