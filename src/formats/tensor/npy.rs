//! NumPy's .npy: a magic string, a version, a Python dictionary, and the elements.

use serde::Deserialize;

use super::{MAX_BYTES, check_length, output, unsigned};
use crate::error::{Result, quoted};
use crate::tensor::{Dense, Dtype, STEPS_PER_PAUSE, Shape, Tensor, Values, whole};
use crate::work::Work;
use crate::{ensure, error};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// A NumPy element type, and the [`Dtype`] that holds it.
#[derive(Clone, Copy)]
pub struct Element {
    size: usize,
    /// For an integer type, whether it is signed.
    integer: Option<bool>,
    big_endian: bool,
    dtype: Dtype,
}

impl Element {
    pub fn named(descr: &str) -> Result<Self> {
        let (order, code) = match descr.as_bytes() {
            [order @ (b'<' | b'>' | b'|' | b'='), code @ ..] => (*order, code),
            code => (b'=', code),
        };
        let refuse =
            |what| Err(error!(Unsupported, "{what} ({}) are not supported", quoted(descr)));
        let dtype = match code {
            b"b1" | b"u1" => Dtype::Uint8,
            b"i1" | b"i2" | b"u2" | b"i4" => Dtype::Int32,
            b"f2" => Dtype::Float16,
            b"f4" => Dtype::Float32,
            b"f8" | b"u4" | b"i8" | b"u8" => Dtype::Float64,
            [b'O', ..] => return refuse("pickled objects"),
            [b'c', ..] => return refuse("complex numbers"),
            _ => return refuse("elements of this type"),
        };
        let size = usize::from(code[1] - b'0');
        let integer = (code[0] != b'f').then_some(code[0] == b'i');
        Ok(Self { size, integer, big_endian: order == b'>', dtype })
    }

    pub async fn decode(self, bytes: &[u8], work: &Work) -> Result<Values> {
        let size = self.size;
        let count = bytes.len() / self.size;
        let mut values = Values::zeros(self.dtype, count)?;
        for start in (0..count).step_by(STEPS_PER_PAUSE) {
            let end = count.min(start + STEPS_PER_PAUSE);
            let source = &bytes[start * size..end * size];
            match self.integer {
                Some(signed) if self.dtype == Dtype::Float64 || size < self.dtype.size() => {
                    let mut writer = values.writer()?;
                    for (position, element) in (start..).zip(source.chunks_exact(size)) {
                        writer.set(position, self.widen(element, signed)?);
                    }
                }
                _ => {
                    let target = &mut values.bytes_mut()?[start * size..end * size];
                    target.copy_from_slice(source);
                    if self.big_endian {
                        target.chunks_exact_mut(size).for_each(<[u8]>::reverse);
                    }
                }
            }
            work.pause().await?;
        }
        Ok(values)
    }

    fn widen(self, element: &[u8], signed: bool) -> Result<f64> {
        let spare = 64 - 8 * self.size as u32;
        let bits = unsigned(element, 0, self.size).unwrap_or(0);
        let high = if self.big_endian { bits.swap_bytes() } else { bits << spare };
        let negative = signed && (high as i64) < 0;
        let magnitude = if negative { high.wrapping_neg() } else { high } >> spare;
        ensure!(
            magnitude.leading_zeros() + magnitude.trailing_zeros() >= 64 - f64::MANTISSA_DIGITS,
            Unsupported,
            "the 64-bit integer {}{magnitude} would change as a float64",
            if negative { "-" } else { "" }
        );
        Ok(if negative { -(magnitude as f64) } else { magnitude as f64 })
    }
}

pub struct Header {
    descr: String,
    fortran_order: bool,
    shape: Shape,
    /// Where the elements start.
    pub length: usize,
}

impl Header {
    /// Reads a header, and checks that the array is numeric and within the size limit.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let header = Self::of_any_type(bytes)?;
        let size = Element::named(&header.descr)?.dtype.size() as u64;
        ensure!(
            header.shape.size().saturating_mul(size) <= MAX_BYTES as u64,
            LimitExceeded,
            "an array of shape {} is over the limit of 2 GiB",
            header.shape
        );
        Ok(header)
    }

    pub fn of_any_type(bytes: &[u8]) -> Result<Self> {
        ensure!(
            bytes.starts_with(MAGIC),
            Parse,
            "this is not a .npy file: it lacks the magic string"
        );
        let cut = || error!(Parse, "the .npy file is cut short within its header");
        let size_bytes = match bytes.get(6).ok_or_else(cut)? {
            1 => 2,
            2 | 3 => 4,
            version => Err(error!(Unsupported, ".npy version {version} is not supported"))?,
        };
        let size = unsigned(bytes, 8, size_bytes).ok_or_else(cut)?;
        ensure!(
            size <= MAX_HEADER_BYTES,
            LimitExceeded,
            "the .npy header is over the limit of 64 KiB"
        );
        let length = 8 + size_bytes + size as usize;
        let text = bytes.get(8 + size_bytes..length).ok_or_else(cut)?;

        let Fields { descr, fortran_order, shape } = Fields::parse(text)?;
        let lengths = shape.into_iter().map(|length| whole(length, "the length of an axis"));
        let shape = Shape::new(&lengths.collect::<Result<Vec<_>>>()?)?;
        Ok(Self { descr, fortran_order, shape, length })
    }

    pub fn is_boolean(&self) -> bool {
        self.descr.ends_with("b1")
    }
}

#[derive(Deserialize)]
struct Fields {
    descr: String,
    fortran_order: bool,
    shape: Vec<f64>,
}

impl Fields {
    /// A plain array's header is JSON in Python's spelling. Python 2 wrote 3L for 3.
    fn parse(header: &[u8]) -> Result<Self> {
        const SPELLINGS: [(&str, &str); 8] = [
            ("L", ""),
            (",)", ")"),
            (",}", "}"),
            ("(", "["),
            (")", "]"),
            ("'", "\""),
            ("True", "true"),
            ("False", "false"),
        ];
        ensure!(!header.contains(&b'['), Unsupported, "structured arrays are not supported");
        let python: String = String::from_utf8_lossy(header).split_whitespace().collect();
        let json = SPELLINGS.iter().fold(python, |text, (from, to)| text.replace(from, to));
        crate::json::parse(json.as_bytes()).map_err(|_| {
            error!(
                Parse,
                "the .npy header has no valid descr, fortran_order and shape: {}",
                quoted(header)
            )
        })
    }
}

pub async fn read(bytes: &[u8], work: &Work) -> Result<Tensor> {
    let Header { descr, fortran_order, shape, length } = Header::read(bytes)?;
    let element = Element::named(&descr)?;
    check_length(bytes.len(), length as u64 + shape.size() * element.size as u64, "the .npy file")?;
    let values = element.decode(&bytes[length..], work).await?;
    Ok(Tensor::Dense(Dense::new(values, shape, fortran_order)?))
}

pub fn descr(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::Float16 => "<f2",
        Dtype::Float32 => "<f4",
        Dtype::Float64 => "<f8",
        Dtype::Int32 => "<i4",
        Dtype::Uint8 => "|u1",
    }
}

/// A version 1 header, with room for `body` more bytes.
pub fn start(descr: &str, fortran_order: bool, shape: &[usize], body: u64) -> Result<Vec<u8>> {
    let order = if fortran_order { "True" } else { "False" };
    let listed = format!("{shape:?}");
    let lengths = &listed[1..listed.len() - 1];
    let comma = if shape.len() == 1 { "," } else { "" };
    let text =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({lengths}{comma}), }}");
    let length = (10 + text.len() + 1).next_multiple_of(64);
    let mut bytes = output(body.saturating_add(length as u64))?;
    for part in [MAGIC, &[1, 0], &(length as u16 - 10).to_le_bytes(), text.as_bytes()] {
        bytes.extend_from_slice(part);
    }
    bytes.resize(length - 1, b' ');
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn write(tensor: &Tensor) -> Result<Vec<u8>> {
    let shape = tensor.shape();
    let dtype = tensor.dtype();
    let fortran_order = tensor.is_dense() && tensor.form().reversed;
    let body = shape.size().saturating_mul(dtype.size() as u64);
    let mut bytes = start(descr(dtype), fortran_order, shape, body)?;
    bytes.extend_from_slice(tensor.elements(dtype, fortran_order)?.bytes());
    Ok(bytes)
}
