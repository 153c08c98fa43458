use super::*;
use crate::data::Features;
use crate::error::Code;
use crate::formats::model::{read_model, write_model};
use crate::model::Combiner;
use crate::train::Run;
use crate::work::on_pool;

#[test]
fn the_pool_does_not_change_the_model() {
    for (classes, combiner) in
        [(2, Combiner::Subspace), (23, Combiner::Subspace), (3, Combiner::Projection)]
    {
        let data = synthetic(1500, 2500, classes);
        let settings = Settings {
            threads: Some(5),
            update_frequency: Some(40),
            combiner,
            l2: None,
            l1: 1e-5,
            ..settings_for(Loss::Logistic)
        };
        let alone = trained(&data, &settings);
        for workers in [2, 3] {
            let pooled =
                on_pool(workers, async |work| train(plan(&settings), data.clone(), work).await);
            assert!(pooled.unwrap() == alone, "{classes} classes on {workers} workers");
        }
    }
}

#[test]
fn features_scattered_over_a_large_range_get_the_same_weights() {
    const FEATURES: usize = 1 << 17;
    let scattered = |j: usize| (j * 40_503 + 7) % FEATURES;
    let narrow = synthetic(900, 40, 3);
    let Features::Numeric { x, .. } = narrow.features() else { unreachable!() };
    // A feature far from zero, which the learner shifts in a copy of the rows.
    let mut shifted = MatrixBuilder::default();
    for row in 0..x.rows() {
        x.row(row).for_each(|j, value| shifted.push(j as u32, value));
        shifted.push(40, 1000.0 + (row % 7) as f32);
        shifted.end_row().unwrap();
    }
    let x = shifted.finish(41);
    let wide = x.moved(FEATURES, |j| Some(scattered(j) as u32)).unwrap();
    let settings = Settings { threads: Some(2), ..settings_for(Loss::Logistic) };
    let [narrow, wide] = [x, wide].map(|x| {
        let labels = Some(narrow.labels().unwrap().clone().into());
        let data = Dataset::new(x.into(), labels, None).unwrap();
        // The second run's rows lack features that have weights from the first.
        let warm = Plan { initial: Some(trained(&data, &settings)), ..plan(&settings) };
        finish(train(warm, data.select(&[0, 1, 2, 3]).unwrap(), &Work::default())).unwrap()
    });
    assert!(read_model(&write_model(&wide).unwrap()).unwrap() == wide);
    let places = (0..3).flat_map(|k| (0..41).map(move |j| k * FEATURES + scattered(j)));
    let found: Vec<f64> = places.map(|at| wide.weights[at].into()).collect();
    assert!(distance(&found, &parameters(&narrow)[..found.len()]) < 1e-3);
    assert_eq!(wide.weights.iter().filter(|&&weight| weight != 0.0).count(), found.len());
}

#[test]
fn a_run_resumes_from_any_pass_to_the_same_bytes() {
    let data = synthetic(600, 100, 3);
    let work = Work::default();
    let settings =
        Settings { threads: Some(2), l1: 1e-4, validation: Some(0.2), ..Settings::default() };
    let mut run = finish(Run::in_memory(plan(&settings), data.clone(), &work)).unwrap();
    let mut checkpoints = Vec::new();
    while !run.is_finished() {
        checkpoints.push(write_model(&run.snapshot().model().unwrap()).unwrap());
        finish(run.pass(&work)).unwrap();
    }
    let whole = write_model(&run.snapshot().model().unwrap()).unwrap();
    for checkpoint in checkpoints {
        let mut plan = Plan {
            initial: Some(read_model(&checkpoint).unwrap()),
            resumes: true,
            ..Plan::default()
        };
        plan.settle(&[], None).unwrap();
        assert!(write_model(&finish(train(plan, data.clone(), &work)).unwrap()).unwrap() == whole);
    }
}

#[test]
fn any_truncation_or_flipped_bit_of_a_model_is_refused() {
    let model = trained(&synthetic(100, 20, 3), &settings_for(Loss::Logistic));
    let bytes = write_model(&model).unwrap();
    assert!(read_model(&bytes).unwrap() == model);
    for length in 0..bytes.len() {
        assert_eq!(read_model(&bytes[..length]).unwrap_err().code, Code::InvalidModel);
    }
    for bit in 0..8 * bytes.len() {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(read_model(&flipped).unwrap_err().code, Code::InvalidModel);
    }
}

#[test]
fn a_forged_model_is_refused_or_safe_to_use() {
    let data = synthetic(60, 12, 3);
    let work = Work::default();
    let mut random = Random::new(3);
    let settings = Settings { l1: 1e-3, passes: Some(3), threads: Some(2), ..Settings::default() };
    let mut run = finish(Run::in_memory(plan(&settings), data.clone(), &work)).unwrap();
    finish(run.pass(&work)).unwrap();
    let bytes = write_model(&run.snapshot().model().unwrap()).unwrap();
    let mut refused = 0;
    for _ in 0..3000 {
        let mut forged = bytes[..bytes.len() - 4].to_vec();
        let at = 8 + random.below(forged.len() - 8);
        forged[at] = [0, 1, 2, 0x7f, 0xff][random.below(5)];
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        let Ok(model) = read_model(&forged) else {
            refused += 1;
            continue;
        };
        finish(model.evaluate(&data, Default::default(), &work)).ok();
        finish(crate::train::partial_fit(
            &model,
            &data,
            crate::train::Lesson { first_row: 0, reach: crate::train::Reach::All, half_life: None },
            &work,
        ))
        .ok();
        let mut plan = Plan { initial: Some(model), resumes: true, ..Plan::default() };
        plan.settle(&[], None).and_then(|()| finish(train(plan, data.clone(), &work))).ok();
    }
    assert!((100..2900).contains(&refused), "{refused} were refused");
}
