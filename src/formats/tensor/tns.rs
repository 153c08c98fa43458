//! FROSTT: a line for each entry, with its coordinates and then its value. Two lines may come
//! first, one with the rank and the number of entries and one with the shape.

use super::lines::{before, count, on, real, words};
use super::{MAX_BYTES, Purpose};
use crate::error::{Result, quoted};
use crate::tensor::{
    Builder, Dtype, Form, Layout, MAX_AXES, STEPS_PER_PAUSE, Shape, Tensor, TextBuffer, whole,
};
use crate::work::Work;
use crate::{ensure, error, memory};

struct TnsHeader {
    shape: Shape,
    entries: Option<usize>,
}

#[derive(Default)]
pub struct TnsParser {
    /// The first lines and their numbers, held until it is clear whether they are a header.
    opening: Vec<(Vec<u8>, u64)>,
    header: Option<TnsHeader>,
    /// Empty until the rank is known.
    axes: Vec<TnsAxis>,
    coordinates: Vec<u32>,
    values: Vec<f64>,
}

#[derive(Clone, Default)]
struct TnsAxis {
    has_zero: bool,
    largest: usize,
    line_of_largest: u64,
}

fn check_rank(rank: usize) -> Result<()> {
    ensure!(rank > 0, Parse, "an entry needs at least one coordinate and a value");
    ensure!(rank <= MAX_AXES, LimitExceeded, "rank {rank} is over the limit of {MAX_AXES}");
    Ok(())
}

impl TnsParser {
    pub fn line(&mut self, line: &[u8], number: u64) -> Result<()> {
        let Some(line) = before(b'#', line) else { return Ok(()) };
        if !self.axes.is_empty() {
            return self.entry(line, number);
        }
        self.opening.push((memory::copied(line)?, number));
        if self.opening.len() == 3 { self.settle_opening() } else { Ok(()) }
    }

    fn settle_opening(&mut self) -> Result<()> {
        let opening = std::mem::take(&mut self.opening);
        let widths: Vec<_> = opening.iter().map(|(line, _)| words(line).count()).collect();
        // Only the entries of a vector are two words wide throughout.
        let has_header = match widths[..] {
            [2, 2] => words(&opening[0].0).eq([b"2", b"0"]),
            [2, 2, third] => third == 3,
            [1 | 2, _, ..] => true,
            _ => false,
        };
        if has_header {
            self.header = Some(TnsHeader::read(&opening[0], &opening[1])?);
        }
        let rank = self.header.as_ref().map_or(widths[0] - 1, |header| header.shape.len());
        check_rank(rank).map_err(|error| error.at_line(opening[0].1))?;
        self.axes = vec![TnsAxis::default(); rank];
        for (line, number) in &opening[2 * usize::from(has_header)..] {
            self.entry(line, *number).map_err(|error| error.at_line(*number))?;
        }
        Ok(())
    }

    fn entry(&mut self, line: &[u8], number: u64) -> Result<()> {
        let rank = self.axes.len();
        ensure!(
            words(line).count() == rank + 1,
            Parse,
            "expected {rank} coordinates and a value, and found {}",
            quoted(line)
        );
        ensure!(
            self.header.as_ref().and_then(|header| header.entries) != Some(self.values.len()),
            Parse,
            "there are more than the {} entries announced",
            self.values.len()
        );
        for (position, word) in words(line).enumerate() {
            let Some(axis) = self.axes.get_mut(position) else {
                return memory::push(&mut self.values, real(word)?);
            };
            let coordinate = count(word, "a coordinate")?;
            axis.has_zero |= coordinate == 0;
            if coordinate >= axis.largest {
                axis.largest = coordinate;
                axis.line_of_largest = number;
            }
            memory::push(&mut self.coordinates, coordinate as u32)?;
        }
        Ok(())
    }

    fn shape(&self) -> Result<Shape> {
        let length = |axis: &TnsAxis| axis.largest as u64 + u64::from(axis.has_zero);
        let Some(TnsHeader { shape, entries }) = &self.header else {
            let lengths =
                self.axes.iter().map(|axis| whole(length(axis) as f64, "an axis's length"));
            return Shape::new(&lengths.collect::<Result<Vec<_>>>()?);
        };
        let seen = self.values.len();
        let expected = entries.unwrap_or(0);
        ensure!(
            seen >= expected,
            Parse,
            "the file is cut short after {seen} of {expected} entries"
        );
        for (position, axis) in self.axes.iter().enumerate() {
            if length(axis) > shape[position] as u64 {
                let largest = axis.largest;
                let first = u8::from(!axis.has_zero);
                let error = error!(
                    Parse,
                    "{largest} is outside axis {position} of shape {shape}, which counts from {first}"
                );
                return Err(error.at_line(axis.line_of_largest));
            }
        }
        Ok(shape.clone())
    }

    pub async fn finish(mut self, last_line: u64, purpose: Purpose, work: &Work) -> Result<Tensor> {
        if self.axes.is_empty() {
            ensure!(!self.opening.is_empty(), Parse, "the file has no entries");
            self.settle_opening()?;
        }
        let shape = self.shape().map_err(|error| on(error, last_line))?;
        purpose.check(&shape)?;
        let form = Form::row_major(Layout::Compressed, Dtype::Float64);
        let mut builder = Builder::new(shape, form, self.values.len())?;
        let mut at = vec![0; self.axes.len()];
        for (entry, &value) in self.values.iter().enumerate() {
            let given = &self.coordinates[entry * at.len()..];
            for (position, axis) in self.axes.iter().enumerate() {
                at[position] = given[position] as usize - usize::from(!axis.has_zero);
            }
            builder.push(&at, value)?;
            if entry % STEPS_PER_PAUSE == 0 {
                work.pause().await?;
            }
        }
        drop(self);
        builder.finish_paced(work).await
    }
}

impl TnsHeader {
    fn read(sizes: &(Vec<u8>, u64), lengths: &(Vec<u8>, u64)) -> Result<Self> {
        let numbers = |(line, number): &(Vec<u8>, u64)| {
            let numbers = words(line).take(MAX_AXES + 1).map(|word| count(word, "a size"));
            numbers.collect::<Result<Vec<_>>>().map_err(|error| error.at_line(*number))
        };
        let announced = numbers(sizes)?;
        let shape = numbers(lengths)?;
        let rank = announced[0];
        check_rank(rank).map_err(|error| error.at_line(sizes.1))?;
        if shape.len() != rank {
            let error =
                error!(Parse, "expected the {rank} lengths of a shape, and found {shape:?}");
            return Err(error.at_line(lengths.1));
        }
        let shape = Shape::new(&shape).map_err(|error| error.at_line(lengths.1))?;
        Ok(Self { shape, entries: announced.get(1).copied() })
    }
}

/// Always writes the header, without which trailing all-zero slices would be lost from the shape.
pub async fn write(tensor: &Tensor, work: &Work) -> Result<Vec<u8>> {
    let shape = tensor.shape();
    ensure!(!shape.is_empty(), ShapeMismatch, "a .tns file needs a tensor with at least one axis");
    let sparse = Form::row_major(Layout::Compressed, tensor.dtype());
    let sparse = tensor.is_dense().then(|| tensor.convert(sparse)).transpose()?;
    let tensor = sparse.as_ref().unwrap_or(tensor);
    let mut text = TextBuffer::new(MAX_BYTES);
    write!(text, "{} {}", shape.len(), tensor.stored()?)?;
    for (axis, length) in shape.iter().enumerate() {
        write!(text, "{}{length}", if axis == 0 { "\n" } else { " " })?;
    }
    text.push("\n")?;
    write_entries(text, tensor, true, work).await
}

/// Adds a line for each stored entry: its coordinates from 1 if asked for, then its value.
pub async fn write_entries(
    mut text: TextBuffer,
    tensor: &Tensor,
    coordinates: bool,
    work: &Work,
) -> Result<Vec<u8>> {
    let mut line = |at: &[usize], value| {
        for coordinate in at.iter().filter(|_| coordinates) {
            write!(text, "{} ", coordinate + 1)?;
        }
        text.number(value, Dtype::Float64)?;
        text.push("\n")
    };
    tensor.for_each_paced(work, &mut line).await?;
    Ok(text.into_bytes())
}
