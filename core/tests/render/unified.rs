//! The unified diff.

use kubedelta::render::{self, Format};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn whole_objects_need_the_option() {
    let bare = report(&[resource("web", "created", json!({}))]);
    let error = render::report(&bare, Format::Unified, &Default::default()).unwrap_err();
    assert!(error.to_string().contains("`objects`"));
    assert_eq!(render::sides(&bare.resources[0]), Err(error));

    let whole = [resource(
        "web",
        "created",
        json!({"predicted": {"a": ["no"]}}),
    )];
    let sides = render::sides(&report(&whole).resources[0]).unwrap();
    assert_eq!(
        (sides.before.as_str(), sides.after.as_str()),
        ("", "a:\n- \"no\"\n")
    );
    let expected = "--- /dev/null\n+++ predicted/Deployment.apps/shop/web.yaml\n\
                    @@ -0,0 +1,2 @@\n+a:\n+- \"no\"\n";
    assert_eq!(show(&whole, Format::Unified, Value::Null), expected);
}

/// What `patch` does with one file's hunks.
fn patched(before: &str, diff: &str) -> String {
    let (old, mut new, mut next) = (Vec::from_iter(before.lines()), Vec::new(), 0);
    for line in diff.lines().skip(2) {
        if let Some(extent) = line.strip_prefix("@@ -") {
            let numbers: Vec<usize> = extent
                .split([',', ' '])
                .take(2)
                .map(|n| n.parse().unwrap())
                .collect();
            let start = numbers[0] - usize::from(numbers[1] > 0);
            new.extend(&old[next..start]);
            next = start;
            continue;
        }
        let (mark, text) = line.split_at(1);
        if mark != "+" {
            assert_eq!(old[next], text);
            next += 1;
        }
        new.extend((mark != "-").then_some(text));
    }
    new.iter()
        .chain(&old[next..])
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn a_unified_diff_turns_one_side_into_the_other() {
    let mut state = 1_usize;
    let mut random = |below: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 16) % below
    };
    for round in 0..60 {
        let (length, spread) = ([8, 40, 3000][round % 3], [3, 100_000][round % 2]);
        let live: Vec<_> = (0..length).map(|_| random(spread)).collect();
        let mut predicted = live.clone();
        let edits = 1 + random(6);
        for _ in 0..edits {
            let at = random(predicted.len() - 1);
            predicted.splice(at..at + random(2), vec![spread; 1 + random(3)]);
        }
        let resources = [resource(
            "web",
            "modified",
            json!({"live": live, "predicted": predicted}),
        )];
        let sides = render::sides(&report(&resources).resources[0]).unwrap();
        let diff = show(&resources, Format::Unified, json!({"context": round % 4}));
        assert_eq!(patched(&sides.before, &diff), sides.after);
        assert!(
            diff.lines()
                .skip(2)
                .filter(|line| line.starts_with(['+', '-']))
                .count()
                <= edits * 4,
            "{diff}"
        );
    }
}
