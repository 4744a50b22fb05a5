//! The general parser is the judge: whatever is read here must have its values and offsets.

use super::{BlockDocument, LongList, parse};
use crate::input::read::outline::{self, Outline};
use crate::input::read::{Role, yaml};
use crate::model::value::Arena;

const LIST: &str = "apiVersion: v1\nitems:\n- a: |+\n    kept\n\n- b: \"one\n    two\"\n# c\n- - d\n  - e\n    f\n- status:\n    \
    g: 1\nkind: List\nmetadata:\n  h: \"\"\n";

const SAMPLES: [&str; 9] = [
    LIST,
    "status:\n  a:\n  - b: 1\n  c:\n    d: x\n  e: {}\n",
    "items:\n- metadata:\n    managedFields:\n    - fieldsV1:\n        f:spec:\n          f:ports:\n            \
     .: {}\n            k:{\"port\":80}:\n              f:port: {}\n          \"f:type\": {}\n      manager: a\n  \
     status:\n    conditions:\n    - message: one\n        two\n      parts:\n      - on: |\n          text\n      \
     status: \"True\"\n    - a: []\n    a: 1\n    a: 2\nstatus:\n  a:\n    b: {}\n",
    "- fieldsV1:\n    f:ports:\n      .: {}\n      k:{\"port\":80}:\n        f:port: {}\n    f:type: {}\n  args:\n  \
     - :80\n  - ?x: ?y\n",
    "# Source: a.yaml\napiVersion: v1\nkind: Pod # here\nmetadata:\n  name: web\n  labels:\n    \
     app.kubernetes.io/name: 'it''s'\n    \"quoted key\": \"a\\tb \\u00e9\\\\\"\n  empty:\nspec:\n  \
     containers:\n  - name: app\n    args:\n      - --port=80\n      - -1\n      -\n      - - 0x1f\n        \
     - ~\n\n    image: example.com/app:1.0\n  - {name: b, ports: [80, \"x\", [], {a: no}]}\nstatus: {}\n",
    "a: |\n  one\n\n    two\n   \n  three\n\nb: >-\n\n  one\n  two\n\n  three\n    four\n  five\nc: |+\n  \
     kept\n\n # comment\nd:\n- |2-\n    indented\n  less\n- >\n  é ü\ne: 1\n",
    "a: one\n  two - three\n\n  - four#five\nb: \"one \\\n  \\ two \n\n  three\"\nc: 'one\n   two '\nd:\n  \
     below\n  more # comment\ne:\n  \"below\"\nf: 1.50\n",
    "- on: 1\n  80: x\n-   k:\n    - v\n    l: [a b, 'c']\n- x",
    "alert: \"\\U0001F525 \\e[31m\\x7F\\uFEFF\"\n",
];

const PIECES: [&str; 32] = [
    " ", " ", "  ", "\n", "\n", "\n ", "\n  ", "\n    ", ":", ": ", "- ", "-", "#", " #", "'",
    "\"", "\\", "|", ">", "+", "1", "[", "]", "{", "}", ", ", "a", "? ", "&a ", "...", "\r",
    "\r\n",
];

/// Each node's start and value, without the white space that a range leaves out too.
fn flatten(
    text: &str,
    children: &[Outline],
    below: &dyn Fn(&Outline) -> Vec<Outline>,
) -> Vec<[usize; 3]> {
    let mut all = Vec::new();
    for node in children {
        let end = node.start
            + text
                .get(node.start..node.value.end)
                .unwrap()
                .trim_end()
                .len();
        let scanned = below(node);
        let children = node.children.get().unwrap_or(&scanned);
        // For the general parser, a list that is not indented starts after its first dash.
        let value_start = if children.is_empty() {
            node.value.start
        } else {
            0
        };
        all.push([node.start, value_start, end]);
        all.extend(flatten(text, children, below));
    }
    all
}

/// Returns whether the text was read here.
fn agrees(text: &str) -> bool {
    let arena = Arena::new();
    let whole = [Role::Manifests, Role::Live].map(|role| parse(&arena, text, role));
    let read = whole
        .into_iter()
        .chain([item_by_item(&arena, text)])
        .flatten();
    read.map(|ours| assert_agrees(&arena, text, ours)).count() > 0
}

fn item_by_item<'a>(arena: &'a Arena, text: &'a str) -> Option<BlockDocument<'a>> {
    LongList::cut(text, 1)?.join(arena, |part| parse(arena, part, Role::Live))
}

fn assert_agrees<'a>(arena: &'a Arena, text: &'a str, ours: BlockDocument<'a>) {
    let (value, content) = yaml::parse(arena, text).ok().expect(text);
    assert_eq!(ours.value, value, "{text:?}");
    let trimmed = |range| {
        text.get::<std::ops::Range<usize>>(range)
            .unwrap()
            .trim_end()
    };
    assert_eq!(trimmed(ours.content.clone()), trimmed(content), "{text:?}");
    if let Some(nodes) = ours.nodes {
        let below = |node: &Outline| outline::of_offsets(text, 0, &nodes, node);
        let found = flatten(text, &below(&Outline::new(ours.content)), &below);
        let expected = flatten(text, &outline::of_yaml(text, 0..text.len()), &|_| {
            Vec::new()
        });
        assert_eq!(found, expected, "{text:?}");
    }
}

#[test]
fn a_status_near_the_limit_of_depth_is_read_alike_or_left_to_the_general_parser() {
    let mut read = 0;
    for (dash, maps) in [("  ", 1), ("  ", 30), ("- ", 15), ("- ", 30), ("  ", 70)] {
        let key = |level: usize| format!("{}{dash}a:", "  ".repeat(level));
        let block = Vec::from_iter((1..=maps).map(key)).join("\n");
        for flow in 0..70 {
            let (open, close) = ("[".repeat(flow), "]".repeat(flow));
            read += usize::from(agrees(&format!("status:\n  a:\n{block} {open}1{close}\n")));
        }
    }
    assert!(read > 100, "only {read} texts were read");
}

#[test]
fn a_list_is_cut_between_its_items() {
    for text in [LIST.to_owned(), LIST.replace('\n', "\r\n")] {
        assert_eq!(LongList::cut(&text, 1).unwrap().runs.len(), 4);
        assert!(item_by_item(&Arena::new(), &text).is_some());
    }
    assert!(item_by_item(&Arena::new(), &LIST.replace("kind", "items")).is_none());
}

#[test]
fn ordinary_yaml_is_read_as_the_general_parser_reads_it() {
    for sample in SAMPLES {
        assert!(agrees(sample), "{sample}");
        assert!(agrees(&sample.replace('\n', "\r\n")), "CRLF: {sample}");
    }
}

#[test]
fn only_the_characters_that_yaml_treats_apart_are_left_to_the_general_parser() {
    let is_read = |character| agrees(&format!("a: é x{character}y\n"));
    assert!(
        "\u{a0}\u{2019}\u{202a}\u{fffd}\u{1f525}"
            .chars()
            .all(is_read)
    );
    assert!(
        !"\u{80}\u{85}\u{9f}\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}"
            .chars()
            .any(is_read)
    );
}

#[test]
fn damaged_yaml_is_read_alike_or_left_to_the_general_parser() {
    let rounds = std::env::var("YAML_ROUNDS").map_or(20_000, |it| it.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut read = 0;
    for _ in 0..rounds {
        let line_break = rng.choice(["\n", "\n", "\r\n"]).unwrap();
        let sample = rng.choice(SAMPLES).unwrap().replace('\n', line_break);
        let mut text = Vec::from_iter(sample.chars());
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=text.len());
            let length = rng.choice([0, 0, 0, 1, 1, 2, 8, 1000]).unwrap();
            let piece = if rng.bool() {
                rng.choice(PIECES).unwrap()
            } else {
                ""
            };
            text.splice(start..text.len().min(start + length), piece.chars());
        }
        read += usize::from(agrees(&String::from_iter(text)));
    }
    assert!(read > rounds / 4, "only {read} texts were read");
}
