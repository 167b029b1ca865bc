//! The fast model: logistic regression over sparse features.
