//! scipy's sparse .npz: a ZIP of .npy arrays, one of which names the format of the rest.

use super::npy::Header;
use super::zip::{self, ZipEntry};
use super::{Purpose, npy};
use crate::error::{Error, Result, quoted};
use crate::tensor::{Builder, Dtype, Form, Layout, MAX_AXES, Shape, Tensor, Values, whole};
use crate::work::Work;
use crate::{ensure, error, memory};

struct NpzArchive<'a> {
    members: Vec<ZipEntry<'a>>,
    work: &'a Work,
}

impl NpzArchive<'_> {
    fn find(&self, name: &str) -> Result<&ZipEntry<'_>> {
        let found = self.members.iter().find(|member| member.name() == name.as_bytes());
        found.ok_or_else(|| error!(Parse, "the archive has no {name}, so it is not from save_npz"))
    }

    fn not_one_tensor(&self) -> Error {
        const MAX_SHOWN: usize = 20;
        let name = |member: &ZipEntry| {
            quoted(member.name().strip_suffix(b".npy").unwrap_or(member.name()))
        };
        let names: Vec<_> = self.members.iter().take(MAX_SHOWN).map(name).collect();
        let more = if self.members.len() > MAX_SHOWN { ", …" } else { "" };
        error!(
            Parse,
            "the archive holds {} arrays or files ({}{more}), not one sparse matrix: save the one \
             you want by itself, with numpy.save or scipy.sparse.save_npz",
            self.members.len(),
            names.join(", ")
        )
    }

    async fn tensor(&self, member: &ZipEntry<'_>) -> Result<Tensor> {
        let tensor = npy::read(&member.content(self.work).await?, self.work).await;
        tensor.map_err(|error| error.within(quoted(member.name())))
    }

    async fn array(&self, name: &str) -> Result<Values> {
        let tensor = self.tensor(self.find(name)?).await?;
        tensor.elements(tensor.dtype(), false)
    }

    async fn is_boolean(&self, name: &str) -> Result<bool> {
        let content = self.find(name)?.content(self.work).await?;
        Ok(Header::of_any_type(&content)?.is_boolean())
    }

    async fn format(&self) -> Result<Vec<u8>> {
        let content = self.find("format.npy")?.content(self.work).await?;
        // The string is ASCII, stored as bytes or as UTF-32 of either byte order, so drop the zeros.
        let text = content[Header::of_any_type(&content)?.length..].iter().take(64);
        Ok(text.copied().filter(|&byte| byte != 0).collect())
    }

    async fn shape(&self) -> Result<Shape> {
        let given = self.array("shape.npy").await?;
        let mut lengths = Vec::new();
        for axis in 0..given.count().min(MAX_AXES + 1) {
            lengths.push(whole(given.get(axis), "the length of an axis")?);
        }
        Shape::new(&lengths)
    }

    async fn coordinates(&self) -> Result<Values> {
        if self.find("coords.npy").is_ok() {
            return self.array("coords.npy").await;
        }
        let rows = self.array("row.npy").await?;
        let columns = self.array("col.npy").await?;
        let count = rows.count();
        ensure!(count == columns.count(), Parse, "row.npy and col.npy differ in length");
        let mut both = memory::with_capacity(count.saturating_mul(2))?;
        [rows, columns].iter().for_each(|axis| both.extend((0..count).map(|i| axis.get(i))));
        Ok(both.into())
    }
}

/// An archive of one array, as `numpy.savez` writes it, gives that array.
pub async fn read(bytes: &[u8], purpose: Purpose, work: &Work) -> Result<Tensor> {
    let opened = zip::open(bytes)?;
    let archive = NpzArchive { members: zip::members(&opened)?, work };
    if let [only] = &archive.members[..] {
        return archive.tensor(only).await;
    }
    if archive.find("format.npy").is_err() {
        return Err(archive.not_one_tensor());
    }
    let format = archive.format().await?;
    ensure!(
        matches!(&format[..], b"csr" | b"csc" | b"coo"),
        Unsupported,
        "scipy's {} format is not supported: save the matrix as csr, csc or coo",
        quoted(&format)
    );
    let shape = archive.shape().await?;
    let values = archive.array("data.npy").await?;
    purpose.check(&shape)?;
    let form =
        Form { layout: Layout::Compressed, dtype: values.dtype(), reversed: format == b"csc" };
    let is_boolean = values.dtype() == Dtype::Uint8 && archive.is_boolean("data.npy").await?;
    if !is_boolean {
        return assemble(&archive, &format, shape, form, &values).await;
    }
    // Duplicates are summed, but true + true is true. Sum in float32, since uint8 could overflow.
    let counted = Form { dtype: Dtype::Float32, ..form };
    let counts = assemble(&archive, &format, shape, counted, &values).await?;
    let mut flags = Builder::new(counts.shape().clone(), form, 0)?;
    counts.for_each(&mut |at, count| flags.push(at, count.min(1.0)))?;
    flags.finish()
}

async fn assemble(
    archive: &NpzArchive<'_>,
    format: &[u8],
    shape: Shape,
    form: Form,
    values: &Values,
) -> Result<Tensor> {
    let work = archive.work;
    if format == b"coo" {
        let coordinates = archive.coordinates().await?;
        return Tensor::from_coordinates(shape, form, &coordinates, values, work).await;
    }
    let offsets = archive.array("indptr.npy").await?;
    let indices = archive.array("indices.npy").await?;
    // scipy keeps a compressed vector as one row.
    let is_vector = shape.len() == 1;
    let shape = if is_vector { Shape::new(&[1, shape[0]])? } else { shape };
    shape.as_matrix("csr or csc")?;
    let matrix = Tensor::from_arrays(shape, form, [values, &offsets, &indices], work).await?;
    if is_vector { matrix.squeeze(Some(0)) } else { Ok(matrix) }
}

fn array(descr: &str, shape: &[usize], body: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = npy::start(descr, false, shape, body.len() as u64)?;
    bytes.extend_from_slice(body);
    Ok(bytes)
}

/// Writes int32 if the values fit, as scipy would, and otherwise int64.
fn integers(shape: &[usize], items: &[u32]) -> Result<Vec<u8>> {
    if items.iter().all(|&item| item <= i32::MAX as u32) {
        return array("<i4", shape, bytemuck::cast_slice(items));
    }
    let mut bytes = npy::start("<i8", false, shape, 8 * items.len() as u64)?;
    items.iter().for_each(|&item| bytes.extend_from_slice(&u64::from(item).to_le_bytes()));
    Ok(bytes)
}

/// CSR or CSC for a matrix, and COO for any other rank.
pub async fn write(tensor: &Tensor, work: &Work) -> Result<Vec<u8>> {
    let Form { dtype, reversed, .. } = tensor.form();
    // scipy has no float16 matrices.
    let dtype = if dtype == Dtype::Float16 { Dtype::Float32 } else { dtype };
    let descr = npy::descr(dtype);
    let rank = tensor.shape().len();
    ensure!(rank > 0, ShapeMismatch, "a sparse .npz file needs a tensor with at least one axis");
    let lengths: Vec<_> = tensor.shape().iter().map(|&length| length as u32).collect();
    let mut files = vec![
        ("shape.npy", integers(&[rank], &lengths)?),
        ("_is_array.npy", array("|b1", &[], &[1])?),
    ];
    if rank == 2 {
        let matrix = tensor.to_compressed(dtype, reversed)?;
        let (values, counts, indices) = matrix.arrays()?;
        files.extend([
            ("format.npy", array("|S3", &[], if reversed { b"csc" } else { b"csr" })?),
            ("indptr.npy", integers(&[counts.len()], counts)?),
            ("indices.npy", integers(&[indices.len()], indices)?),
            ("data.npy", array(descr, &[indices.len()], values)?),
        ]);
    } else {
        let layout = if tensor.is_dense() { Layout::Compressed } else { tensor.form().layout };
        let (coordinates, values) =
            tensor.convert(Form { layout, dtype, reversed })?.to_coordinates()?;
        files.extend([
            ("format.npy", array("|S3", &[], b"coo")?),
            ("coords.npy", integers(&[rank, values.count()], &coordinates)?),
            ("data.npy", array(descr, &[values.count()], values.bytes())?),
        ]);
    }
    zip::write(&files, work).await
}
