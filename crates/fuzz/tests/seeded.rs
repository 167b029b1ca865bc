//! Every target, on its samples, on seeded mutations of them, and on inputs that once broke it.

use patchsift_fuzz::{TARGETS, Target};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn mutated(samples: &[Vec<u8>], random: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let mut input = samples[random.random_range(0..samples.len())].clone();
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=input.len());
        let end = input.len().min(start + random.random_range(0..8));
        let donor = &samples[random.random_range(0..samples.len())];
        let donor = &donor[random.random_range(0..donor.len())..];
        let inserted = match random.random_range(0..5) {
            0 => vec![random.random()],
            1 => b"4294967295".to_vec(),
            2 => donor[..random.random_range(0..donor.len())].to_vec(),
            3 => vec![b'\n'],
            _ => Vec::new(),
        };
        input.splice(start..end, inserted);
    }
    input.truncate(random.random_range(0..=input.len() * 4));
    input
}

fn try_out(name: &str, mutations: usize) {
    let Target { check, samples, .. } = TARGETS.iter().find(|target| target.name == name).unwrap();
    let samples = samples();
    samples.iter().for_each(|sample| check(sample));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..mutations).for_each(|_| check(&mutated(&samples, &mut random)));
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let entry = entry.unwrap();
        if entry.file_name().to_string_lossy().starts_with(&format!("{name}-")) {
            check(&std::fs::read(entry.path()).unwrap());
        }
    }
}

#[test]
fn patch() {
    try_out("patch", 1500);
}

#[test]
fn mail() {
    try_out("mail", 500);
}

#[test]
fn range() {
    try_out("range", 1000);
}

#[test]
fn bundle() {
    try_out("bundle", 100);
}

#[test]
fn corpus() {
    try_out("corpus", 200);
}

#[test]
fn paths() {
    try_out("paths", 100);
}
