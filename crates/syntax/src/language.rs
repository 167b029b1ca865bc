//! The languages that have a grammar: one row each.

use std::sync::LazyLock;

#[derive(Debug)]
pub struct Language {
    pub name: &'static str,
    extensions: &'static [&'static str],
    pub(crate) grammar: LazyLock<tree_sitter::Language>,
    /// The node kinds that are functions.
    pub(crate) functions: &'static [&'static str],
    /// Whether a method parses only inside `class C { }`.
    pub(crate) methods_need_class: bool,
}

macro_rules! languages {
    ($($name:literal, $extensions:expr, $grammar:expr, $functions:expr, $methods_need_class:literal;)*) => {
        static LANGUAGES: [Language; [$($name),*].len()] = [$(Language {
            name: $name,
            extensions: &$extensions,
            grammar: LazyLock::new(|| $grammar.into()),
            functions: &$functions,
            methods_need_class: $methods_need_class,
        }),*];
    };
}

const SCRIPT_FUNCTIONS: [&str; 6] = [
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "generator_function",
    "method_definition",
    "arrow_function",
];

// A `.h` file may be C or C++, and the C++ grammar reads both. A PHP fragment has no `<?php`.
languages! {
    "C", ["c"], tree_sitter_c::LANGUAGE, ["function_definition"], false;
    "C++", ["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl"], tree_sitter_cpp::LANGUAGE, ["function_definition"], false;
    "C#", ["cs"], tree_sitter_c_sharp::LANGUAGE, ["method_declaration", "constructor_declaration", "property_declaration", "local_function_statement"], true;
    "Go", ["go"], tree_sitter_go::LANGUAGE, ["function_declaration", "method_declaration", "func_literal"], false;
    "Java", ["java"], tree_sitter_java::LANGUAGE, ["method_declaration", "constructor_declaration"], true;
    "JavaScript", ["js", "mjs", "cjs", "jsx"], tree_sitter_javascript::LANGUAGE, SCRIPT_FUNCTIONS, true;
    "PHP", ["php"], tree_sitter_php::LANGUAGE_PHP_ONLY, ["function_definition", "method_declaration", "anonymous_function"], true;
    "Python", ["py"], tree_sitter_python::LANGUAGE, ["function_definition"], false;
    "Ruby", ["rb", "rake"], tree_sitter_ruby::LANGUAGE, ["method", "singleton_method"], false;
    "Rust", ["rs"], tree_sitter_rust::LANGUAGE, ["function_item"], false;
    "TypeScript", ["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, SCRIPT_FUNCTIONS, true;
    "TSX", ["tsx"], tree_sitter_typescript::LANGUAGE_TSX, SCRIPT_FUNCTIONS, true;
}

impl Language {
    pub fn of_extension(extension: &str) -> Option<&'static Self> {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(extension);
        LANGUAGES.iter().find(|language| language.extensions.iter().any(is_it))
    }

    pub(crate) fn kind_name(&'static self, kind: u16) -> &'static str {
        self.grammar.node_kind_for_id(kind).unwrap_or("ERROR")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_kind_is_in_its_grammar() {
        for language in &LANGUAGES {
            for kind in language.functions {
                assert_ne!(
                    language.grammar.id_for_node_kind(kind, true),
                    0,
                    "{} {kind}",
                    language.name
                );
            }
        }
    }
}
