use super::*;
use crate::data::{Label, Labels};
use crate::error::{Code, Error};
use crate::features::Recipe;
use crate::random::Random;
use crate::tensor::Matrix;
use crate::work::{finish, on_pool};

fn read_with(text: &str, options: LibsvmOptions) -> Result<Dataset> {
    finish(read_libsvm(text.as_bytes(), options, &Work::default()))
}

fn read(text: &str) -> Result<Dataset> {
    read_with(text, LibsvmOptions::default())
}

fn matrix(data: &Dataset) -> Matrix {
    finish(Recipe::fit(data.features(), &Work::default())).unwrap().1
}

fn entries(x: &Matrix, row: usize) -> Vec<(usize, f32)> {
    let mut entries = Vec::new();
    x.row(row).for_each(|j, value| entries.push((j, value)));
    entries
}

fn read_in_chunks(text: &[u8], size: usize) -> Result<Dataset> {
    let work = Work::default();
    let mut reader = LibsvmReader::default();
    text.chunks(size).try_for_each(|chunk| finish(reader.feed(chunk, &work)))?;
    finish(reader.end(&work))?;
    reader.take()
}

#[test]
fn ordinary_oddities_are_read() {
    let data = read("# head\n\n1 3:1 1:2 # c\n\t-1\n+1 qid:72048431380967004\t1:2e0#c").unwrap();
    let x = matrix(&data);
    assert_eq!(data.labels().unwrap(), &Labels::Numbers(vec![1.0, -1.0, 1.0]));
    assert_eq!(entries(&x, 0), [(0, 2.0), (2, 1.0)]);
    assert_eq!((entries(&x, 1), entries(&x, 2)), (vec![], vec![(0, 2.0)]));
}

#[test]
fn indices_and_query_ids_may_have_a_sign() {
    let x = matrix(&read("1 qid:-3 +1:1 +3:+2\n0 qid:+4 2:1\n").unwrap());
    assert_eq!((entries(&x, 0), entries(&x, 1)), (vec![(0, 1.0), (2, 2.0)], vec![(1, 1.0)]));
}

#[test]
fn faults_give_their_line_and_cause() {
    let cases = [
        ("1 1:1 1:2", Code::Parse, "index 1 is given twice"),
        ("1 2147483648:1", Code::LimitExceeded, "limit of 268435456"),
        ("1 99999999999999999999999:1", Code::LimitExceeded, "limit of 268435456"),
        ("1 1:nan", Code::InvalidData, "not a finite float32"),
        ("1 1:1e39", Code::InvalidData, "not a finite float32"),
        ("nan 1:1", Code::InvalidData, "not finite"),
        ("1 1:", Code::Parse, "not a number"),
        ("1 1:0,5", Code::Parse, "decimal point"),
        ("1 1:2:3", Code::Parse, "not a number"),
        ("1 -1:2", Code::Parse, "whole number"),
        ("python 1:1", Code::Parse, "not a number, as other labels are"),
        ("1 7", Code::Parse, "expected index:value"),
        ("1:2 3:4", Code::Parse, "not with a label"),
        ("a,b 3:4", Code::Unsupported, "readTable"),
    ];
    for (line, code, cause) in cases {
        for tail in ["", &"\n1 1:1".repeat(20)] {
            let error = read(&format!("1 1:1\r\n\r{line}{tail}")).unwrap_err();
            assert_eq!((error.code, error.line), (code, Some(3)), "{line}");
            assert!(error.message.contains(cause), "{line}: {}", error.message);
        }
    }
}

#[test]
fn options_bound_the_indices() {
    let with = |text, zero_based, features| read_with(text, LibsvmOptions { zero_based, features });
    let line = |result: Result<Dataset>| result.map(|_| ()).map_err(|error: Error| error.line);
    assert_eq!(matrix(&with("1 3:1", None, Some(3)).unwrap()).columns(), 3);
    assert_eq!(matrix(&with("1 1:1", Some(true), Some(9)).unwrap()).columns(), 9);
    assert_eq!(line(with("1\n1 4:1", None, Some(3))), Err(Some(2)));
    assert_eq!(line(with("1\n1 3:1\n1 0:1", None, Some(3))), Err(Some(2)));
    assert_eq!(line(with("1 0:1", Some(false), None)), Err(Some(1)));
}

#[test]
fn a_guess_never_shifts_one_file_against_another() {
    let work = Work::default();
    let with_zero = read("1 0:5 2:1").unwrap();
    let without = read("1 2:1").unwrap();
    for (learn, test, column) in [(&with_zero, &without, 2), (&without, &with_zero, 1)] {
        let (recipe, x) = finish(Recipe::fit(learn.features(), &work)).unwrap();
        let applied = finish(recipe.apply(test.features(), &work)).unwrap();
        assert_eq!(entries(&x, 0).last(), Some(&(column, 1.0)));
        assert_eq!(entries(&applied, 0).last(), Some(&(column, 1.0)));
    }
}

#[test]
fn chunks_may_end_at_any_byte() {
    let text = "\u{feff}中文 1:0.5 2:1\r\n\r\nb 3:-2\rb 1:1\r\n";
    let whole = read(text).unwrap();
    assert_eq!(whole.labels().unwrap().get(0), Label::Text("中文".into()));
    assert_eq!(whole.rows(), 3);
    for size in 1..text.len() {
        let cut = read_in_chunks(text.as_bytes(), size).unwrap();
        assert_eq!((matrix(&cut), cut.labels()), (matrix(&whole), whole.labels()));
        let broken = read_in_chunks(format!("{text}b x").as_bytes(), size);
        assert_eq!(broken.unwrap_err().line, Some(5));
    }
}

#[test]
fn values_round_as_the_standard_library_does() {
    let mut random = Random::new(1);
    let mut spell = || {
        let value = (random.unit() - 0.5) * 10f64.powi(random.below(24) as i32 - 12);
        match random.below(4) {
            0 => format!("{value}"),
            1 => format!("{}", value as f32),
            2 => format!("{value:e}"),
            _ => format!("{value:.0$}", random.below(12)),
        }
    };
    let values: Vec<String> = (0..60_000).map(|_| spell()).collect();
    let text: String =
        values.chunks(3).map(|v| format!("1 1:{} 22:{} 333:{}\n", v[0], v[1], v[2])).collect();
    let data =
        on_pool(3, async |work| read_libsvm(text.as_bytes(), Default::default(), work).await);
    let expected = values.iter().map(|value| value.parse::<f32>().unwrap()).filter(|&x| x != 0.0);
    assert_eq!(matrix(&data.unwrap()).values(), expected.collect::<Vec<_>>());
}

#[test]
fn mangled_text_is_read_or_refused_the_same_however_it_is_cut() {
    let mut random = Random::new(2);
    for _ in 0..3000 {
        let mut text =
            b"1 1:0.25 17:3 # c\r\n-1 qid:3 2:-1.000000001234567891 400:1e-3\n".repeat(2);
        for _ in 0..=random.below(3) {
            let at = random.below(text.len());
            text[at] = b"0:. \n\r#-e\xff\x009"[random.below(12)];
        }
        let [whole, cut] = [text.len(), 1 + random.below(20)]
            .map(|size| read_in_chunks(&text, size).map(|data| matrix(&data)));
        assert_eq!(whole, cut);
    }
}

#[test]
fn utf16_is_read_however_it_is_cut() {
    let bytes: Vec<u8> =
        "\u{feff}1 2:3\r\n-1 1:4".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for size in 1..=bytes.len() {
        assert_eq!(matrix(&read_in_chunks(&bytes, size).unwrap()).values(), [3.0, 4.0]);
    }
}
