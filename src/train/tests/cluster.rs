use super::*;
use crate::error::Code;
use crate::train::cluster::{Member, Stage};

fn step(member: &mut Member, step: Stage) -> Vec<u8> {
    finish(member.step(step, &Work::default())).unwrap()
}

/// Each partition is a list of chunks. One executor takes every task, as a reused process does.
fn on_cluster(partitions: &[Vec<Dataset>], settings: &Settings) -> Model {
    let [mut driver, mut executor] = [0, 1].map(|_| Member::new(plan(settings)));
    loop {
        let request = step(&mut driver, Stage::Request);
        let mut sums = Vec::new();
        for (number, chunks) in (0..).zip(partitions) {
            let rows = chunks.iter().map(Dataset::rows).sum::<usize>() as f64;
            step(&mut executor, Stage::Begin(request.clone(), number, rows));
            for chunk in chunks {
                let packed = step(&mut executor, Stage::Pack(chunk.clone()));
                step(&mut executor, Stage::Learn(packed));
            }
            sums.push(step(&mut executor, Stage::Write));
        }
        let is_survey = driver.snapshot().is_none();
        for member in [&mut driver, &mut executor].into_iter().take(1 + usize::from(is_survey)) {
            step(member, Stage::Begin(request.clone(), 0, 0.0));
            sums.iter().for_each(|part| drop(step(member, Stage::Merge(part.clone()))));
            step(member, Stage::End);
        }
        if let Some(snapshot) = driver.snapshot().filter(|snapshot| snapshot.is_finished()) {
            return snapshot.model().unwrap();
        }
    }
}

#[test]
fn partitions_sorted_by_label_reach_the_weights_of_one_machine() {
    for (loss, classes, l1, threads) in [
        (Loss::Logistic, 2, 0.0, 1),
        (Loss::Logistic, 5, 0.0, 3),
        (Loss::Hinge, 2, 1e-3, 1),
        (Loss::Squared, 0, 0.0, 2),
    ] {
        let data = synthetic(2000, 150, classes);
        let Labels::Numbers(labels) = data.labels().unwrap() else { unreachable!() };
        let mut rows: Vec<u32> = (0..2000).collect();
        rows.sort_by(|&a, &b| labels[a as usize].total_cmp(&labels[b as usize]));
        let chunks = |rows: &[u32]| rows.chunks(250).map(|it| data.select(it).unwrap()).collect();
        let mut partitions: Vec<Vec<_>> = rows.chunks(600).map(chunks).collect();
        partitions.insert(1, Vec::new());
        let gap = Some(1e-6);
        let l2 = Some(1e-2);
        let threads = Some(threads);
        let settings = Settings { loss, l1, gap, l2, threads, ..Settings::default() };
        let spread = on_cluster(&partitions, &settings);
        let alone = trained(&data, &settings);
        assert!(spread.training.as_ref().unwrap().converged, "{loss:?}");
        let weights = |model: &Model| parameters(model)[..model.weights.len()].to_vec();
        let off = distance(&weights(&spread), &weights(&alone));
        assert!(off < 0.01, "{loss:?} with {classes} classes is {off} off");
    }
}

#[test]
fn rows_that_are_cut_short_are_refused() {
    let mut member = Member::new(plan(&Settings::default()));
    let packed = step(&mut member, Stage::Pack(synthetic(5, 20, 2)));
    for length in 0..packed.len() {
        let learned = finish(member.step(Stage::Learn(packed[..length].into()), &Work::default()));
        assert_eq!(learned.unwrap_err().code, Code::InvalidData);
    }
}
