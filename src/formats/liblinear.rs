//! LIBLINEAR's model files: a few `keyword value` lines, `w`, and a line of weights per feature.

use crate::data::{IndexBase, Label, MAX_FEATURES};
use crate::error::{Error, Result, quoted};
use crate::features::Recipe;
use crate::formats::decode::Decoder;
use crate::model::Model;
use crate::objective::{Link, Loss, MAX_CLASSES, Task};
use crate::{ensure, error, memory};

/// The one solver that writes two columns for two classes. It predicts from the first.
const CRAMMER_SINGER: &str = "MCSVM_CS";

/// The first solver listed for each loss is the one that is written.
const SOLVERS: [(&str, Loss); 11] = [
    ("L2R_LR", Loss::Logistic),
    ("L1R_LR", Loss::Logistic),
    ("L2R_LR_DUAL", Loss::Logistic),
    ("L2R_L2LOSS_SVC", Loss::Hinge),
    ("L2R_L2LOSS_SVC_DUAL", Loss::Hinge),
    ("L2R_L1LOSS_SVC_DUAL", Loss::Hinge),
    ("L1R_L2LOSS_SVC", Loss::Hinge),
    (CRAMMER_SINGER, Loss::Hinge),
    ("L2R_L2LOSS_SVR", Loss::Squared),
    ("L2R_L2LOSS_SVR_DUAL", Loss::Squared),
    ("L2R_L1LOSS_SVR_DUAL", Loss::Squared),
];

struct Words<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Words<'a> {
    fn next(&mut self, wanted: &str) -> Result<&'a str> {
        let rest = self.rest.trim_start();
        ensure!(!rest.is_empty(), Parse, "the model is cut short: expected {wanted}");
        let (word, rest) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        self.rest = rest;
        Ok(word)
    }

    fn number(&mut self, wanted: &str) -> Result<f64> {
        let word = self.next(wanted)?;
        let number = word.parse().ok().filter(|&number: &f64| (number as f32).is_finite());
        number.ok_or_else(|| error!(Parse, "expected {wanted} and found {}", quoted(word)))
    }

    fn count(&mut self, keyword: &str, most: usize) -> Result<usize> {
        let count = self.number("a count")?;
        ensure!(count == count as u64 as f64, Parse, "{keyword} is {count}, which is not a count");
        ensure!(
            count <= most as f64,
            LimitExceeded,
            "{keyword} is {count}, over the limit of {most}"
        );
        Ok(count as usize)
    }

    fn locate(&self, error: Error) -> Error {
        let read = &self.text.as_bytes()[..self.text.len() - self.rest.len()];
        error.at_line(memchr::memchr_iter(b'\n', read).count() as u64 + 1)
    }
}

struct LiblinearHeader {
    loss: Loss,
    labels: Vec<f64>,
    /// Weights per line.
    columns: usize,
    features: usize,
    /// The value of the feature that carries the intercept; negative if there is none.
    bias: f64,
}

fn read_header(words: &mut Words) -> Result<LiblinearHeader> {
    let mut solver = None;
    let mut classes = None;
    let mut features = None;
    let mut bias = None;
    let mut labels = Vec::new();
    loop {
        match words.next("the line \"w\"")? {
            "solver_type" => {
                let name = words.next("a solver")?;
                let unknown =
                    || error!(Unsupported, "the solver {} is not supported", quoted(name));
                solver =
                    Some(SOLVERS.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?);
            }
            "nr_class" => classes = Some(words.count("nr_class", MAX_CLASSES)?),
            "nr_feature" => features = Some(words.count("nr_feature", MAX_FEATURES)?),
            "bias" => bias = Some(words.number("a number")?),
            "label" => {
                let count = classes.unwrap_or(0);
                labels = (0..count).map(|_| words.number("a label")).collect::<Result<_>>()?;
            }
            "w" => break,
            "svm_type" => {
                return Err(error!(Unsupported, "this is a LIBSVM model, not a LIBLINEAR one"));
            }
            other => {
                return Err(error!(
                    Parse,
                    "{} is not a keyword of a LIBLINEAR model",
                    quoted(other)
                ));
            }
        }
    }
    let (Some(&(name, loss)), Some(classes), Some(features), Some(bias)) =
        (solver, classes, features, bias)
    else {
        return Err(error!(
            Parse,
            "solver_type, nr_class, nr_feature and bias must all come before w"
        ));
    };
    if loss == Loss::Squared {
        return Ok(LiblinearHeader { loss, labels: Vec::new(), columns: 1, features, bias });
    }
    let is_repeat = |(at, label): (usize, &f64)| labels[..at].contains(label);
    ensure!(
        classes >= 2 && labels.len() == classes && !labels.iter().enumerate().any(is_repeat),
        Parse,
        "a classifier needs a label line with two labels or more, all different"
    );
    let columns = if classes == 2 && name != CRAMMER_SINGER { 1 } else { classes };
    Ok(LiblinearHeader { loss, labels, columns, features, bias })
}

fn read_model(words: &mut Words) -> Result<Model> {
    let LiblinearHeader { loss, labels, columns, features, bias } = read_header(words)?;
    let lines = features + usize::from(bias >= 0.0);
    // LIBLINEAR puts a space after every weight, so a last one without it has lost digits.
    let has_spaces = words.rest.contains(" \n");
    let mut listed: Vec<f32> = Vec::new();
    for _ in 0..lines as u64 * columns as u64 {
        memory::push(&mut listed, words.number("a weight")? as f32)?;
    }
    ensure!(
        !has_spaces || !words.rest.is_empty(),
        Parse,
        "the model is cut short in its last weight"
    );
    ensure!(
        words.next("").is_err(),
        Parse,
        "there are more weights than nr_feature and bias call for"
    );

    let rank = |label: &f64| labels.iter().filter(|&other| other < label).count();
    let mut classes = vec![Label::Number(0.0); labels.len()];
    labels.iter().for_each(|label| classes[rank(label)] = Label::Number(*label));
    let outputs = if labels.len() > 2 { labels.len() } else { 1 };
    let is_flipped = labels.len() == 2 && labels[0] < labels[1];
    let mut weights = memory::zeroed(outputs * features)?;
    let mut intercepts = vec![0.0; outputs];
    for column in 0..outputs {
        let output = labels.get(column).filter(|_| outputs > 1).map_or(0, rank);
        let weight = |line: usize| {
            listed[line * columns + column] * if is_flipped { -1.0 } else { 1.0 } + 0.0
        };
        (0..features).for_each(|line| weights[output * features + line] = weight(line));
        if bias >= 0.0 {
            intercepts[output] = weight(features) * bias as f32;
        }
    }
    // A score of 0, as for an empty row, is the second label listed in LIBLINEAR but the lower
    // label here. The smallest positive bias keeps such predictions the same.
    if is_flipped && intercepts[0] == 0.0 {
        intercepts[0] = f32::MIN_POSITIVE;
    }
    let base = Some(IndexBase { zero_based: false, guessed: false });
    let recipe = Recipe::Numeric { width: None, base }.into();
    let model = Model {
        summary: Default::default(),
        task: loss.usual_task(),
        threshold: None,
        caution: Default::default(),
        loss,
        loss_option: None,
        classes,
        features,
        weights: weights.into(),
        bias: intercepts,
        recipe,
        training: None,
    };
    model.check().map(|()| model)
}

pub fn read_liblinear(bytes: &[u8]) -> Result<Model> {
    let mut text = String::new();
    Decoder::default().decode(bytes, true, &mut text)?;
    let mut words = Words { text: &text, rest: &text };
    read_model(&mut words).map_err(|error| words.locate(error))
}

/// LIBLINEAR's labels are 32-bit integers. Other classes are written as their indices.
pub fn write_liblinear(model: &Model) -> Result<String> {
    let Model { loss, classes, features, weights, bias, .. } = model;
    ensure!(
        model.task != Task::Labels && loss.link() != Link::Log && model.threshold.is_none(),
        Unsupported,
        "LIBLINEAR would predict otherwise: it has no threshold, no counts, and one label a row"
    );
    let loss = if loss.is_regression() { &Loss::Squared } else { loss };
    let integer = |class: &Label| match *class {
        Label::Number(number) if f64::from(number as i32) == number => Some(number as i32),
        _ => None,
    };
    let labels: Option<Vec<_>> = classes.iter().map(integer).collect();
    let mut labels = labels.unwrap_or_else(|| (0..classes.len() as i32).collect());
    if labels.len() == 2 {
        labels.swap(0, 1);
    }
    let solver = SOLVERS.iter().find(|(_, its)| its == loss).map_or("", |(name, _)| name);
    let mut text = format!("solver_type {solver}\nnr_class {}\n", labels.len().max(2));
    if !labels.is_empty() {
        let listed: String = labels.iter().map(|label| format!(" {label}")).collect();
        text += &format!("label{listed}\n");
    }
    text += &format!("nr_feature {features}\nbias 1\nw\n");
    for line in 0..=*features {
        for (output, &bias) in bias.iter().enumerate() {
            let weight = if line < *features { weights[output * features + line] } else { bias };
            memory::extend_text(&mut text, &format!("{weight} "))?;
        }
        memory::extend_text(&mut text, "\n")?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREE: &str = "solver_type L2R_LR\nnr_class 3\nlabel 7 -1 2\nnr_feature 2\nbias 10\nw\n\
                         1 2 3 \n4 5 6 \n0.5 0.25 -1 \n";

    fn read(text: &str) -> Result<Model> {
        read_liblinear(text.as_bytes())
    }

    #[test]
    fn classes_are_sorted_with_their_weights() {
        let model = read(THREE).unwrap();
        assert_eq!(model.classes, [-1.0, 2.0, 7.0].map(Label::Number));
        assert_eq!(*model.weights, [2.0, 5.0, 3.0, 6.0, 1.0, 4.0]);
        assert_eq!(model.bias, [2.5, -10.0, 5.0]);
        assert_eq!(read(&write_liblinear(&model).unwrap()), Ok(model));
    }

    #[test]
    fn of_two_labels_the_first_listed_is_positive() {
        let text = "solver_type L1R_LR\nnr_class 2\nlabel 0 1\nnr_feature 1\nbias -1\nw\n3\n";
        let model = read(text).unwrap();
        assert_eq!((model.weights[0], model.bias[0] > 0.0), (-3.0, true));
        assert!(
            write_liblinear(&model).unwrap().contains("label 1 0\nnr_feature 1\nbias 1\nw\n-3 \n")
        );
    }

    #[test]
    fn faults_give_their_line_and_cause() {
        for length in 0..THREE.len() - 1 {
            assert!(read(&THREE[..length]).unwrap_err().line.is_some(), "{length}");
        }
        let cases = [
            ("L2R_LR", "ONECLASS_SVM", 1, "not supported"),
            ("nr_feature 2", "nr_feature 1e12", 4, "over the limit"),
            ("nr_feature 2", "nr_feature 1", 9, "more weights"),
            ("label 7", "label 2", 6, "all different"),
            ("4 5", "4 nan", 8, "found \"nan\""),
        ];
        for (from, to, line, cause) in cases {
            let error = read(&THREE.replace(from, to)).unwrap_err();
            assert!(error.line == Some(line) && error.message.contains(cause), "{error}");
        }
    }
}
