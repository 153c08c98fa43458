//! What a column's name says of its values. The words are English.

use crate::data::folded;

const ID_WORDS: [&str; 6] = ["id", "uid", "uuid", "guid", "rowid", "rownum"];
/// Things that are numbered, as in `userid`, `ticket` or `customer_no`.
const OWNERS: [&str; 19] = [
    "user",
    "customer",
    "client",
    "order",
    "item",
    "product",
    "record",
    "session",
    "patient",
    "passenger",
    "account",
    "ticket",
    "invoice",
    "case",
    "member",
    "employee",
    "transaction",
    "row",
    "p",
];
const COUNTER_WORDS: [&str; 10] =
    ["index", "idx", "no", "nr", "num", "number", "key", "serial", "ref", "reference"];
const CODE_WORDS: [&str; 12] = [
    "code", "zip", "zipcode", "postcode", "postal", "plz", "fips", "sku", "isbn", "ean", "upc",
    "barcode",
];
const DATE_WORDS: [&str; 4] = ["date", "datetime", "timestamp", "ts"];
/// Quantities that may well go up by one from row to row.
const STEP_WORDS: [&str; 13] = [
    "time", "second", "minute", "hour", "day", "week", "month", "year", "period", "step", "epoch",
    "age", "rank",
];
const CONTACT_WORDS: [&str; 9] =
    ["email", "phone", "telephone", "mobile", "address", "street", "ssn", "iban", "password"];
const PERSON_NAMES: [&str; 6] =
    ["surname", "forename", "firstname", "lastname", "fullname", "username"];
/// Words that make `name` a person's.
const PERSON_WORDS: [&str; 16] = [
    "first",
    "last",
    "middle",
    "full",
    "given",
    "family",
    "user",
    "customer",
    "client",
    "patient",
    "passenger",
    "member",
    "employee",
    "contact",
    "person",
    "student",
];

/// The words of a name in lower case, as in `customerID` or `row_number`.
pub struct Name(Vec<String>);

impl Name {
    pub fn of(name: &str) -> Self {
        let mut spaced = String::new();
        let mut after_lower = false;
        for c in name.chars().take(200) {
            if c.is_uppercase() && after_lower {
                spaced.push(' ');
            }
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
            after_lower = c.is_lowercase();
        }
        Self(folded(&spaced).split_whitespace().map(str::to_owned).collect())
    }

    fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    pub fn is_id(&self) -> bool {
        // pandas gives its index these names.
        matches!(self.0.join(" ").as_str(), "unnamed 0" | "index level 0")
            || ID_WORDS.contains(&self.last())
            || self.last().strip_suffix("id").is_some_and(|of| OWNERS.contains(&of))
            || self.0.first().is_some_and(|word| word == "id")
    }

    /// Whether distinct whole numbers under this name are an identifier. `price_index` is none.
    pub fn is_counter(&self) -> bool {
        let is_known = |word: &String| {
            [&OWNERS[..], &COUNTER_WORDS, &["s", "sl"]].concat().contains(&word.as_str())
        };
        (self.last().len() > 1 && self.0.iter().all(is_known)) || matches!(self.last(), "no" | "nr")
    }

    pub fn is_code(&self) -> bool {
        // `lines_of_code` is a quantity.
        self.is_id()
            || self.is_contact()
            || (CODE_WORDS.contains(&self.last()) && !self.has(&["of", "lines", "loc"]))
    }

    pub fn is_date(&self) -> bool {
        self.has(&DATE_WORDS) || self.last() == "at"
    }

    /// Whether it may be a step in time or a coordinate, such as `day` or `x`.
    pub fn is_step(&self) -> bool {
        self.0.concat().len() <= 2
            || self.is_date()
            || self.0.iter().any(|word| STEP_WORDS.contains(&word.trim_end_matches('s')))
    }

    fn is_contact(&self) -> bool {
        match &self.0[..] {
            [.., kind, last] if COUNTER_WORDS.contains(&last.as_str()) => {
                kind == "card" || CONTACT_WORDS.contains(&kind.as_str())
            }
            _ => CONTACT_WORDS.contains(&self.last()) && !self.has(&["has", "is"]),
        }
    }

    pub fn is_persons_name(&self) -> bool {
        let is_theirs = self.0.len() == 1 || self.has(&PERSON_WORDS);
        PERSON_NAMES.contains(&self.last()) || (self.last() == "name" && is_theirs)
    }

    /// Whether the values may be people's names, numbers or addresses.
    pub fn is_personal(&self) -> bool {
        self.is_contact()
            || self.is_persons_name()
            || self.is_id()
            || (self.0.len() == 1 && self.has(&PERSON_WORDS))
    }
}
