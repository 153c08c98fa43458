//! Rows into libsvm text.

use std::fmt::Write;

use crate::data::{Label, Labels};
use crate::error::{Error, Result};
use crate::tensor::Matrix;
use crate::work::Work;
use crate::{error, memory};

fn cannot_hold(label: &Label) -> Error {
    error!(
        InvalidData,
        "libsvm text cannot hold the label {label}: pass classes to write labels as numbers"
    )
}

/// The text to write for each named label. Unused labels get an empty string.
fn spellings(names: &[Label], ids: &[u32]) -> Result<Vec<String>> {
    let mut spellings = memory::filled(String::new(), names.len())?;
    let is_number = |id: &u32| names[*id as usize].text().parse::<f64>().is_ok();
    for id in ids {
        let name = &names[*id as usize];
        let spelling = &mut spellings[*id as usize];
        if !spelling.is_empty() {
            continue;
        }
        *spelling = match name {
            Label::Boolean(flag) => u8::from(*flag).to_string(),
            other => other.text(),
        };
        let is_barred = |c: char| c.is_whitespace() || c.is_control() || ":,;#".contains(c);
        if spelling.is_empty()
            || spelling.contains(is_barred)
            || is_number(id) != is_number(&ids[0])
        {
            return Err(cannot_hold(name));
        }
    }
    Ok(spellings)
}

/// Replaces each label by its index in `classes`.
pub fn numbered(labels: &Labels, classes: &[Label]) -> Result<Labels> {
    let (found, lists) = labels.as_sets(classes.len())?.ok_or_else(|| {
        error!(InvalidData, "the rows have more labels than the {} in classes", classes.len())
    })?;
    let place = |label: &Label| {
        let place = classes.iter().position(|class| class.matches(label));
        place.ok_or_else(|| error!(InvalidData, "the label {label} is not in classes"))
    };
    let places = found.iter().map(place).collect::<Result<Vec<_>>>()?;
    let all = memory::collected(lists.ids.iter().map(|&id| places[id as usize] as f64))?;
    match labels {
        Labels::Sets { .. } => Labels::sets(Labels::Numbers(all), &lists.ends),
        _ => Labels::numbers(all),
    }
}

/// Each value has the fewest digits that read back as the same float32.
pub async fn write_libsvm(
    x: &Matrix,
    labels: &Labels,
    zero_based: bool,
    work: &Work,
) -> Result<Vec<u8>> {
    let spellings = match labels {
        Labels::Named { names, ids } => spellings(names, ids)?,
        Labels::Numbers(_) => Vec::new(),
        Labels::Sets { names, .. } => {
            let word = names.iter().find(|name| !matches!(name, Label::Number(_)));
            word.map_or(Ok(Vec::new()), |word| Err(cannot_hold(word)))?
        }
    };
    let write_row = |row: usize, text: &mut String| {
        x.check_finite(row..row + 1)?;
        let mut part = match labels {
            Labels::Numbers(numbers) => numbers[row].to_string(),
            Labels::Named { ids, .. } => spellings[ids[row] as usize].clone(),
            Labels::Sets { .. } => labels.get(row).text(),
        };
        let mut outcome = memory::extend_text(text, &part);
        x.row(row).for_each(|column, value| {
            if value != 0.0 && outcome.is_ok() {
                part.clear();
                write!(part, " {}:{value}", column + usize::from(!zero_based)).ok();
                outcome = memory::extend_text(text, &part);
            }
        });
        // A row with no labels and no values would be a blank line, which readers skip.
        let is_blank = text.is_empty() || text.ends_with('\n');
        let end = match (is_blank, zero_based) {
            (false, _) => "\n",
            (true, true) => " 0:0\n",
            (true, false) => " 1:0\n",
        };
        outcome.and_then(|()| memory::extend_text(text, end))
    };
    let step = x.rows_holding(1 << 13);
    let mut bytes = Vec::new();
    let mut pieces = vec![(String::new(), Ok(())); 2 * work.workers()];
    for start in (0..x.rows()).step_by(step * pieces.len()) {
        work.each_long(&mut pieces, |at, (text, outcome)| {
            text.clear();
            let mut rows = (start + at * step..x.rows()).take(step);
            *outcome = rows.try_for_each(|row| write_row(row, text));
        });
        for (text, outcome) in &pieces {
            outcome.clone()?;
            memory::extend(&mut bytes, text.as_bytes())?;
        }
        work.report(x.rows().min(start + step * pieces.len()) as u64, x.rows() as u64);
        work.pause().await?;
    }
    Ok(bytes)
}
