//! The labels on a message graph's edges.

macro_rules! relations {
    ($($variant:ident = $name:literal,)*) => {
        /// A relation of spaCy's English models, or `Neigh`, which joins two sentences.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Relation {
            $($variant,)*
        }

        impl Relation {
            /// Every relation, so that `ALL[relation as usize] == relation`.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name as spaCy spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

// The parser's weights rely on this order, and on `Neigh` being last.
relations! {
    Acl = "acl", Acomp = "acomp", Advcl = "advcl", Advmod = "advmod", Agent = "agent",
    Amod = "amod", Appos = "appos", Attr = "attr", Aux = "aux", Auxpass = "auxpass",
    Case = "case", Cc = "cc", Ccomp = "ccomp", Compound = "compound", Conj = "conj",
    Csubj = "csubj", Csubjpass = "csubjpass", Dative = "dative", Dep = "dep",
    Det = "det", Dobj = "dobj", Expl = "expl", Intj = "intj", Mark = "mark",
    Meta = "meta", Neg = "neg", Nmod = "nmod", Npadvmod = "npadvmod", Nsubj = "nsubj",
    Nsubjpass = "nsubjpass", Nummod = "nummod", Oprd = "oprd",
    Parataxis = "parataxis", Pcomp = "pcomp", Pobj = "pobj", Poss = "poss",
    Preconj = "preconj", Predet = "predet", Prep = "prep", Prt = "prt", Punct = "punct",
    Quantmod = "quantmod", Relcl = "relcl", Xcomp = "xcomp", Neigh = "neigh",
}
