//! Fine-tunes an invented BERT model, and distils the result.

use std::fs;
use std::path::Path;

use patchsift_commit::Commit;
use patchsift_encoder::{Options, load, train};
use patchsift_model::corpus::{Label, Project, Record, Sample, Split};
use patchsift_model::{Bundle, Corpus, Model, Silent, Training};
use patchsift_neural::{Random, TrainerOptions};
use rand::{RngExt, SeedableRng};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

const CONFIG: &str = r#"{"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 8,
    "intermediate_size": 12, "max_position_embeddings": 16}"#;

/// Only its embeddings and gains are given. The rest starts at random.
fn write_base(folder: &Path) {
    let mut random = Random::seed_from_u64(1);
    let tables = [("word", 5), ("position", 16), ("token_type", 2)].map(|(name, rows)| {
        let values: Vec<f32> = (0..rows * 8).map(|_| random.random_range(-0.5..0.5)).collect();
        (format!("embeddings.{name}_embeddings.weight"), vec![rows, 8], values)
    });
    let layers = (0..2).flat_map(|n| {
        ["attention.output", "output"].map(|part| format!("encoder.layer.{n}.{part}"))
    });
    let gains = layers
        .chain(["embeddings".into()])
        .map(|name| (name + ".LayerNorm.weight", vec![8], vec![1.0; 8]));
    let tensors: Vec<(String, Vec<usize>, Vec<u8>)> = (tables.into_iter().chain(gains))
        .map(|(name, shape, values)| {
            (name, shape, values.iter().flat_map(|v| v.to_le_bytes()).collect())
        })
        .collect();
    let views = tensors.iter().map(|(name, shape, bytes)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap())
    });
    fs::write(folder.join("model.safetensors"), safetensors::serialize(views, None).unwrap())
        .unwrap();
    fs::write(folder.join("config.json"), CONFIG).unwrap();
    fs::write(folder.join("vocab.txt"), "[UNK]\nthe\nover\n##flow\ncolour\n").unwrap();
}

fn commit(message: &str) -> Commit {
    Commit { message: message.into(), ..Commit::default() }
}

fn trained(base: &Path, layers: usize) -> anyhow::Result<Bundle> {
    let folder = tempfile::tempdir()?;
    let corpus = &Corpus::open_or_create(&folder.path().join("corpus"))?;
    for (split, count) in [(Split::Train, 32), (Split::Validation, 2)] {
        let mut writer =
            corpus.writer(Project { name: "toy".into(), split, language: None, pooled: false })?;
        let kinds = [(Label::Fix, "the overflow"), (Label::Other, "the colour")];
        for (n, (label, message)) in kinds.into_iter().cycle().take(count).enumerate() {
            writer.push(
                Record { id: n.to_string(), label, silent: false, cwes: vec![] },
                &commit(message),
            )?;
        }
        writer.finish()?;
    }
    let options =
        Options { base: Some(base.into()), encoder_layers: Some(layers), encoder_tokens: 16 };
    let trainer =
        TrainerOptions { epochs: 4, batch_size: 4, learning_rate: 0.005, ..Default::default() };
    let (checkpoint, all) = (&folder.path().join("checkpoint"), Sample::ALL);
    train(
        &options,
        &trainer,
        Training { corpus, train: all, validation: all, seed: 1, checkpoint, progress: &Silent },
    )
}

#[test]
fn a_teacher_and_its_student_learn_and_point_at_the_word() {
    let folder = tempfile::tempdir().unwrap();
    write_base(folder.path());
    let (teacher, path) = (trained(folder.path(), 2).unwrap(), folder.path().join("teacher"));
    fs::write(&path, teacher.to_bytes().unwrap()).unwrap();
    for bundle in [teacher, trained(&path, 1).unwrap()] {
        let model = load(&bundle).unwrap();
        let [fix, other] =
            ["the overflow", "the colour"].map(|text| model.judge(&commit(text)).logit);
        assert!(fix > 0.0 && other < 0.0, "{fix} {other}");
        let words = model.explain(&commit("the overflow")).words;
        assert!(words[1].at == 4 && words[1].weight > 0.0);
        assert!(model.judge(&commit("")).logit.is_finite());
    }
    assert!(trained(&path, 3).unwrap_err().to_string().contains("only 2 layers"));
    fs::write(folder.path().join("config.json"), "{}").unwrap();
    assert!(format!("{:#}", trained(folder.path(), 1).unwrap_err()).contains("not that of a BERT"));
}
