//! The joint classifier (equation 9): the one forward function, for learning and for scoring.

use anyhow::Result;
use burn::tensor::Tensor;
use patchsift_neural::{Compute, Init, Linear, Parameters, Random};

use crate::WIDTH;
use crate::code::CodeEncoder;
use crate::design::{Design, Example};
use crate::message::MessageEncoder;

pub(crate) struct Network<B: Compute> {
    message: Option<MessageEncoder<B>>,
    code: Option<CodeEncoder<B>>,
    classifier: Linear<B>,
}

impl<B: Compute> Network<B> {
    pub fn new(design: &Design, parameters: &mut Parameters<B>) -> Result<Self> {
        let message = (!design.options.code_only)
            .then(|| MessageEncoder::new(design, parameters))
            .transpose()?;
        let code = (!design.options.message_only)
            .then(|| CodeEncoder::new(design, parameters))
            .transpose()?;
        let encoders = usize::from(message.is_some()) + usize::from(code.is_some());
        // Maxima are far from zero, so random weights would start at a large, meaningless logit.
        let classifier = Linear {
            weight: parameters.matrix(
                "classifier.weight",
                [encoders * WIDTH, 1],
                Init::Spread(0.01),
            )?,
            bias: parameters.matrix("classifier.bias", [1, 1], Init::Constant(0.0))?,
        };
        Ok(Self { message, code, classifier })
    }
}

impl<B: Compute> patchsift_neural::Network<B> for Network<B> {
    type View = Example;

    fn logits(&self, examples: &[&Example], mut random: Option<&mut Random>) -> Tensor<B, 2> {
        let message =
            self.message.as_ref().map(|encoder| encoder.forward(examples, random.as_deref_mut()));
        let code = self.code.as_ref().map(|encoder| encoder.forward(examples, random));
        let joint = Tensor::cat(message.into_iter().chain(code).collect(), 1);
        self.classifier.forward(joint)
    }
}
