use super::*;
use crate::data::{ColumnKey, Features, Kind, Labels, Naming, Table};
use crate::features::Recipe;
use crate::formats::model::SavedRecipe;
use crate::random::Random;
use crate::tensor::Matrix;
use crate::work::{finish, on_pool};

fn labelled(name: &str) -> TableOptions {
    TableOptions { kinds: vec![(ColumnKey::Name(name.into()), Kind::Label)], ..Default::default() }
}

fn read_with(text: impl AsRef<[u8]>, options: TableOptions) -> Result<Dataset> {
    finish(read_table(text.as_ref(), options, &Work::default()))
}

fn read(text: &str) -> Result<Dataset> {
    read_with(text, TableOptions::default())
}

fn table(data: &Dataset) -> &Table {
    let Features::Table(table) = data.features() else { unreachable!() };
    table
}

fn cells(data: &Dataset, column: usize) -> Vec<String> {
    (0..data.rows()).map(|row| table(data).columns[column].cell(row).into()).collect()
}

fn fit(data: &Dataset) -> Result<(Recipe, Matrix)> {
    finish(Recipe::fit(data.features(), &Work::default()))
}

/// Each row as `name value` pairs.
fn features(recipe: &Recipe, data: &Dataset) -> Result<Vec<String>> {
    let x = finish(recipe.apply(data.features(), &Work::default()))?;
    let row = |row| {
        let mut entries = Vec::new();
        x.row(row)
            .for_each(|j, v| entries.push(format!("{} {v:.3}", recipe.feature_name(j).unwrap())));
        entries.join(", ")
    };
    Ok((0..x.rows()).map(row).collect())
}

fn outcome(data: Result<Dataset>) -> Result<(Labels, Matrix)> {
    let data = data?;
    Ok((data.labels()?.clone(), fit(&data)?.1))
}

const CLEAN: &str = "kind,price,city,note\na,1234.5,Zürich,\"one, two three\"\nb,?,Paris,two two four\nb,0.5,,five six one\n";

#[test]
fn files_as_people_save_them_equal_a_clean_one() {
    let semicolons = "kind;price;city;note\na;1.234,5;Zürich;one, two three\nb;NA;Paris;two two four\nb;0,5;;five six one";
    let variants = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,,\n"),
        CLEAN.replace(",\"", ", \"").replace("kind,", " KIND ,").replace('ü', "u\u{308}"),
        CLEAN.replace(", two", ",\ntwo").replace("1234.5", "\"1,234.5\""),
        format!("Sales, 2024\n\n# a \"comment\n{CLEAN}"),
        format!("Sales,,,\nExported,today,,\n,,,\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("sep=;\n{semicolons}"),
        semicolons.replace(';', "\t"),
        r#"{"kind":"a","price":1234.5,"city":"Z\u00fcrich","note":"one, two three"}
           {"note":"two two four","city":"Paris","kind":"b"}
           {"kind":"b","price":"0.5","city":null,"note":"five six one"}"#
            .into(),
    ];
    let clean = outcome(read_with(CLEAN, labelled("kind"))).unwrap();
    for text in variants {
        assert_eq!(outcome(read_with(&text, labelled("kind"))).as_ref(), Ok(&clean), "{text}");
        let unaided = read(&text).unwrap();
        assert_eq!(cells(&unaided, 0), ["a", "b", "b"], "{text}");
    }
}

#[test]
fn features_follow_the_documented_formulas() {
    let data = read_with(CLEAN, labelled("kind")).unwrap();
    let (recipe, _) = fit(&data).unwrap();
    // "four" is 1 + ln 2, and "two" is (1 + ln 2)(1 + ln 4/3).
    assert_eq!(
        features(&recipe, &data).unwrap()[1],
        "price 617.500, price (missing) 1.000, city=Paris 1.000, note: two 0.790, note: four 0.613"
    );
    let other = read("Note,extra,CITY,price\nseven five,x,Rome,2\n").unwrap();
    // This text is shorter than any training row, so it is divided by the shortest's norm.
    assert_eq!(features(&recipe, &other).unwrap(), ["price 2.000, note: five 0.681"]);
    let lacking = features(&recipe, &read("note,price\nx,1\n").unwrap()).unwrap_err();
    assert!(lacking.message.starts_with("there is no column \"city\""), "{lacking}");
}

#[test]
fn columns_without_names_match_by_position() {
    let (recipe, _) = fit(&read("// about\n0\t5\t1\n1\t?\t2\n").unwrap()).unwrap();
    for text in ["1\t3\t4\n", "3\t4\n"] {
        assert_eq!(
            features(&recipe, &read(text).unwrap()).unwrap(),
            ["column 1 3.000, column 2 4.000"]
        );
    }
}

#[test]
fn a_delimiter_that_ends_each_line_shifts_no_column() {
    for learn in ["0,5,1\n1,6,2\n", "0,5,1,\n1,6,2,\n"] {
        let (recipe, _) = fit(&read(learn).unwrap()).unwrap();
        let first_row = |text| features(&recipe, &read(text).unwrap()).map(|rows| rows[0].clone());
        for text in ["1,3,4\n", "1,3,4,\n", "3,4\n"] {
            assert_eq!(first_row(text).unwrap(), "column 1 3.000, column 2 4.000");
        }
        assert!(first_row("3,4,\n5,6,\n").unwrap_err().message.contains("last column is empty"));
    }
}

#[test]
fn quotes_are_read_as_the_file_means_them() {
    let data = read("label,text\nx,\"a,\n\"\"b\"\"\"\ny,5\" disk\n").unwrap();
    assert_eq!(cells(&data, 1), ["a,\n\"b\"", "5\" disk"]);
    let raw = ["\"open", "shut\"", "\"a\" b", "\"never shut", "last"];
    let text: String = raw.iter().map(|text| format!("ham\t{text}\n")).collect();
    assert_eq!(cells(&read(&text).unwrap(), 1), raw);
    assert_eq!(
        cells(&read("label\ttext\nx\t\"a\nb\"\ny\t\"c\td\"\n").unwrap(), 1),
        ["a\nb", "c\td"]
    );
}

#[test]
fn rows_that_start_with_a_hash_are_not_comments() {
    let data = read("# about, this\n#a is good,1\n#b too,1\nc,0\n#d,0\n").unwrap();
    assert_eq!(cells(&data, 0), ["#a is good", "#b too", "c", "#d"]);
}

#[test]
fn one_column_of_text_keeps_its_commas() {
    let data = read("text\nyes, please\nno, thanks\n").unwrap();
    assert_eq!(
        (cells(&data, 0).join("|"), table(&data).naming),
        ("yes, please|no, thanks".into(), Naming::Header)
    );
}

#[test]
fn faults_give_their_line_and_cause() {
    let cases = [
        ("label,a\nx,1\ny\n", 3, "has 1 fields, and line 1 has 2"),
        ("label,a\nx,1,2\ny,3,4\n", 2, "has 3 fields"),
        ("label,a\nx,\"1\n\n", 2, "never closed"),
        ("label,a\nx,\"one\ny,\"two\"\n", 2, "after its closing quote"),
        ("label;a\nx;1,234\ny;2\n", 2, "pass decimal"),
        ("label,a\nx,1\ny,2\nx,oops\n", 4, "\"oops\" is not a finite number"),
        ("label,a\nx,1 kg\ny,2 kg\n", 2, "\"1 kg\" is not a finite number"),
        ("label,a\nx,1e39\n", 2, "not a finite number"),
        ("label,a\nx,1\n,2\n", 3, "is missing"),
        ("label,a\nham,1\nHam,2\n", 3, "look like one class"),
        ("label,a\nx,1\ny,2\nTotal,3\n", 4, "totals"),
        ("\ny,1,2\n3,4,5\n", 2, "pass header"),
        ("{\"label\":1}\n{\"label\":\n", 2, "cut short"),
        ("[{\"label\":1},\n{\n\"label\" 1}]", 3, "not valid JSON"),
        ("[{\"label\":1},\n", 1, "never closed"),
        ("{\"a\":1}\n{\"a\":1,\"a\":2}", 2, "given twice"),
        (&format!("{{\"a\":{}1{}}}", "[".repeat(99_999), "]".repeat(99_999)), 1, "16 levels"),
        (&format!("label,a\n{}", ",".repeat(MAX_COLUMNS)), 2, "65536 columns"),
    ];
    for (text, line, cause) in cases {
        let error = outcome(read(text)).unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn where_chunks_are_cut_does_not_matter() {
    let text = format!("\u{feff}label,text\r\n{}", "中,\"文,\r\n\"\"b\"\"\"\r\n".repeat(4000));
    let whole = read(&text).unwrap();
    assert_eq!(whole.rows(), 4000);
    for size in [1, 2, 7, 70_000] {
        let work = Work::default();
        let mut reader = TableReader::new(Default::default()).unwrap();
        text.as_bytes().chunks(size).for_each(|chunk| finish(reader.feed(chunk, &work)).unwrap());
        reader.end(&work).unwrap();
        let data = finish(reader.take(&work)).unwrap();
        assert!(table(&data).origins == table(&whole).origins, "{size}");
        assert!((0..2).all(|column| cells(&data, column) == cells(&whole, column)), "{size}");
    }
}

#[test]
fn a_stream_keeps_its_kinds_and_has_room_for_new_terms() {
    let options = TableOptions { input: InputKind::Stream, ..Default::default() };
    let work = Work::default();
    let mut reader = TableReader::new(options).unwrap();
    // Each text has a word of its own, since copies of one text count as one row.
    let lines = (0..5000).map(|row| format!("x,a,one two three w{row}\n"));
    let first = format!("label,c,t\n{}", lines.collect::<String>());
    finish(reader.feed(first.as_bytes(), &work)).unwrap();
    let (recipe, _) = fit(&finish(reader.take(&work)).unwrap()).unwrap();
    finish(reader.feed(b"y,7,two\ny,a,new", &work)).unwrap();
    reader.end(&work).unwrap();
    let rows = features(&recipe, &finish(reader.take(&work)).unwrap()).unwrap();
    // A short text is divided by the training rows' norm, √(3 + (1 + ln 2500.5)²).
    assert!(rows[0].starts_with("c=(hash ") && rows[0].ends_with("t: two 0.111"), "{rows:?}");
    assert!(rows[1].starts_with("c=a 1.000, t: (hash "), "{rows:?}");
}

#[test]
fn features_are_the_same_at_any_pool_size_and_after_saving() {
    let mut random = Random::new(1);
    let mut text = String::from("label,n,t\n");
    for row in 0..6000 {
        let words: Vec<_> = (0..20).map(|_| format!("w{}", random.below(9000))).collect();
        text += &format!("{},{},{}\n", row % 2, random.unit(), words.join(" "));
    }
    let data = read(&text).unwrap();
    let (recipe, x) = fit(&data).unwrap();
    assert!(
        on_pool(3, async |work| Recipe::fit(data.features(), work).await).unwrap()
            == (recipe.clone(), x.clone())
    );
    let restored = loaded(&saved(&recipe)).unwrap();
    assert!(finish(restored.apply(data.features(), &Work::default())).unwrap() == x);
}

#[test]
fn damaged_files_and_recipes_never_panic() {
    let mut random = Random::new(2);
    let json = "{\"label\":true,\"a\":{\"b\":[1,\"é\"]}}\n{\"label\":false}";
    let data = read_with(CLEAN, labelled("kind")).unwrap();
    let saved = saved(&fit(&data).unwrap().0);
    let mut files = 0;
    let mut recipes = 0;
    for round in 0..24_000 {
        let mut bytes = [CLEAN.as_bytes(), json.as_bytes(), &saved][round % 3].to_vec();
        for _ in 0..=random.below(4) {
            let at = random.below(bytes.len());
            let signs = b"\"\n\t,;#{}[ 1.\0\x01\x7f\xe9";
            bytes[at] = signs[random.below(signs.len())];
        }
        if round % 3 < 2 {
            bytes.truncate(1 + random.below(2 * bytes.len()));
            files += usize::from(
                read_with(&bytes, Default::default()).and_then(|data| fit(&data)).is_ok(),
            );
        } else if let Some(recipe) = loaded(&bytes).filter(|r| r.check().is_ok()) {
            recipes += usize::from(features(&recipe, &data).is_ok());
        }
    }
    assert!(files > 100 && recipes > 100, "{files} files and {recipes} recipes were used");
}

fn saved(recipe: &Recipe) -> Vec<u8> {
    serde_json::to_vec(&SavedRecipe::of(recipe).unwrap()).unwrap()
}

fn loaded(json: &[u8]) -> Option<Recipe> {
    crate::json::parse::<SavedRecipe>(json).ok()?.restore().ok()
}

#[test]
fn a_sample_is_the_same_whether_or_not_the_other_rows_are_parsed() {
    let row = |row| match row % 50 {
        0 => format!("{row},\"two\nlines, quoted\"\n"),
        _ => format!("{row},plain\n"),
    };
    let text: String = ["label,note\n".into()].into_iter().chain((0..60_000).map(row)).collect();
    let sample = |chunk_bytes| {
        on_pool(2, async |work| {
            let mut reader = TableReader::new(TableOptions::default())?;
            for chunk in text.as_bytes().chunks(chunk_bytes) {
                reader.feed(chunk, work).await?;
                reader.thin(0, work)?;
            }
            reader.end(work)?;
            reader.thin(0, work)?;
            reader.take(work).await.map(|data| [cells(&data, 0), cells(&data, 1)])
        })
    };
    let whole = sample(usize::MAX).unwrap();
    assert!((900..=2000).contains(&whole[0].len()));
    assert_eq!(sample(150_000).unwrap(), whole);
}

#[test]
fn cells_of_any_length_come_back_from_a_table_of_any_width() {
    let spellings =
        ["", "a", " a ", "a\0", "\0", "12345678", "123456789", "éééé", "ééééé", "  12345678"];
    for width in [2, 70, 5000] {
        let cell = |row: usize, column: usize| {
            spellings[(row * row + column * (row + 1)) % spellings.len()]
        };
        let line = |row| {
            (1..width).fold("x".to_owned(), |line, column| line + "," + cell(row, column)) + "\n"
        };
        let names: Vec<_> = (1..width).map(|column| format!("c{column}")).collect();
        let text = format!("label,{}\n{}", names.join(","), (0..150).map(line).collect::<String>());
        let data = read(&text).unwrap();
        for column in [1, width / 2, width - 1] {
            assert!(cells(&data, column).iter().eq((0..150).map(|row| cell(row, column).trim())));
        }
    }
}
