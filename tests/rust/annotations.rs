//! Notes on the lines of a manifest.

use kubedelta::render::{self, Annotations, NoteKind};
use kubedelta::{Code, Deploy};
use serde_json::{Value, json};

use crate::support::*;

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n";

fn annotated(options: Value, previous: &str, desired: &str) -> Annotations {
    let deploy = Deploy::new(named("a.yaml", desired)).with_previous(named("old.yaml", previous));
    let report = differ(options).diff_deploy(&deploy);
    render::annotate(&report, Some("a.yaml"), desired)
}

fn spelt(annotations: &Annotations) -> Vec<String> {
    let notes = annotations.notes.iter();
    notes
        .map(|it| format!("{}-{} {}", it.line, it.last_line, it.text))
        .collect()
}

/// The notes for two versions of a ConfigMap's data, which starts on line 5.
fn data_notes(before: &str, after: &str) -> Vec<String> {
    let (before, after) = (format!("{HEAD}{before}"), format!("{HEAD}{after}"));
    let notes = spelt(&annotated(json!({}), &before, &after));
    let saved_on_windows = format!("\u{feff}{}", after.replace('\n', "\r\n"));
    assert_eq!(
        spelt(&annotated(json!({}), &before, &saved_on_windows)),
        notes
    );
    notes
}

#[test]
fn a_key_stays_whole_and_a_long_value_shows_where_it_differs() {
    assert_eq!(
        data_notes("  {app.log.level: a}\n", "  {app.log.level: b}\n"),
        [r#"5-5 app.log.level was "a" (manifest)"#]
    );
    let long = |middle| format!("  k: {0}{middle}{0}\n", "x".repeat(200));
    let margin = "x".repeat(12);
    assert_eq!(
        data_notes(&long("OLD"), &long("NEW")),
        [format!(r#"5-5 was "…{margin}OLD{margin}…" (manifest)"#)]
    );
    assert_eq!(
        data_notes("  k: \"a\\u202Eb\"\n", "  k: ab\n"),
        [r#"5-5 was "a\u{202e}b" (manifest)"#]
    );
}

#[test]
fn each_edit_of_a_literal_block_is_on_its_own_lines() {
    let block = |lines: &str| format!("  f: |\n    {}\n", lines.replace(' ', "\n    "));
    assert_eq!(
        data_notes(&block("a b c d e f g"), &block("a B c x y d f")),
        [
            "7-7 was: b (manifest)",
            "9-10 adds 2 lines (manifest)",
            "12-12 removes 1 line above (manifest), and 1 more",
        ]
    );
    assert_eq!(
        data_notes(&block("a b"), &block("a")),
        ["6-6 removes 1 line below (manifest)"]
    );
}

#[test]
fn an_edit_of_a_folded_block_is_on_its_line_and_one_with_escapes_on_its_key() {
    let folded = |word| format!("  f: >-\n    one two\n\n    three {word}\n    five\n");
    assert_eq!(
        data_notes(&folded("4"), &folded("four")),
        [r#"8-8 was "one two\nthree 4 five" (manifest)"#]
    );
    let quoted = |word| format!("  f: \"one\\ttwo\n    {word}\"\n");
    assert_eq!(
        data_notes(&quoted("3"), &quoted("three")),
        [r#"5-5 was "one\ttwo 3" (manifest)"#]
    );
}

#[test]
fn a_masked_block_gives_away_neither_text_nor_line() {
    let secret = |word| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData:\n  \
             f: |\n    user\n    {word}\n"
        )
    };
    let found = annotated(json!({}), &secret("hunter2"), &secret("hunter3"));
    assert_eq!(spelt(&found), ["5-5 changes this (manifest)"]);
    assert!(!json!(found).to_string().contains("hunter"));
}

#[test]
fn changes_on_one_line_share_a_note_and_an_ignored_one_is_quiet() {
    let before = format!("{HEAD}  a.b: x\n  c: x\n  d: x\n");
    let rule = json!({"ignoreDifferences": [{"jsonPointers": ["/data/d"]}]});
    let found = annotated(rule, &before, &format!("{HEAD}  d: z\n"));
    assert_eq!(
        spelt(&found),
        [
            "4-4 removes a.b (manifest), and 1 more",
            r#"5-5 was "x" (ignored)"#
        ]
    );
    let first = &found.notes[0].details[0];
    assert_eq!([&first.title, &first.diff], [r#".data["a.b"]"#, "- x"]);
    assert_eq!(found.notes[1].kind, NoteKind::Quiet);
}

#[test]
fn an_addition_covers_its_lines() {
    assert_eq!(
        data_notes("  a: x\n", "  a: x\n  b.c: |\n    one\n    two\n"),
        ["6-8 adds this (manifest)"]
    );
}

#[test]
fn a_resource_says_what_becomes_of_it() {
    let gone = HEAD.replace("name: c", "name: gone");
    let new = HEAD.replace("name: c", "name: new");
    let before = format!("{gone}---\n{HEAD}  a: x\nimmutable: true\n");
    let after = format!("# Settings\n{HEAD}  a: z\nimmutable: true\n---\n{new}");
    let found = annotated(json!({}), &before, &after);
    assert_eq!(
        spelt(&found),
        [
            "1-1 ConfigMap default/gone will be deleted",
            "2-2 will be refused",
            r#"6-6 was "x" (manifest)"#,
            "9-9 will be created",
        ]
    );
    let codes = Vec::from_iter(found.diagnostics.iter().map(|it| it.code));
    assert_eq!(codes, [Code::ImmutableField]);
}

#[test]
fn a_change_has_the_effects_that_come_from_it() {
    let text = |replicas: u8, image: &str| {
        let containers = json!([{"name": "app", "image": image}]);
        let replicas = [("/spec/replicas", json!(replicas))];
        render::yaml(&edited(&deployment(containers), &replicas))
    };
    let found = annotated(json!({}), &text(1, "app:1"), &text(2, "app:2"));
    let codes = |note: &render::Note| {
        let codes = note.effects.iter().filter_map(|it| it.split(':').next());
        codes.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        Vec::from_iter(found.notes.iter().map(codes)),
        ["restarts scales image", "scales", "restarts image"]
    );
}

#[test]
fn the_resources_of_other_files_are_left_out() {
    let report = differ(json!({})).diff(named("a.yaml", HEAD), &json!([]));
    let notes_in = |source| render::annotate(&report, Some(source), HEAD).notes.len();
    assert_eq!([notes_in("a.yaml"), notes_in("b.yaml")], [1, 0]);
}
