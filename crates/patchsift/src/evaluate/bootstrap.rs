//! 95% intervals for every figure, by resampling.

use patchsift_model::corpus::Viewed;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Scored;

/// With this many projects, the doubt that matters is about the next project, not the next commit.
const MIN_PROJECTS_TO_RESAMPLE: usize = 10;

/// One interval for each of [`Scored::figures`]. Every model meets the same resamples.
pub fn intervals(scored: &Scored, threshold: f64, rounds: u64) -> Vec<Option<[f64; 2]>> {
    let rounds: Vec<_> = (0..rounds)
        .into_par_iter()
        .map(|seed| resampled(scored, seed).figures(threshold))
        .collect();
    let interval = |figure: usize| {
        let mut values: Vec<f64> =
            rounds.iter().filter_map(|figures| figures[figure].value).collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        Some([*values.get(tail)?, *values.iter().nth_back(tail)?])
    };
    (0..scored.figures(threshold).len()).map(interval).collect()
}

fn resampled(scored: &Scored, seed: u64) -> Scored {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw =
        |count: usize| (0..count).map(|_| random.random_range(0..count)).collect::<Vec<_>>();
    let (projects, efforts) = if scored.projects.len() >= MIN_PROJECTS_TO_RESAMPLE {
        draw(scored.projects.len())
            .into_iter()
            .map(|at| (scored.projects[at].clone(), scored.efforts[at].clone()))
            .unzip()
    } else {
        let redrawn = scored.projects.iter().zip(&scored.efforts).map(
            |(Viewed { project, rows }, efforts)| {
                let (rows, efforts) =
                    draw(rows.len()).into_iter().map(|at| (rows[at].clone(), efforts[at])).unzip();
                (Viewed { project: project.clone(), rows }, efforts)
            },
        );
        redrawn.unzip()
    };
    Scored { projects, efforts, years: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_a_share_is_near_the_binomial_one() {
        let rows: Vec<_> = (0..400).map(|n| (n % 2 == 0, 1.0, 1)).collect();
        let [low, high] = intervals(&Scored::of_rows(&rows), 0.5, 400)[0].unwrap();
        assert!((low - 0.451).abs() < 0.012 && (high - 0.549).abs() < 0.012, "{low} {high}");
    }
}
