//! Tensors and numbers as text.

use std::fmt::{self, Write};

use super::{Dtype, Layout, MAX_AXES, Tensor};
use crate::error::{Error, Result};
use crate::{ensure, memory};

/// About half of JavaScript's limit on a string's length.
pub const MAX_STRING_BYTES: usize = 1 << 28;
const MAX_UNELIDED: u64 = 1000;
/// Elements shown at each end of an elided axis.
const EDGE: usize = 3;

/// Growing text, for which running out of memory is an error and not a trap.
pub struct TextBuffer {
    bytes: Vec<u8>,
    limit: usize,
    failure: Option<Error>,
}

impl Write for TextBuffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text).map_err(|error| {
            self.failure = Some(error);
            fmt::Error
        })
    }
}

impl TextBuffer {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit, failure: None }
    }

    /// Fails early if `bytes` more would exceed the limit.
    pub fn expect(&self, bytes: u64) -> Result<()> {
        ensure!(
            bytes <= (self.limit - self.bytes.len()) as u64,
            LimitExceeded,
            "the text would be over the limit of {} MiB",
            self.limit.div_ceil(1 << 20)
        );
        Ok(())
    }

    pub fn push(&mut self, text: &str) -> Result<()> {
        self.expect(text.len() as u64)?;
        memory::extend(&mut self.bytes, text.as_bytes())
    }

    /// Makes `write!(text, …)?` give this crate's error.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) -> Result<()> {
        let _ = fmt::write(self, arguments);
        self.failure.take().map_or(Ok(()), Err)
    }

    /// The fewest digits that read back as the same value of `dtype`.
    pub fn number(&mut self, value: f64, dtype: Dtype) -> Result<()> {
        if value.is_infinite() {
            return self.push(if value < 0.0 { "-Infinity" } else { "Infinity" });
        }
        match dtype {
            Dtype::Float16 | Dtype::Float32 => write!(self, "{:?}", value as f32)?,
            _ => write!(self, "{value:?}")?,
        }
        if self.bytes.ends_with(b".0") {
            self.bytes.truncate(self.bytes.len() - 2);
        }
        Ok(())
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

impl Tensor {
    /// A line for each stored entry, in storage order.
    pub fn dump(&self) -> Result<Vec<u8>> {
        let mut text = TextBuffer::new(MAX_STRING_BYTES);
        text.expect(self.stored()? as u64 * "[] = 0.000000".len() as u64)?;
        self.for_each(&mut |at, value| {
            let separator = if text.bytes.is_empty() { "" } else { "\n" };
            write!(text, "{separator}{at:?} = {value:.6}")
        })?;
        Ok(text.bytes)
    }

    /// The elements in braces, in logical order. Unless `full`, a large tensor shows only its edges.
    pub fn display(&self, compact: bool, full: bool) -> Result<Vec<u8>> {
        let shape = self.shape();
        let shown = |most: usize| shape.iter().map(|&n| n.clamp(1, most) as u64).product::<u64>();
        let text = TextBuffer::new(MAX_STRING_BYTES);
        let mut edge = usize::MAX / 2;
        let mut budget = u64::MAX;
        let mut checked = None;
        if full {
            text.expect(shown(usize::MAX).saturating_mul(2))?;
            checked =
                (self.form().layout == Layout::Compressed).then(|| self.snapshot()).transpose()?;
        } else if shown(usize::MAX) > MAX_UNELIDED {
            edge = (1..=EDGE).rev().find(|edge| shown(2 * edge) <= MAX_UNELIDED).unwrap_or(1);
            // Even the edges are too many at a high rank.
            budget = 2 * MAX_UNELIDED;
        }
        let tensor = checked.as_ref().unwrap_or(self);
        let mut printer = Printer { tensor, text, compact, edge, budget, at: [0; MAX_AXES] };
        printer.print(0)?;
        Ok(printer.text.bytes)
    }
}

struct Printer<'a> {
    tensor: &'a Tensor,
    text: TextBuffer,
    compact: bool,
    edge: usize,
    /// How many more elements or lists may be shown.
    budget: u64,
    at: [usize; MAX_AXES],
}

impl Printer<'_> {
    fn print(&mut self, axis: usize) -> Result<()> {
        let shape = self.tensor.shape();
        self.budget = self.budget.saturating_sub(1);
        let Some(&length) = shape.get(axis) else {
            return self.text.number(self.tensor.get(&self.at[..axis])?, self.tensor.dtype());
        };
        let on_lines = !self.compact && axis + 1 < shape.len() && length > 0;
        self.text.push("{")?;
        let mut next = 0;
        while next < length {
            self.text.push(if next > 0 { "," } else { "" })?;
            if on_lines {
                self.new_line(axis + 1)?;
            }
            if self.budget == 0 || (next == self.edge && length > 2 * self.edge) {
                self.text.push("...")?;
                next = if self.budget == 0 { length } else { length - self.edge };
            } else {
                self.at[axis] = next;
                self.print(axis + 1)?;
                next += 1;
            }
        }
        if on_lines {
            self.new_line(axis)?;
        }
        self.text.push("}")
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        self.text.push("\n")?;
        (0..depth).try_for_each(|_| self.text.push("    "))
    }
}
