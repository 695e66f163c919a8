//! What a reviewer says about one line.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Ordered as findings are listed: the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    /// A part of that line, exactly as it stands there.
    pub quote: String,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// A candidate's other keys.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

/// New text for the lines from `start_line` to `line`.
#[derive(Deserialize)]
pub struct Suggestion {
    start_line: Option<usize>,
    pub line: usize,
    pub text: String,
}

impl Suggestion {
    pub fn first_line(&self) -> usize {
        self.start_line.unwrap_or(self.line)
    }

    /// "line 3", or "lines 3 to 5".
    pub fn place(&self) -> String {
        match self.first_line() {
            first if first == self.line => format!("line {first}"),
            first => format!("lines {first} to {}", self.line),
        }
    }
}

/// The test on which a proof rests.
pub struct ProvingTest<'a> {
    pub path: &'a str,
    pub content: &'a str,
    /// Those of its cases that failed before the fix and passed after it.
    pub names: Vec<&'a str>,
}

impl Finding {
    pub fn is_proved(&self) -> bool {
        self.extra.get("proved") == Some(&Value::Bool(true))
    }

    pub fn confidence(&self) -> Option<f64> {
        self.extra.get("confidence")?.as_f64()
    }

    pub fn suggestion(&self) -> Option<Suggestion> {
        Suggestion::deserialize(self.extra.get("suggestion")?).ok()
    }

    pub fn proving_test(&self) -> Option<ProvingTest<'_>> {
        let test = self.extra.get("test").filter(|_| self.is_proved())?;
        let names = test["names"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        Some(ProvingTest { path: test["path"].as_str()?, content: test["content"].as_str()?, names })
    }

    /// Who says so and how surely, as in "lens: security".
    pub fn labels(&self) -> Vec<String> {
        let label = |key: &str| match self.extra.get(key)? {
            Value::String(text) => Some(format!("{key}: {text}")),
            Value::Number(number) => Some(format!("{key}: {number}")),
            _ => None,
        };
        ["lens", "confidence"].into_iter().filter_map(label).collect()
    }
}

/// One finding for each file, line and rule, with the highest severity of those that it stands for; gravest first.
pub fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    fn place(finding: &Finding) -> (&str, usize, &str) {
        (&finding.file, finding.line, &finding.rule)
    }
    // The first of each place is kept whole, so that a proof stays with the words that it proves.
    findings.sort_by(|a, b| {
        let rank = |finding: &Finding| (!finding.is_proved(), finding.severity);
        let [ours, theirs] = [a, b].map(|finding| finding.confidence().unwrap_or_default());
        place(a).cmp(&place(b)).then(rank(a).cmp(&rank(b))).then(theirs.total_cmp(&ours))
    });
    findings.dedup_by(|next, kept| {
        let is_same = place(next) == place(kept);
        if is_same {
            kept.severity = kept.severity.min(next.severity);
        }
        is_same
    });
    findings.sort_by_key(|finding| finding.severity);
    findings
}
