use super::*;
use crate::data::Features;
use crate::model::Combiner;

fn in_rounds(data: &Dataset, settings: &Settings, combiner: Combiner, block: usize) -> Vec<f64> {
    let settings =
        Settings { threads: Some(4), update_frequency: Some(block), combiner, ..settings.clone() };
    parameters(&trained_anyhow(data, &settings))
}

/// Features that never occur change nothing but the cost of a merge.
fn widened(data: &Dataset) -> Dataset {
    let Features::Numeric { x, .. } = data.features() else { unreachable!() };
    let wide = x.moved(60_000, |j| Some(j as u32)).unwrap();
    Dataset::new(wide.into(), Some(data.labels().unwrap().clone().into()), None).unwrap()
}

#[test]
fn with_squared_loss_the_exact_combiner_is_sequential_sgd() {
    let data = synthetic(1003, 200, 0);
    let conditioned = Settings { learning_rate: Some(0.3), ..settings_for(Loss::Squared) };
    let textbook = Settings {
        conditioning: false,
        learning_rate: Some(0.02),
        l2: Some(0.0),
        ..conditioned.clone()
    };
    for settings in [conditioned, textbook] {
        let sequential = parameters(&trained(&data, &settings));
        for block in [1, 37, 500] {
            let off = distance(&in_rounds(&data, &settings, Combiner::Exact, block), &sequential);
            assert!(off < 1e-5, "blocks of {block} are off by {off}");
        }
        assert!(distance(&in_rounds(&data, &settings, Combiner::None, 37), &sequential) > 1e-2);
    }
}

#[test]
fn a_subspace_that_spans_the_rows_is_the_exact_combiner() {
    for (loss, classes) in
        [(Loss::Squared, 0), (Loss::Logistic, 2), (Loss::Logistic, 5), (Loss::Hinge, 3)]
    {
        let data = synthetic(800, 7, classes);
        let settings = Settings { learning_rate: Some(0.1), ..settings_for(loss) };
        let [exact, subspace] =
            [Combiner::Exact, Combiner::Subspace].map(|c| in_rounds(&data, &settings, c, 50));
        assert!(distance(&subspace, &exact) < 1e-4, "{loss:?}: {}", distance(&subspace, &exact));
    }
}

#[test]
fn the_subspace_combiner_is_nearer_the_exact_one_than_summing_is() {
    for (loss, classes) in [(Loss::Squared, 0), (Loss::Logistic, 2), (Loss::Logistic, 5)] {
        let data = synthetic(4000, 300, classes);
        let settings = Settings {
            conditioning: false,
            learning_rate: Some(
                0.005 / settings_for(loss).criterion(loss.usual_task(), 0.0).typical_curvature(),
            ),
            ..settings_for(loss)
        };
        let [exact, subspace, summed] = [Combiner::Exact, Combiner::Subspace, Combiner::None]
            .map(|c| in_rounds(&data, &settings, c, 200));
        let ours = distance(&subspace, &exact);
        let theirs = distance(&summed, &exact);
        assert!(ours < 0.05 && ours < 0.25 * theirs, "{loss:?}: {ours} against {theirs}");
    }
}

#[test]
fn random_projections_average_to_the_exact_combiner() {
    for (loss, classes) in [(Loss::Squared, 0), (Loss::Logistic, 3)] {
        // One round of two blocks, in which the correction is linear in AAᵀ.
        let data = synthetic(200, 30, classes);
        let settings = Settings {
            passes: Some(1),
            shuffle: false,
            threads: Some(2),
            update_frequency: Some(100),
            learning_rate: Some(0.3),
            ..settings_for(loss)
        };
        let with = |combiner, seed| {
            parameters(&trained_anyhow(&data, &Settings { combiner, seed, ..settings.clone() }))
        };
        let exact = with(Combiner::Exact, 0);
        let seeds = 400;
        let mut mean = vec![0.0; exact.len()];
        for seed in 0..seeds {
            mean.iter_mut()
                .zip(with(Combiner::Projection, seed))
                .for_each(|(mean, x)| *mean += x / seeds as f64);
        }
        let ours = distance(&mean, &exact);
        let summed = distance(&with(Combiner::None, 0), &exact);
        assert!(ours < 0.15 * summed, "{loss:?}: {ours} against {summed}");
    }
}

#[test]
fn summing_is_the_exact_combiner_where_the_loss_is_straight() {
    // Hinge loss has no curvature at a margin of 0 or less, so M is the identity in a first round.
    let settings = Settings { passes: Some(1), conditioning: false, ..settings_for(Loss::Hinge) };
    let data = synthetic(4, 30, 2);
    let [exact, summed] =
        [Combiner::Exact, Combiner::None].map(|c| in_rounds(&data, &settings, c, 1));
    assert!(exact.iter().any(|&x| x != 0.0));
    assert_eq!(summed, exact);
}

#[test]
fn postponing_the_merge_of_rare_features_is_about_as_near_sequential_sgd() {
    for classes in [2, 3] {
        let data = widened(&synthetic(30_000, 4000, classes));
        let settings = Settings { passes: Some(4), l2: Some(1e-3), ..settings_for(Loss::Logistic) };
        let sequential = parameters(&trained(&data, &settings));
        let parallel = trained(&data, &Settings { threads: Some(4), ..settings.clone() });
        // With an explicit block length, no merge is postponed.
        let block = parallel.info().update_frequency as usize;
        let merged = in_rounds(&data, &settings, Combiner::Subspace, block);
        let [off, usual] = [&parameters(&parallel), &merged].map(|w| distance(w, &sequential));
        assert!(off < 1.5 * usual, "{classes} classes are off by {off}, against {usual}");
        // No step on a rare feature is left behind in a block.
        let is_used = |weights: &[f64]| weights.iter().map(|&w| w != 0.0).collect::<Vec<_>>();
        assert!(is_used(&parameters(&parallel)) == is_used(&sequential));
        assert!(parallel.info().parallel_share > 0.9);
    }
}

#[test]
fn replaying_steps_gives_what_merging_tables_does() {
    for (classes, combiner) in
        [(2, Combiner::Subspace), (3, Combiner::Subspace), (2, Combiner::None)]
    {
        let narrow = synthetic(900, 40, classes);
        let wide = widened(&narrow);
        let settings = Settings { l2: Some(0.0), ..settings_for(Loss::Logistic) };
        let [merged, replayed] = [narrow, wide].map(|data| {
            in_rounds(&data, &settings, combiner, 20)
                .into_iter()
                .filter(|&w| w != 0.0)
                .collect::<Vec<_>>()
        });
        assert!(merged != replayed && distance(&replayed, &merged) < 1e-4, "{combiner:?}");
    }
}
