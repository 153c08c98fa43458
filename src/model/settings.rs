//! The training options, checked: each is declared here once, and saved with the model.

use serde::{Deserialize, Serialize};

use super::option::{Given, UserOption};
use crate::constants::{BASIS_WORK, DEFAULT_GAP};
use crate::data::Label;
use crate::error::{Result, quoted};
use crate::objective::{ClassOptions, ClassWeight, Criterion, Loss, Task};
use crate::{ensure, error};

pub const MAX_THREADS: usize = 256;
/// Each parallel block has a copy of the weights. Automatic threads keep their total below this.
const MAX_COPIED_BYTES: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Combiner {
    Subspace,
    Projection,
    None,
    /// Too slow to offer; the oracle for the others.
    #[cfg(test)]
    Exact,
}

/// Declares each setting once: `field as "option": Type = default, how to read the user's value;`.
macro_rules! settings {
    ($($(#[$attribute:meta])* $field:ident as $name:literal: $type:ty = $default:expr, $read:expr;)*) => {
        /// `None` stands for `'auto'`, or for an option that was not given. Saved models hold these
        /// fields by the options' names.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct Settings {
            $($(#[$attribute])* pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            fn set(&mut self, option: &UserOption) -> Result<()> {
                match option.name.as_str() {
                    $($name => {
                        let read: fn(Given) -> Result<$type> = $read;
                        self.$field = read(Given::of(option))?;
                    })*
                    name => return Err(error!(InvalidOption, "train has no option {}", quoted(name))),
                }
                Ok(())
            }
        }
    };
}

const FRACTION: &str = "a number between 0 and 1";

const POWER: &str = "a number between 1 and 2";

settings! {
    /// Saved in the model's head instead.
    #[serde(skip)]
    loss as "loss": Loss = Loss::Logistic, |it| {
        let losses = Loss::ALL.iter().map(|&loss| (loss.name(), loss));
        it.one_of([("auto", Loss::Logistic)].into_iter().chain(losses))
    };
    huber_delta as "huberDelta": Option<f64> = None, |it| it.unless_auto(Given::positive);
    quantile as "quantile": Option<f64> = None, |it| it.fraction(FRACTION).map(Some);
    #[serde(skip_serializing_if = "Option::is_none")]
    tweedie_power as "tweediePower": Option<f64> = None, |it| it.number(POWER, &|x| x > 1.0 && x < 2.0).map(Some);
    #[serde(skip_serializing_if = "Option::is_none")]
    positive as "positive": Option<Label> = None, |it| it.label().map(Some);
    #[serde(skip_serializing_if = "Vec::is_empty")]
    monotone as "monotone": Vec<(String, i8)> = Vec::new(), |it| it.directions();
    passes as "passes": Option<u32> = None, |it| it.unless_auto(|it| Ok(it.whole(0, 1_000_000)? as u32));
    gap as "gap": Option<f64> = None, |it| it.fraction(FRACTION).map(Some);
    tolerance as "tolerance": Option<f64> = None, |it| it.unless_auto(Given::not_negative);
    learning_rate as "learningRate": Option<f64> = None, |it| it.unless_auto(Given::positive);
    conditioning as "conditioning": bool = true, |it| it.flag();
    l2 as "l2": Option<f64> = None, |it| it.unless_auto(Given::not_negative);
    l1 as "l1": f64 = 0.0, |it| it.not_negative();
    threads as "threads": Option<usize> = None,
        |it| it.unless_auto(|it| Ok(it.whole(1, MAX_THREADS as u64)? as usize));
    update_frequency as "updateFrequency": Option<usize> = None,
        |it| it.unless_auto(|it| Ok(it.whole(1, 1 << 30)? as usize));
    combiner as "combiner": Combiner = Combiner::Subspace, |it| it.one_of(COMBINERS.into_iter());
    asynchronous as "asynchronous": bool = false, |it| it.flag();
    positive_weight as "positiveWeight": f64 = 1.0, |it| it.positive();
    #[serde(flatten)]
    class_weight as "classWeight": ClassWeight = ClassWeight::Equal, |it| it.class_weight();
    shuffle as "shuffle": bool = true, |it| it.flag();
    seed as "seed": u64 = 0, |it| it.whole(0, (1 << 53) - 1);
    classes as "classes": Option<Vec<Label>> = None, |it| it.labels().map(Some);
    validation as "validation": Option<f64> = None,
        |it| it.fraction("a Dataset or a fraction between 0 and 1").map(Some);
}

const COMBINERS: [(&str, Combiner); 3] = [
    ("subspace", Combiner::Subspace),
    ("projection", Combiner::Projection),
    ("none", Combiner::None),
];

impl Settings {
    /// Applies the user's options. `loss: 'auto'` keeps the current loss.
    pub fn with(mut self, options: &[UserOption]) -> Result<Self> {
        let mut changes = options.iter().filter(|it| it.name != "loss" || !it.is_auto());
        changes.try_for_each(|option| self.set(option))?;
        self.check().map(|()| self)
    }

    /// The options that belong to one loss each.
    pub fn loss_options(&mut self) -> [(&'static str, &mut Option<f64>); 3] {
        [
            ("huberDelta", &mut self.huber_delta),
            ("quantile", &mut self.quantile),
            ("tweediePower", &mut self.tweedie_power),
        ]
    }

    /// The value of the loss's own option. [`Self::check`] allows no other loss's.
    pub fn loss_option(&self) -> Option<f64> {
        self.huber_delta.or(self.quantile).or(self.tweedie_power)
    }

    /// The same loss and classes, with all else automatic.
    pub fn for_trial(&self) -> Self {
        let Self { loss, huber_delta, quantile, tweedie_power, .. } = *self;
        Self {
            loss,
            huber_delta,
            quantile,
            tweedie_power,
            classes: self.classes.clone(),
            ..Self::default()
        }
    }

    /// Refuses a setting that would be ignored, and any that only a damaged model could hold.
    pub fn check(&self) -> Result<()> {
        if self.loss.is_regression() {
            let weighted = self.positive_weight != 1.0 || self.class_weight != ClassWeight::Equal;
            ensure!(
                !weighted && self.classes.is_none() && self.positive.is_none(),
                InvalidOption,
                "positive, positiveWeight, classWeight and classes need classes, and loss '{}' is regression",
                self.loss.name()
            );
        }
        for (name, value) in self.for_trial().loss_options() {
            let owner = Loss::ALL.iter().find(|loss| loss.function().option() == Some(name));
            let owner = owner.expect("each such option has a loss");
            ensure!(
                value.is_none() || *owner == self.loss,
                InvalidOption,
                "{name} needs loss: '{}'",
                owner.name()
            );
        }
        ensure!(
            self.quantile.is_none_or(|quantile| quantile > 0.0 && quantile < 1.0),
            InvalidOption,
            "quantile must be {FRACTION}"
        );
        ensure!(
            self.tweedie_power.is_none_or(|power| power > 1.0 && power < 2.0),
            InvalidOption,
            "tweediePower must be {POWER}"
        );
        if let ClassWeight::Given(weights) = &self.class_weight {
            for (label, weight) in weights {
                ensure!(
                    (0.0..=1e30).contains(weight),
                    InvalidOption,
                    "classWeight for {label} must be a number from 0 to 1e30, not {weight}"
                );
            }
        }
        ensure!(
            self.threads.is_none_or(|threads| (1..=MAX_THREADS).contains(&threads))
                && self.update_frequency != Some(0),
            InvalidOption,
            "threads and updateFrequency are out of range"
        );
        Ok(())
    }

    pub fn class_options(&self) -> ClassOptions<'_> {
        ClassOptions {
            classes: self.classes.as_deref(),
            positive: self.positive.as_ref(),
            class_weight: &self.class_weight,
            positive_weight: self.positive_weight,
        }
    }

    pub fn gap(&self) -> f64 {
        self.gap.unwrap_or(DEFAULT_GAP)
    }

    pub fn criterion(&self, task: Task, scale: f64) -> Criterion {
        Criterion::new(task, self.loss, self.loss_option(), scale)
    }

    /// Whether the user has asked for the optimum of a penalised objective.
    pub fn asks_for_optimum(&self) -> bool {
        self.l2.is_some() || self.l1 > 0.0 || self.gap.is_some()
    }

    /// The thread count: the blocks in a round or a sweep. If automatic, each thread gets at least
    /// the work that finding the combiner's basis costs. Work is counted in entries × outputs.
    pub fn threads_for(&self, cores: usize, work_per_pass: f64, weights: f64) -> usize {
        let passes = f64::from(self.passes.unwrap_or(12));
        let by_work = match self.update_frequency {
            Some(_) => f64::MAX,
            None => 1.0 + (passes - 1.0).max(0.5) * work_per_pass / BASIS_WORK,
        };
        let useful = by_work.min(MAX_COPIED_BYTES / (4.0 * weights)) as usize;
        self.threads.unwrap_or(cores.min(useful).clamp(1, MAX_THREADS))
    }
}
