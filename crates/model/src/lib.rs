//! What patchsift models share: the trait, bundles, corpora and metrics.
