use miniz_oxide::deflate::compress_to_vec_zlib;

use super::*;
use crate::edit::binary::BinaryPatch;
use crate::edit::binary::blob_id;
use crate::edit::{Side, git_diff, readable_diff};
use crate::types::path::RelPath;

fn git(old: Option<(&str, u32, &[u8])>, new: Option<(&str, u32, &[u8])>) -> String {
    let [old, new] =
        [old, new].map(|side| side.map(|(path, mode, content)| (path.parse::<RelPath>().unwrap(), mode, content)));
    let [old, new] =
        [&old, &new].map(|side| side.as_ref().map(|(path, mode, content)| Side { path, git_mode: *mode, content }));
    git_diff(old, new)
}

fn readable(old: &str, new: &str) -> String {
    let path = "f".parse().unwrap();
    readable_diff(Some(&path), Some(&path), old, new)
}

#[test]
fn sections_are_as_git_writes_them() {
    let (plain, a) = (0o100644, &b"a\n"[..]);
    assert_eq!(git(Some(("f", plain, a)), Some(("f", plain, a))), "");
    assert_eq!(
        git(None, Some(("e", plain, b""))),
        "diff --git a/e b/e\nnew file mode 100644\nindex 0000000..e69de29\n"
    );
    assert_eq!(
        git(Some(("f", plain, a)), Some(("g\t", 0o100755, a))),
        "diff --git a/f \"b/g\\t\"\nold mode 100644\nnew mode 100755\nsimilarity index 100%\n\
         rename from f\nrename to \"g\\t\"\n"
    );
    assert_eq!(
        git(Some(("f g", plain, a)), Some(("f g", 0o120000, b"a"))),
        "diff --git a/f g b/f g\ndeleted file mode 100644\nindex 7898192..0000000\n--- a/f g\t\n+++ /dev/null\n\
         @@ -1 +0,0 @@\n-a\n\
         diff --git a/f g b/f g\nnew file mode 120000\nindex 0000000..2e65efe\n--- /dev/null\n+++ b/f g\t\n\
         @@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n"
    );
}

#[test]
fn changes_share_a_hunk_when_their_context_meets() {
    let old: String = (1..=30).map(|n| format!("{n}\n")).collect();
    let new = old.replace("\n5\n", "\n").replace("\n12\n", "\nx\n").replace("\n20\n", "\ny\nz\n");
    let diff = readable(&old, &new);
    let headers: Vec<_> = diff.lines().filter(|line| line.starts_with("@@")).collect();
    assert_eq!(headers, ["@@ -2,14 +2,13 @@", "@@ -17,7 +16,8 @@"]);
    assert_eq!(readable(&old, &old), "");
}

#[test]
fn a_long_line_is_clipped_around_its_change() {
    let line = |word: &str| format!("{}\n{}{word}{}\n", "c".repeat(9000), "é".repeat(9000), "y".repeat(9000));
    let diff = readable(&line("old"), &line("new"));
    assert!(diff.len() < 800 && diff.contains("éoldy") && diff.contains("énewy"), "{diff}");
    assert!(diff.contains("-[… 17920 bytes …]é"), "{diff}");
}

#[test]
fn edits_far_apart_in_a_long_file_stay_small() {
    let old: String = (0..130_000).map(|n| format!("{n}\n")).collect();
    let new = old.replacen("\n3\n", "\nx\ny\n", 1).replacen("\n99999\n", "\n", 1).replacen("\n129990\n", "\nz\n", 1);
    let diff = readable(&old, &new);
    assert!(diff.len() < 400, "{}", diff.len());
    assert!(patched(&old, &diff).unwrap() == new);
}

fn delta(old: &[u8], instructions: &[u8], new: &[u8]) -> BinaryPatch {
    BinaryPatch {
        diff_line: 3,
        is_delta: true,
        inflated_bytes: instructions.len() as u64,
        deflated: compress_to_vec_zlib(instructions, 1),
        old_id: blob_id(&[old]),
        new_id: blob_id(&[new]),
    }
}

#[test]
fn a_binary_patch_is_checked_at_both_ends() {
    let (old, new) = (b"\0abcdef", b"bcdXY");
    let copy_then_insert = [7, 5, 0x91, 2, 3, 2, b'X', b'Y'];
    assert_eq!(delta(old, &copy_then_insert, new).apply(old).unwrap(), new);
    assert_fails(delta(old, &copy_then_insert, new).apply(b"other"), Code::NoMatch, "other content");
    assert_fails(delta(old, &copy_then_insert, b"wrong").apply(old), Code::InvalidArguments, "damaged");
    for instructions in [&[7, 5, 0x91, 6, 5][..], &[7, 5, 0], &[7, 5, 9, 1], &[7, 1, 0x90, 7], &[0xff; 12]] {
        assert_fails(delta(old, instructions, new).apply(old), Code::InvalidArguments, "damaged");
    }
}

#[test]
fn a_binary_patch_cannot_inflate_past_the_limit() {
    assert_fails(delta(b"", &[0, 0xff, 0xff, 0xff, 0xff, 0x7f], b"").apply(b""), Code::TooLarge, "64 MiB");
    let zeros = |inflated_bytes| BinaryPatch { is_delta: false, inflated_bytes, ..delta(b"", &[0; 9000], &[0; 9000]) };
    assert_eq!(zeros(9000).apply(b"").unwrap(), [0; 9000]);
    assert_fails(zeros(10).apply(b""), Code::InvalidArguments, "damaged");
    assert_fails(zeros(u64::MAX).apply(b""), Code::TooLarge, "64 MiB");
}
