//! Detects a file's format, and names the formats that cannot be read.

use super::decode::decode_head;
use crate::error::{Error, Result};
use crate::{ensure, error};

pub const FAST_TEXT_LABEL: &str = "__label__";
const SAMPLE_LINES: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// CSV, TSV and the like.
    Delimited,
    Json,
    FastText,
    Parquet,
    Arrow,
    Xlsx,
    Libsvm,
    Model,
    Liblinear,
    Npy,
    Npz,
    Mtx,
    Tns,
    /// Not text, and with no magic number, such as an EdgeML buffer.
    Binary,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Delimited => "csv",
            Self::Json => "json",
            Self::FastText => "fasttext",
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
            Self::Xlsx => "xlsx",
            Self::Libsvm => "libsvm",
            Self::Model => "model",
            Self::Liblinear => "liblinear",
            Self::Npy => "npy",
            Self::Npz => "npz",
            Self::Mtx => "mtx",
            Self::Tns => "tns",
            Self::Binary => "binary",
        }
    }

    /// The error for a file of this format where text of rows is expected.
    pub fn misplaced(self) -> Error {
        let (what, reader) = match self {
            Self::Parquet => ("Parquet", "readTable"),
            Self::Arrow => ("Arrow", "readTable"),
            Self::Xlsx => ("a workbook", "readTable"),
            Self::Model => ("a saved model", "Model.fromBytes"),
            Self::Liblinear => ("a LIBLINEAR model", "Model.fromLiblinear"),
            Self::Libsvm => ("libsvm text", "readLibsvm"),
            _ => ("a tensor", "readTensor"),
        };
        error!(Unsupported, "this is {what}: read it with {reader}")
    }
}

fn unreadable(what: &str, mend: &str) -> Error {
    error!(Unsupported, "this is {what}, which cannot be read: {mend}")
}

/// Detects a format by the file's magic number.
pub fn by_mark(head: &[u8]) -> Result<Option<Format>> {
    const SAVE: &str = "save its rows as CSV or Parquet";
    const RESAVE: &str = "save its rows as xlsx, CSV or Parquet";
    const UNPACK: &str = "unpack it, or compress it with gzip";
    const IMAGE: &str = "give its pixels as rows of numbers";
    let has = |word: &str| head.windows(word.len()).any(|part| part == word.as_bytes());
    let (what, mend) = match head {
        [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => return Ok(Some(Format::Parquet)),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
            return Ok(Some(Format::Arrow));
        }
        [b'S', b'Y', b'M', b'S', b'G', b'D', _, 0, ..] => return Ok(Some(Format::Model)),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return Ok(Some(Format::Npy)),
        [b'P', b'K', 3, 4, ..] if has(".npy") => return Ok(Some(Format::Npz)),
        [b'P', b'K', 3, 4, ..] if has("opendocument.spreadsheet") => {
            ("an OpenDocument workbook", RESAVE)
        }
        [b'P', b'K', 3, 4, ..] if has("xl/") || has("[Content_Types]") => {
            return Ok(Some(Format::Xlsx));
        }
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => ("a ZIP archive", UNPACK),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            ("an old or encrypted Excel workbook or Office document", RESAVE)
        }
        [b'P', b'A', b'R', b'E', _, ..] if !head[..head.len().min(64)].is_ascii() && has("\0") => {
            ("encrypted Parquet", "decrypt it")
        }
        [b'%', b'P', b'D', b'F', b'-', ..] => ("a PDF", SAVE),
        [0x89, b'P', b'N', b'G', ..] => ("a PNG image", IMAGE),
        [0xff, 0xd8, 0xff, ..] => ("a JPEG image", IMAGE),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => ("a GIF image", IMAGE),
        [b'I', b'I', b'*', 0, ..] | [b'M', b'M', 0, b'*', ..] => ("a TIFF image", IMAGE),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("a WebP image", IMAGE),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72, ..] => {
            ("a bzip2 (.bz2) file", UNPACK)
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("an xz (.xz) file", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("a Zstandard (.zst) file", UNPACK),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("a 7-Zip archive", UNPACK),
        [b'R', b'a', b'r', b'!', 0x1a, ..] => ("a RAR archive", UNPACK),
        [0x89, b'H', b'D', b'F', ..] => ("an HDF5 file", SAVE),
        [b'O', b'b', b'j', 1, ..] => ("an Avro file", SAVE),
        [0x80, 4 | 5, 0x95, ..] => ("a Python pickle", SAVE),
        _ if head.starts_with(b"SQLite format 3\0") => ("an SQLite database", SAVE),
        _ if head.get(257..262) == Some(b"ustar") && has("\0") => ("a tar archive", UNPACK),
        _ => return Ok(None),
    };
    Err(unreadable(what, mend))
}

/// `label [weight] [tag]|namespace feature:value …`
fn is_vowpal_wabbit(line: &str) -> bool {
    let Some((head, features)) = line.split_once('|') else { return false };
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let has_value = |word: &str| {
        word.split_once(':').is_some_and(|(name, value)| !is_number(name) && is_number(value))
    };
    let has_namespace = head.ends_with(' ') && !features.starts_with(' ') && features.contains(' ');
    head.split(' ').next().is_some_and(is_number)
        && !head.contains([',', ';', '\t'])
        && (has_namespace || features.split([' ', '|']).any(has_value))
}

/// `label [qid:n] index:value …`
fn is_libsvm(line: &str) -> bool {
    let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
    let Some(label) = words.next() else { return false };
    let is_entry = |word: &str| {
        word.split_once(':')
            .is_some_and(|(index, _)| index == "qid" || index.parse::<u64>().is_ok())
    };
    let is_label =
        !label.contains([',', ';']) || label.split(',').all(|part| part.parse::<i64>().is_ok());
    match words.next() {
        Some(first) => is_label && is_entry(first) && words.next().is_none_or(is_entry),
        None => label.parse::<f64>().is_ok(),
    }
}

fn sample(text: &str) -> impl Iterator<Item = &str> + Clone {
    let is_comment =
        |line: &str| ["#", "//", "```", "%"].iter().any(|start| line.starts_with(start));
    text.lines()
        .map(str::trim)
        .filter(move |line| !line.is_empty() && !is_comment(line))
        .take(SAMPLE_LINES)
}

/// Detects a format by the syntax of the first lines; `None` if they are not clearly any.
pub fn by_lines(text: &str) -> Result<Option<Format>> {
    let lines = sample(text);
    let mut signs = lines.clone().flat_map(str::chars).filter(|c| !c.is_whitespace());
    if let (Some('{'), Some('"' | '}' | '\'')) | (Some('['), Some('{' | ']')) =
        (signs.next(), signs.next())
    {
        return Ok(Some(Format::Json));
    }
    let first = lines.clone().next().unwrap_or_default();
    let starts =
        |start: &str| first.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    let most = |test: fn(&str) -> bool| {
        2 * lines.clone().filter(|line| test(line)).count() > lines.clone().count()
    };
    let is_labelled =
        |line: &str| line.split_whitespace().any(|word| word.starts_with(FAST_TEXT_LABEL));
    if is_labelled(first) && most(is_labelled) {
        return Ok(Some(Format::FastText));
    }
    let (what, mend) = if starts("@relation") {
        ("ARFF", "save its rows as CSV")
    } else if starts("<!doctype html") || starts("<html") {
        ("a web page (HTML)", "give the address of the raw file")
    } else if starts("<?xml") {
        ("XML", "save its rows as CSV or JSON Lines")
    } else if starts("version https://git-lfs") {
        ("a Git LFS pointer", "fetch the file with git lfs pull")
    } else if is_vowpal_wabbit(first) && most(is_vowpal_wabbit) {
        (
            "Vowpal Wabbit's format",
            "save its rows as CSV or libsvm. If it is a table, pass delimiter",
        )
    } else {
        return Ok(None);
    };
    Err(unreadable(what, mend))
}

/// Detects a format from a file's first bytes, after any gunzipping, and from its extension.
pub fn detect(head: &[u8], extension: &str) -> Result<Format> {
    if let Some(format) = by_mark(head)? {
        return Ok(format);
    }
    let text = decode_head(head)?;
    if text.contains('\0') || (text.is_empty() && head.contains(&0)) {
        ensure!(
            extension != "parquet",
            Parse,
            "this is not a Parquet file, or its start is damaged"
        );
        return Ok(Format::Binary);
    }
    if text.starts_with("solver_type ") {
        return Ok(Format::Liblinear);
    }
    if text.get(..14).is_some_and(|start| start.eq_ignore_ascii_case("%%MatrixMarket")) {
        return Ok(Format::Mtx);
    }
    Ok(match (by_lines(&text)?, extension) {
        (Some(format), _) => format,
        (_, "csv" | "tsv") => Format::Delimited,
        (_, "json" | "jsonl" | "ndjson") => Format::Json,
        (_, "svm" | "libsvm" | "svmlight") => Format::Libsvm,
        (_, "mtx") => Format::Mtx,
        (_, "tns") => Format::Tns,
        // If at least half of the lines look like libsvm, its reader gives the best error for the rest.
        _ if 2 * sample(&text).filter(|line| is_libsvm(line)).count() >= sample(&text).count() => {
            Format::Libsvm
        }
        _ => Format::Delimited,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_told_by_their_content() {
        let cases: [(&[u8], &str); 10] = [
            (b"1 3:1 9:2\n-1\n", "libsvm"),
            (b"1,4 3:1\n2 qid:1 5:1 # note\n", "libsvm"),
            (b"label,at\n1,10:30\n", "csv"),
            (b"1 | a b\n0 | c d\n", "csv"),
            (b"\xff\xfe{\0\"\0a\0", "json"),
            (b"good film __label__1\n", "fasttext"),
            (b"PAR1\x15\x04", "parquet"),
            (b"PAR1,PAR2\n1,2\n", "csv"),
            (b"%%MatrixMarket matrix\n", "mtx"),
            (b"\x02\0\0\0\0\0\0\0\x03", "binary"),
        ];
        for (head, name) in cases {
            assert_eq!(detect(head, "").map(Format::name), Ok(name), "{}", head.escape_ascii());
        }
    }
}
