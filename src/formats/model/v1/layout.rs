//! Format version 1, as postcard reads it: by position. It is released, so nothing here may change.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Head<'a> {
    pub loss: Loss,
    pub classes: Vec<Label>,
    pub features: usize,
    pub bias: Vec<f32>,
    #[serde(borrow)]
    pub recipe: Recipe<'a>,
    /// The number of sparse weights; `None` if the weights are dense.
    pub listed: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Loss {
    Logistic,
    Hinge,
    Squared,
}

#[derive(Deserialize)]
pub enum Label {
    Boolean(bool),
    Number(f64),
    Text(String),
}

/// A column's name and position.
pub type Place = (String, u32);
/// The terms, the hash bits and the examples.
pub type Vocabulary<'a> = (&'a str, u32, &'a str);

#[derive(Deserialize)]
pub enum Recipe<'a> {
    /// The base is whether indices start at 0, and whether that was guessed.
    Numeric { width: Option<usize>, base: Option<(bool, bool)> },
    Columns {
        width: u32,
        label: Option<Place>,
        #[serde(borrow)]
        inputs: Vec<(Place, Encoding<'a>)>,
    },
}

#[derive(Deserialize)]
pub enum Encoding<'a> {
    Number {
        fill: f32,
        flags_missing: bool,
    },
    Category(#[serde(borrow)] Vocabulary<'a>),
    Text {
        words: u32,
        characters: Option<(u32, u32)>,
        #[serde(borrow)]
        vocabulary: Vocabulary<'a>,
        rows: u32,
        rows_with: Vec<u32>,
    },
}

#[derive(Deserialize)]
pub struct Training {
    pub settings: Settings,
    pub l2: f64,
    pub rescaled: bool,
    pub relative_l2: f64,
    pub learning_rate: f64,
    pub threads: usize,
    pub rows: f64,
    pub class_weights: Vec<f64>,
    pub mean_weight: f64,
    /// The loss, the objective, the validation loss and the learning rate.
    pub history: Vec<(f64, f64, Option<f64>, f64)>,
    pub best_pass: Option<u32>,
    pub stop: Option<Stop>,
    pub converged: bool,
    pub rows_learned: u64,
    pub parallel_rows: u64,
    pub blocks: u64,
    pub profile_rows: f64,
    /// The feature, its mean and its deviation.
    pub centred: Vec<(u32, f32, f32)>,
    pub checkpoint: Option<Checkpoint>,
}

#[derive(Deserialize)]
pub struct Settings {
    pub loss: Loss,
    pub passes: Option<u32>,
    pub tolerance: Option<f64>,
    pub learning_rate: Option<f64>,
    pub conditioning: bool,
    pub l2: Option<f64>,
    pub l1: f64,
    pub threads: Option<usize>,
    pub update_frequency: Option<usize>,
    pub combiner: Combiner,
    pub asynchronous: bool,
    pub positive_weight: f64,
    pub class_weight: ClassWeight,
    pub shuffle: bool,
    pub seed: u64,
    pub classes: Option<Vec<Label>>,
    pub validation: Option<f64>,
}

#[derive(Deserialize)]
pub enum Combiner {
    Subspace,
    Projection,
    None,
}

#[derive(Deserialize)]
pub enum ClassWeight {
    Equal,
    Balanced,
    Given(Vec<(Label, f64)>),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Stop {
    Tolerance,
    Passes,
    Validation,
    Source,
}

#[derive(Deserialize)]
pub struct Checkpoint {
    pub fingerprint: u32,
    pub peak: f64,
    pub start: u32,
    pub length: u32,
    pub bend: f64,
    pub winding_down: Option<Stop>,
    /// Why the run stopped and whether it converged. Unused: the training record has both.
    pub _ending: (Option<Stop>, bool),
    pub rows_before: u64,
    pub rows_done: u64,
    pub chunks_done: u64,
    pub loss_sum: f64,
    /// The pass, its validation loss, its weights and its biases.
    pub best: Option<(u32, f64, Vec<f32>, Vec<f64>)>,
    pub bias: Vec<f64>,
    pub stiffness: f64,
    pub l1_due: f64,
    pub l1_paid: Vec<f32>,
}
