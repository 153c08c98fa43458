//! The user's options, checked once into the settings that the learner sees.

use serde::Deserialize;

use crate::data::Label;
use crate::error;
use crate::error::{Error, Result, quoted};
use crate::model::{Combiner, MOST_THREADS, Settings};
use crate::objective::{ClassWeight, Loss};

/// An option as the user gave it.
#[derive(Clone, Debug, Deserialize)]
pub struct UserOption {
    pub name: String,
    /// `None` for a kind of value that no option takes.
    pub value: Option<Value>,
    /// How a message should show it then.
    pub described: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Value {
    Scalar(Label),
    List(Vec<Label>),
    Weights(Vec<(Label, f64)>),
}

impl UserOption {
    pub fn is_auto(&self) -> bool {
        matches!(&self.value, Some(Value::Scalar(Label::Text(text))) if text == "auto")
    }
}

struct Given<'a> {
    name: &'a str,
    value: Option<&'a Value>,
    described: &'a str,
    /// Whether `'auto'` would do too, for the message.
    or_auto: bool,
}

impl Given<'_> {
    fn refuse(&self, expected: &str) -> Error {
        let found = match self.value {
            Some(Value::Scalar(value)) => value.to_string(),
            Some(Value::List(_)) => "an array".into(),
            Some(Value::Weights(_)) => "an object".into(),
            None => self.described.into(),
        };
        let auto = if self.or_auto { "'auto' or " } else { "" };
        error!(InvalidOption, "{} must be {auto}{expected}, not {found}", self.name)
    }

    fn text(&self) -> &str {
        if let Some(Value::Scalar(Label::Text(text))) = self.value { text } else { "" }
    }

    fn flag(&self) -> Result<bool> {
        match self.value {
            Some(Value::Scalar(Label::Boolean(flag))) => Ok(*flag),
            _ => Err(self.refuse("true or false")),
        }
    }

    fn number(&self, expected: &str, accepts: &dyn Fn(f64) -> bool) -> Result<f64> {
        match self.value {
            Some(Value::Scalar(Label::Number(number))) if accepts(*number) => Ok(*number),
            _ => Err(self.refuse(expected)),
        }
    }

    fn positive(&self) -> Result<f64> {
        self.number("a number above 0 and up to 1e30", &|x| x > 0.0 && x <= 1e30)
    }

    fn fraction(&self, expected: &str) -> Result<f64> {
        self.number(expected, &|x| x > 0.0 && x < 1.0)
    }

    fn not_negative(&self) -> Result<f64> {
        self.number("a number from 0 to 1e30", &|x| (0.0..=1e30).contains(&x))
    }

    fn whole(&self, least: u64, most: u64) -> Result<u64> {
        let expected = format!("a whole number from {least} to {most}");
        let accepts = |x: f64| x.fract() == 0.0 && x >= least as f64 && x <= most as f64;
        Ok(self.number(&expected, &accepts)? as u64)
    }

    fn unless_auto<T>(self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        (self.text() != "auto").then(|| read(&Self { or_auto: true, ..self })).transpose()
    }
}

impl Settings {
    /// These settings, changed by the options.
    pub fn with(mut self, options: &[UserOption]) -> Result<Self> {
        for UserOption { name, value, described } in options {
            self.set(Given { name, value: value.as_ref(), described, or_auto: false })?;
        }
        self.check()?;
        Ok(self)
    }

    fn set(&mut self, given: Given) -> Result<()> {
        match given.name {
            "loss" => {
                self.loss = match given.text() {
                    "auto" => self.loss,
                    "logistic" => Loss::Logistic,
                    "hinge" => Loss::Hinge,
                    "squared" => Loss::Squared,
                    "poisson" => Loss::Poisson,
                    "huber" => Loss::Huber,
                    "quantile" => Loss::Quantile,
                    _ => {
                        let all = "'auto', 'logistic', 'hinge', 'squared', 'poisson', 'huber' or 'quantile'";
                        return Err(given.refuse(all));
                    }
                }
            }
            "huberDelta" => self.huber_delta = given.unless_auto(Given::positive)?,
            "quantile" => self.quantile = Some(given.fraction("a number between 0 and 1")?),
            "gap" => self.gap = Some(given.fraction("a number between 0 and 1")?),
            "combiner" => {
                self.combiner = match given.text() {
                    "subspace" => Combiner::Subspace,
                    "projection" => Combiner::Projection,
                    "none" => Combiner::None,
                    _ => return Err(given.refuse("'subspace', 'projection' or 'none'")),
                }
            }
            "passes" => self.passes = given.unless_auto(|g| Ok(g.whole(0, 1_000_000)? as u32))?,
            "tolerance" => self.tolerance = given.unless_auto(Given::not_negative)?,
            "learningRate" => self.learning_rate = given.unless_auto(Given::positive)?,
            "conditioning" => self.conditioning = given.flag()?,
            "l2" => self.l2 = given.unless_auto(Given::not_negative)?,
            "l1" => self.l1 = given.not_negative()?,
            "threads" => {
                self.threads =
                    given.unless_auto(|g| Ok(g.whole(1, MOST_THREADS as u64)? as usize))?;
            }
            "updateFrequency" => {
                self.update_frequency = given.unless_auto(|g| Ok(g.whole(1, 1 << 30)? as usize))?;
            }
            "asynchronous" => self.asynchronous = given.flag()?,
            "positiveWeight" => self.positive_weight = given.positive()?,
            "classWeight" => {
                self.class_weight = match given.value {
                    Some(Value::List(none)) if none.is_empty() => ClassWeight::Equal,
                    Some(Value::Weights(weights)) => ClassWeight::Given(weights.clone()),
                    _ if given.text() == "balanced" => ClassWeight::Balanced,
                    _ => return Err(given.refuse("'balanced' or a number for each label")),
                }
            }
            "shuffle" => self.shuffle = given.flag()?,
            "seed" => self.seed = given.whole(0, (1 << 53) - 1)?,
            "classes" => match given.value {
                Some(Value::List(classes)) => self.classes = Some(classes.clone()),
                _ => return Err(given.refuse("an array of labels")),
            },
            "validation" => {
                self.validation = Some(given.fraction("a Dataset or a fraction between 0 and 1")?);
            }
            name => return Err(error!(InvalidOption, "train has no option {}", quoted(name))),
        }
        Ok(())
    }
}
