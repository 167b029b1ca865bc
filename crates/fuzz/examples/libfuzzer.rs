//! Runs the target that `TARGET` names, after putting its samples in the folder `SAMPLES`.
#![no_main]

use std::sync::LazyLock;

use patchsift_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let [name, folder] = ["TARGET", "SAMPLES"].map(|key| std::env::var(key).expect(key));
    let target = TARGETS.iter().find(|target| target.name == name).expect("a target's name");
    for (number, sample) in (target.samples)().into_iter().enumerate() {
        std::fs::write(format!("{folder}/sample-{number}"), sample).expect("a folder to write to");
    }
    target
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&TARGET), |input: &[u8]| (TARGET.check)(input));
