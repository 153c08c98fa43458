//! One training option as the user gave it, and the ways to check its value.

use serde::Deserialize;

use crate::data::Label;
use crate::error;
use crate::error::{Error, Result};
use crate::objective::ClassWeight;

/// An option as the user gave it.
#[derive(Clone, Debug, Deserialize)]
pub struct UserOption {
    pub name: String,
    /// `None` for a kind of value that no option takes.
    pub value: Option<OptionValue>,
    /// How an error message describes the value if `value` is `None`.
    pub described: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OptionValue {
    Scalar(Label),
    List(Vec<Label>),
    Weights(Vec<(Label, f64)>),
}

impl UserOption {
    pub fn is_auto(&self) -> bool {
        matches!(&self.value, Some(OptionValue::Scalar(Label::Text(text))) if text == "auto")
    }
}

pub(super) struct Given<'a> {
    name: &'a str,
    value: Option<&'a OptionValue>,
    described: &'a str,
    /// Whether the error message should say that `'auto'` is allowed too.
    or_auto: bool,
}

impl<'a> Given<'a> {
    pub fn of(option: &'a UserOption) -> Self {
        let UserOption { name, value, described } = option;
        Self { name, value: value.as_ref(), described, or_auto: false }
    }

    pub fn refuse(&self, expected: &str) -> Error {
        let found = match self.value {
            Some(OptionValue::Scalar(value)) => value.to_string(),
            Some(OptionValue::List(_)) => "an array".into(),
            Some(OptionValue::Weights(_)) => "an object".into(),
            None => self.described.into(),
        };
        let auto = if self.or_auto { "'auto' or " } else { "" };
        error!(InvalidOption, "{} must be {auto}{expected}, not {found}", self.name)
    }

    pub fn text(&self) -> &str {
        if let Some(OptionValue::Scalar(Label::Text(text))) = self.value { text } else { "" }
    }

    pub fn flag(&self) -> Result<bool> {
        match self.value {
            Some(OptionValue::Scalar(Label::Boolean(flag))) => Ok(*flag),
            _ => Err(self.refuse("true or false")),
        }
    }

    pub fn number(&self, expected: &str, accepts: &dyn Fn(f64) -> bool) -> Result<f64> {
        match self.value {
            Some(OptionValue::Scalar(Label::Number(number))) if accepts(*number) => Ok(*number),
            _ => Err(self.refuse(expected)),
        }
    }

    pub fn positive(&self) -> Result<f64> {
        self.number("a number above 0 and up to 1e30", &|x| x > 0.0 && x <= 1e30)
    }

    pub fn fraction(&self, expected: &str) -> Result<f64> {
        self.number(expected, &|x| x > 0.0 && x < 1.0)
    }

    pub fn not_negative(&self) -> Result<f64> {
        self.number("a number from 0 to 1e30", &|x| (0.0..=1e30).contains(&x))
    }

    pub fn whole(&self, least: u64, most: u64) -> Result<u64> {
        let expected = format!("a whole number from {least} to {most}");
        let accepts = |x: f64| x.fract() == 0.0 && x >= least as f64 && x <= most as f64;
        Ok(self.number(&expected, &accepts)? as u64)
    }

    /// The choice whose name is the option's value.
    pub fn one_of<T>(&self, choices: impl Iterator<Item = (&'static str, T)>) -> Result<T> {
        let mut names = Vec::new();
        for (name, choice) in choices {
            if name == self.text() {
                return Ok(choice);
            }
            names.push(format!("'{name}'"));
        }
        let last = names.pop().unwrap_or_default();
        Err(self.refuse(&format!("{} or {last}", names.join(", "))))
    }

    pub fn label(&self) -> Result<Label> {
        match self.value {
            Some(OptionValue::Scalar(label)) => Ok(label.clone()),
            _ => Err(self.refuse("a label")),
        }
    }

    /// Columns, each with 1 or −1.
    pub fn directions(&self) -> Result<Vec<(String, i8)>> {
        match self.value {
            Some(OptionValue::List(none)) if none.is_empty() => Ok(Vec::new()),
            Some(OptionValue::Weights(all)) if all.iter().all(|(_, sign)| sign.abs() == 1.0) => {
                Ok(all.iter().map(|(column, sign)| (column.text(), *sign as i8)).collect())
            }
            _ => Err(self.refuse("an object with 1 or -1 for each column")),
        }
    }

    pub fn labels(&self) -> Result<Vec<Label>> {
        match self.value {
            Some(OptionValue::List(labels)) => Ok(labels.clone()),
            _ => Err(self.refuse("an array of labels")),
        }
    }

    pub fn class_weight(&self) -> Result<ClassWeight> {
        match self.value {
            Some(OptionValue::List(none)) if none.is_empty() => Ok(ClassWeight::Equal),
            Some(OptionValue::Weights(weights)) => Ok(ClassWeight::Given(weights.clone())),
            _ if self.text() == "balanced" => Ok(ClassWeight::Balanced),
            _ => Err(self.refuse("'balanced' or a number for each label")),
        }
    }

    pub fn unless_auto<T>(self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        (self.text() != "auto").then(|| read(&Self { or_auto: true, ..self })).transpose()
    }
}
