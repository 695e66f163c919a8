use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::replaced;
use crate::edit::{Replacement, replace_series};
use crate::text::lines::{boundary, fold};
use crate::types::cancel::Never;

fn text(parts: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let word = select(vec!["a", "b", "é", "\n", "\r\n", "\r", "word ", "0123456789"]).prop_map(String::from);
    let long = (0..400usize).prop_map(|length| (0..length).map(|n| (n * n % 97).to_string()).collect());
    prop::collection::vec(prop_oneof![60 => word, 1 => long], parts).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    /// Each `old` is cut from the text as the earlier edits left it, so edits build on each other.
    #[test]
    fn a_series_gives_what_its_edits_give_one_by_one(
        start in text(1..600),
        cuts in prop::collection::vec((any::<Index>(), prop_oneof![1 => Just(3), 20 => select(vec![12, 30, 700])], text(0..8)), 1..40),
    ) {
        let (mut states, mut edits) = (vec![start.clone()], Vec::new());
        for (place, length, new) in &cuts {
            let now = &states[states.len() - 1];
            let from = boundary(now, place.index(now.len() + 1));
            let old = now[from..boundary(now, from + length)].to_owned();
            let count = fold(now).matches(&*fold(&old)).count();
            if let Ok(next) = replaced(now, &old, new, count) {
                states.push(next);
                edits.push((old, new, count));
            }
        }
        let mut series: Vec<_> = edits.iter().map(|(old, new, count)| Replacement { old, new, count: *count }).collect();
        series.push(Replacement { old: "absent", new: "", count: 1 });
        let (result, made) = replace_series(&start, &series, &Never);
        // It may leave to the plain way only edits whose text is all over the file.
        prop_assert!(made == edits.len() || edits.iter().any(|(old, ..)| old.len() <= 3));
        prop_assert_eq!(&result, &states[made]);
    }
}

#[test]
fn a_series_stops_before_an_edit_that_an_earlier_one_made_ambiguous() {
    let text: String = (0..500).map(|n| format!("line {n};\r\n")).collect();
    let edit = |old, new| Replacement { old, new, count: 1 };
    let series = [edit("line 7;\nline 8;", "line 400;"), edit("line 400;", "x"), edit("line 9;", "y")];
    assert_eq!(replace_series(&text, &series, &Never), (text.replace("line 7;\r\nline 8;", "line 400;"), 1));
}
