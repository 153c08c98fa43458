use super::*;
use crate::error::Code;
use crate::random::Random;
use crate::tensor::{Builder, Dtype, Form, Layout, Shape};

const FORMATS: [Format; 7] = [
    Format::Npy,
    Format::Npz,
    Format::Mtx,
    Format::Tns,
    Format::EdgemlDense,
    Format::EdgemlSparse,
    Format::Ascii,
];

fn sample(layout: Layout) -> Tensor {
    let form = Form::row_major(layout, Dtype::Float32);
    let mut builder = Builder::new(Shape::new(&[3, 4]).unwrap(), form, 0).unwrap();
    for (at, value) in [([0, 0], 1.5), ([0, 2], -0.1), ([2, 1], 3e20), ([2, 3], 4.0)] {
        builder.push(&at, value).unwrap();
    }
    builder.finish().unwrap()
}

fn written(tensor: &Tensor, format: Format) -> Vec<u8> {
    work::finish(write(tensor, format, None, &Work::default())).unwrap()
}

#[test]
fn every_format_is_detected_and_read_back() {
    for layout in [Layout::Dense, Layout::Keyed, Layout::Compressed] {
        for format in FORMATS {
            let tensor = sample(layout);
            let same = read(&written(&tensor, format), None).unwrap();
            assert!(same.equals(&tensor).unwrap(), "{layout:?} as {format:?}");
        }
    }
}

#[test]
fn lines_are_the_same_however_they_are_cut() {
    let text = "\u{feff}a\r\n\r\nb 中\rc\n\nd";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (bytes, third) in [(text.as_bytes(), "b 中"), (&utf16[..], "b ?")] {
        for size in 1..bytes.len() {
            let mut lines = LineReader::for_head(bytes);
            let mut seen = Vec::new();
            let on_line = &mut |line: &[u8], _| {
                seen.push(String::from_utf8_lossy(line).into_owned());
                Ok(())
            };
            bytes.chunks(size).for_each(|chunk| lines.feed(chunk, on_line).unwrap());
            assert_eq!(lines.finish(on_line), Ok(6));
            assert_eq!(seen, ["a", "", third, "c", "", "d"]);
        }
    }
}

fn archive(arrays: &[(&str, &str, &[usize], &[u8])]) -> Vec<u8> {
    let file = |&(name, descr, shape, body): &(_, &str, &[usize], &[u8])| {
        (name, [&npy::start(descr, false, shape, 0).unwrap(), body].concat())
    };
    work::finish(zip::write(&Vec::from_iter(arrays.iter().map(file)), &Work::default())).unwrap()
}

#[test]
fn a_repeated_boolean_entry_is_still_true() {
    let bytes = archive(&[
        ("format.npy", "|S3", &[], b"coo"),
        ("shape.npy", "|u1", &[2], &[2, 2]),
        ("row.npy", "|u1", &[256], &[1; 256]),
        ("col.npy", "|u1", &[256], &[0; 256]),
        ("data.npy", "|b1", &[256], &[1; 256]),
    ]);
    let tensor = read(&bytes, None).unwrap();
    assert_eq!((tensor.get(&[1, 0]), tensor.dtype()), (Ok(1.0), Dtype::Uint8));
}

#[test]
fn an_archive_of_plain_arrays_is_refused_with_their_names() {
    let bytes = archive(&[("x.npy", "|u1", &[1], &[1]), ("y.npy", "|u1", &[1], &[1])]);
    assert!(read(&bytes, None).err().unwrap().message.contains("(\"x\", \"y\")"));
}

#[test]
fn a_binary_file_cut_anywhere_is_refused() {
    for format in [Format::Npy, Format::Npz, Format::EdgemlDense, Format::EdgemlSparse] {
        let bytes = written(&sample(Layout::Compressed), format);
        for length in 0..bytes.len() {
            let code = read(&bytes[..length], Some(format)).err().map(|error| error.code);
            assert_eq!(code, Some(Code::Parse), "{format:?} cut to {length}");
        }
    }
}

#[test]
fn a_damaged_file_gives_an_error_or_a_sound_tensor() {
    let mut random = Random::new(5);
    for format in FORMATS {
        let original = written(&sample(Layout::Compressed), format);
        for round in 0..3000 {
            let mut bytes = original.clone();
            for _ in 0..=random.below(3) {
                let at = random.below(bytes.len());
                let alphabet = b"0129-.e \t\n#%,\0\xff";
                match random.below(3) {
                    0 => bytes[at] ^= 1 << random.below(8),
                    1 => bytes[at] = alphabet[random.below(alphabet.len())],
                    _ => drop(bytes.remove(at)),
                }
            }
            match read(&bytes, (round % 2 == 0).then_some(format)) {
                Ok(tensor) => tensor.for_each(&mut |at, _| tensor.shape().check_index(at)).unwrap(),
                Err(error) => assert!(!error.message.is_empty()),
            }
        }
    }
}
