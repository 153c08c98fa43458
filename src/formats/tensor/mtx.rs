//! Matrix Market: a banner, a line of sizes, then coordinates or the elements column by column.

use super::lines::{before, count, fields, is_digits, real, words};
use super::{MAX_BYTES, Purpose};
use crate::error::{Result, quoted};
use crate::tensor::{
    Builder, Dense, Dtype, Form, Layout, STEPS_PER_PAUSE, Shape, Tensor, TextBuffer,
};
use crate::work::Work;
use crate::{ensure, error, memory};

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Real,
    Integer,
    Pattern,
}

#[derive(Clone, Copy)]
struct Banner {
    coordinate: bool,
    field: Field,
    /// For a file that lists one triangle, the factor that gives the other.
    mirror: Option<f64>,
}

struct Body {
    shape: Shape,
    expected: u64,
    seen: u64,
    /// A coordinate file's entries.
    entries: Option<Builder>,
    /// An array file's elements. They grow as they are read, so a header alone allocates nothing.
    listed: Vec<f64>,
}

#[derive(Default)]
pub struct Parser {
    banner: Option<Banner>,
    body: Option<Body>,
}

impl Banner {
    fn read(line: &[u8]) -> Result<Self> {
        let what = "a banner such as \"%%MatrixMarket matrix coordinate real general\"";
        let words: Vec<_> = fields(line, 5, what)?.collect();
        let pick = |position: usize, choices: &[&str]| {
            let word = words[position];
            let found = choices.iter().position(|c| word.eq_ignore_ascii_case(c.as_bytes()));
            found.ok_or_else(|| {
                let choices = choices.join("\", \"");
                error!(Parse, "the banner has {}, not one of [\"{choices}\"]", quoted(word))
            })
        };
        pick(0, &["%%MatrixMarket", "%MatrixMarket"])?;
        pick(1, &["matrix"])?;
        ensure!(pick(3, &["complex"]).is_err(), Unsupported, "complex matrices are not supported");
        let coordinate = pick(2, &["array", "coordinate"])? == 1;
        let field = match pick(3, &["pattern", "integer", "unsigned-integer", "real", "double"])? {
            0 => Field::Pattern,
            1 | 2 => Field::Integer,
            _ => Field::Real,
        };
        ensure!(coordinate || field != Field::Pattern, Parse, "an array cannot be a pattern");
        // A real Hermitian matrix is symmetric.
        let symmetry = pick(4, &["general", "symmetric", "hermitian", "skew-symmetric"])?;
        Ok(Self { coordinate, field, mirror: [None, Some(1.0), Some(1.0), Some(-1.0)][symmetry] })
    }

    fn value(self, word: &[u8]) -> Result<f64> {
        let value = real(word)?;
        if self.field == Field::Integer {
            let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
            ensure!(is_digits(digits), Parse, "{} is not an integer", quoted(word));
            let exact = digits
                .iter()
                .try_fold(0u64, |n, d| n.checked_mul(10)?.checked_add((d - b'0').into()));
            ensure!(
                exact.is_some_and(|exact| u128::from(exact) == value.abs() as u128),
                Unsupported,
                "the integer {} would change as a float64",
                quoted(word)
            );
        }
        Ok(value)
    }
}

impl Body {
    fn start(banner: Banner, line: &[u8]) -> Result<Self> {
        let sizes = match banner.coordinate {
            true => fields(line, 3, "the numbers of rows, columns and entries")?,
            false => fields(line, 2, "the numbers of rows and columns")?,
        };
        let sizes = sizes.map(|word| count(word, "a size")).collect::<Result<Vec<_>>>()?;
        let shape = Shape::new(&sizes[..2])?;
        ensure!(
            banner.mirror.is_none() || shape[0] == shape[1],
            Parse,
            "a symmetric matrix must be square, not {shape}"
        );
        let (expected, entries) = if banner.coordinate {
            let form = Form::row_major(Layout::Compressed, Dtype::Float64);
            (sizes[2] as u64, Some(Builder::new(shape.clone(), form, 0)?))
        } else {
            let size = Dense::checked_size(&shape)? as u64;
            let side = shape[0] as u64;
            let triangle = |factor: f64| if factor > 0.0 { size + side } else { size - side } / 2;
            (banner.mirror.map_or(size, triangle), None)
        };
        Ok(Self { shape, expected, seen: 0, entries, listed: Vec::new() })
    }

    fn entry(&mut self, banner: Banner, line: &[u8]) -> Result<()> {
        self.seen += 1;
        let expected = self.expected;
        ensure!(
            self.seen <= expected,
            Parse,
            "there are more than the {expected} entries announced"
        );
        let Some(entries) = &mut self.entries else {
            return memory::push(&mut self.listed, banner.value(line.trim_ascii())?);
        };
        let _ = match banner.field {
            Field::Pattern => fields(line, 2, "a row and a column")?,
            _ => fields(line, 3, "a row, a column and a value")?,
        };
        let mut at = [0; 2];
        let mut value = 1.0;
        for (position, word) in words(line).enumerate() {
            match position {
                0 | 1 => at[position] = count(word, "a row or column")?,
                _ => value = banner.value(word)?,
            }
        }
        ensure!(
            (1..=self.shape[0]).contains(&at[0]) && (1..=self.shape[1]).contains(&at[1]),
            Parse,
            "entry {at:?} is outside shape {}, whose rows and columns count from 1",
            self.shape
        );
        let [row, column] = at.map(|position| position - 1);
        entries.push(&[row, column], value)?;
        match banner.mirror {
            Some(factor) if row != column => entries.push(&[column, row], factor * value),
            Some(-1.0) if value != 0.0 => {
                Err(error!(Parse, "a skew-symmetric diagonal must be zero"))
            }
            _ => Ok(()),
        }
    }
}

impl Parser {
    pub fn line(&mut self, line: &[u8]) -> Result<()> {
        match (self.banner, &mut self.body, before(b'%', line)) {
            (None, ..) if !line.trim_ascii().is_empty() => self.banner = Some(Banner::read(line)?),
            (Some(banner), None, Some(line)) => self.body = Some(Body::start(banner, line)?),
            (Some(banner), Some(body), Some(line)) => body.entry(banner, line)?,
            _ => {}
        }
        Ok(())
    }

    pub async fn finish(self, last_line: u64, purpose: Purpose, work: &Work) -> Result<Tensor> {
        let (Some(banner), Some(body)) = (self.banner, self.body) else {
            return Err(error!(Parse, "the file ends before its line of sizes").at_line(last_line));
        };
        let Body { shape, expected, seen, entries, listed } = body;
        purpose.check(&shape)?;
        if seen < expected {
            let error = error!(Parse, "the file is cut short after {seen} of {expected} entries");
            return Err(error.at_line(last_line));
        }
        if let Some(entries) = entries {
            return entries.finish_paced(work).await;
        }
        let rows = shape[0];
        let mut dense = Builder::new(shape, Form::row_major(Layout::Dense, Dtype::Float64), 0)?;
        let top = |column| banner.mirror.map_or(0, |factor| column + usize::from(factor < 0.0));
        let mut row = top(0);
        let mut column = 0;
        for (step, value) in listed.into_iter().enumerate() {
            dense.push(&[row, column], value)?;
            if let Some(factor) = banner.mirror {
                // Adding zero turns the negative zero of a skew mirror into a plain one.
                dense.push(&[column, row], factor * value + 0.0)?;
            }
            (row, column) =
                if row + 1 < rows { (row + 1, column) } else { (top(column + 1), column + 1) };
            if step % STEPS_PER_PAUSE == 0 {
                work.pause().await?;
            }
        }
        dense.finish()
    }
}

pub async fn write(tensor: &Tensor, work: &Work) -> Result<Vec<u8>> {
    let (rows, columns) = tensor.shape().as_matrix("Matrix Market")?;
    let field = if tensor.dtype().is_integer() { "integer" } else { "real" };
    let mut text = TextBuffer::new(MAX_BYTES);
    if !tensor.is_dense() {
        let count = tensor.stored()?;
        write!(
            text,
            "%%MatrixMarket matrix coordinate {field} general\n{rows} {columns} {count}\n"
        )?;
        return super::tns::write_entries(text, tensor, true, work).await;
    }
    write!(text, "%%MatrixMarket matrix array {field} general\n{rows} {columns}\n")?;
    let by_columns = tensor.convert(Form { reversed: true, ..tensor.form() })?;
    super::tns::write_entries(text, &by_columns, false, work).await
}
