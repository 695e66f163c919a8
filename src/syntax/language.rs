//! Which language a file is in, by its name.

use serde::{Deserialize, Serialize};

use crate::types::path::RelPath;

pub const OUTLINED: &str = "Python, Rust, JavaScript, TypeScript, Go, Java, C, C++ and Markdown";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    Python,
    Rust,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
    C,
    Cpp,
    Markdown,
    Json,
    JsonWithComments,
    Toml,
    Yaml,
}

const EXTENSIONS: [(Language, &[&str]); 14] = [
    (Language::Python, &["py", "pyi", "pyw"]),
    (Language::Rust, &["rs"]),
    (Language::JavaScript, &["js", "jsx", "mjs", "cjs"]),
    (Language::TypeScript, &["ts", "mts", "cts"]),
    (Language::Tsx, &["tsx"]),
    (Language::Go, &["go"]),
    (Language::Java, &["java"]),
    (Language::C, &["c"]),
    // A header may be either, and C++ reads nearly all of C.
    (Language::Cpp, &["h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "tcc"]),
    (Language::Markdown, &["md", "markdown", "mdx"]),
    (Language::Json, &["json", "ipynb"]),
    (Language::JsonWithComments, &["jsonc"]),
    (Language::Toml, &["toml"]),
    (Language::Yaml, &["yaml", "yml"]),
];

/// How the names start of `.json` files whose readers take comments. So do those of dot files.
const COMMENTED_JSON: [&str; 12] = [
    "tsconfig",
    "jsconfig",
    "devcontainer",
    "deno.",
    "turbo.",
    "tslint",
    "typedoc",
    "api-extractor",
    "appsettings",
    "launchSettings",
    "pyrightconfig",
    "language-configuration",
];

impl Language {
    pub fn of(path: &RelPath) -> Option<Self> {
        let name = path.name();
        let extension = name.rsplit_once('.')?.1;
        let is_it = |known: &&str| known.eq_ignore_ascii_case(extension);
        let (language, _) = EXTENSIONS.iter().find(|(_, extensions)| extensions.iter().any(is_it))?;
        let takes_comments =
            || COMMENTED_JSON.iter().any(|start| name.starts_with(start)) || path.names().any(|it| it.starts_with('.'));
        Some(if *language == Self::Json && takes_comments() { Self::JsonWithComments } else { *language })
    }

    /// The language of a file that has an outline.
    pub fn outlined(path: &RelPath) -> Option<Self> {
        Self::of(path).filter(|language| language.is_code() || *language == Self::Markdown)
    }

    pub fn is_code(self) -> bool {
        !matches!(self, Self::Markdown | Self::Json | Self::JsonWithComments | Self::Toml | Self::Yaml)
    }

    /// The same for languages whose files use each other's definitions.
    pub fn family(self) -> Self {
        match self {
            Self::TypeScript | Self::Tsx => Self::JavaScript,
            Self::Cpp => Self::C,
            other => other,
        }
    }

    /// A glob for the files of its family.
    pub fn family_glob(self) -> String {
        let related = EXTENSIONS.iter().filter(|(other, _)| other.family() == self.family());
        format!("*.{{{}}}", related.map(|(_, extensions)| extensions.join(",")).collect::<Vec<_>>().join(","))
    }
}
