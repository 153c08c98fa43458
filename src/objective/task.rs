//! What a model predicts for a row.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// One number a row.
    Regression,
    /// One class a row. Two classes share one output.
    Classes,
    /// Any number of labels a row, each with an output of its own.
    Labels,
}

impl Task {
    pub fn outputs(self, classes: usize) -> usize {
        match self {
            Self::Labels => classes,
            _ if classes > 2 => classes,
            _ => 1,
        }
    }
}

/// Class probabilities from one row's scores, in full precision; one score means two classes.
pub fn probabilities(scores: &[f32], output: &mut [f64]) {
    let score = |class: usize| match scores {
        [positive] => f64::from(*positive) * class as f64,
        _ => f64::from(scores[class]),
    };
    let top = (0..output.len()).map(score).fold(f64::MIN, f64::max);
    output.iter_mut().enumerate().for_each(|(class, p)| *p = libm::exp(score(class) - top));
    let total: f64 = output.iter().sum();
    output.iter_mut().for_each(|p| *p /= total);
}
