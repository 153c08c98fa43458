//! EdgeML's text: tabs between columns, and newlines between rows.

use super::MAX_BYTES;
use super::lines::{before, real, words};
use crate::error::Result;
use crate::tensor::{Dense, Dtype, Form, Layout, Shape, Tensor, TextBuffer};
use crate::work::Work;
use crate::{ensure, memory};

#[derive(Default)]
pub struct Parser {
    values: Vec<f64>,
    rows: usize,
    columns: usize,
}

impl Parser {
    pub fn line(&mut self, line: &[u8]) -> Result<()> {
        // Only a whole line can be a comment, so that a cell such as #N/A is not taken for one.
        if before(b'#', line).is_none() {
            return Ok(());
        }
        let start = self.values.len();
        if line.trim_ascii().contains(&b'\t') {
            // Split at every tab, so that a missing value is an error and does not shift the columns.
            for field in line.trim_ascii_end().split(|&byte| byte == b'\t').map(<[u8]>::trim_ascii)
            {
                ensure!(
                    !field.is_empty(),
                    Parse,
                    "column {} is empty",
                    self.values.len() - start + 1
                );
                self.push(field)?;
            }
        } else {
            words(line).try_for_each(|word| self.push(word))?;
        }
        let columns = self.values.len() - start;
        ensure!(
            self.rows == 0 || columns == self.columns,
            Parse,
            "this row has {columns} columns, and those above it have {}",
            self.columns
        );
        self.rows += 1;
        self.columns = columns;
        Ok(())
    }

    fn push(&mut self, word: &[u8]) -> Result<()> {
        memory::push(&mut self.values, real(word)?)
    }

    pub fn finish(mut self) -> Result<Tensor> {
        ensure!(self.rows > 0, Parse, "the file has no rows");
        self.values.shrink_to_fit();
        let shape = Shape::new(&[self.rows, self.columns])?;
        Ok(Tensor::Dense(Dense::new(self.values.into(), shape, false)?))
    }
}

pub async fn write(tensor: &Tensor, digits: Option<usize>, work: &Work) -> Result<Vec<u8>> {
    tensor.shape().as_matrix("ASCII")?;
    if let Some(digits) = digits {
        ensure!(
            (1..=17).contains(&digits),
            InvalidOption,
            "digits must be from 1 to 17, not {digits}"
        );
    }
    let mut text = TextBuffer::new(MAX_BYTES);
    text.expect(tensor.shape().size().saturating_mul(2))?;
    let mut element = |at: &[usize], value| {
        text.push(match at {
            [0, 0] => "",
            [_, 0] => "\n",
            _ => "\t",
        })?;
        match digits {
            Some(digits) => significant(&mut text, value, digits),
            None => text.number(value, Dtype::Float64),
        }
    };
    let dense = tensor.convert(Form::row_major(Layout::Dense, tensor.dtype()))?;
    dense.for_each_paced(work, &mut element).await?;
    Ok(text.into_bytes())
}

/// As C's `%g` prints it.
fn significant(text: &mut TextBuffer, value: f64, digits: usize) -> Result<()> {
    fn trimmed(number: &str) -> &str {
        if number.contains('.') {
            number.trim_end_matches('0').trim_end_matches('.')
        } else {
            number
        }
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return text.push(if value.is_nan() { "nan" } else { &scientific });
    };
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    if (-4..digits as i32).contains(&exponent) {
        text.push(trimmed(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)))
    } else {
        write!(text, "{}e{exponent:+03}", trimmed(mantissa))
    }
}
