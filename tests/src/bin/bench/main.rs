//! The Rust side of `tests/bench/run.py`. Each command prints JSON.

mod crowds;
mod relations;
mod shapes;

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use kubedelta::{Differ, Options};
use kubedelta_tests::{edits, fixtures};
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["generate", count] => generate(count.parse()?),
        ["speed", cases, passes] => println!(
            "{}",
            speed(&std::fs::read_to_string(cases)?, passes.parse()?)?
        ),
        ["scale", shape, size, passes] => {
            println!("{}", scale(shape, size.parse()?, passes.parse()?)?)
        }
        ["repeat", calls] => println!("{}", repeat(calls.parse()?)?),
        _ => {
            return Err(
                "usage: bench generate COUNT | speed CASES PASSES | scale SHAPE SIZE PASSES | repeat CALLS".into()
            );
        }
    }
    Ok(())
}

/// Cases from the fixtures, whose live objects came from a real server. Half of the manifests get
/// an edit.
fn generate(count: usize) {
    let mut all: Vec<_> = fixtures::all().into_values().collect();
    all.retain(|each| {
        each.input.desired.is_object()
            && each.input.live().is_object()
            && each.options["apply"].is_string()
    });
    let mut rng = fastrand::Rng::with_seed(1);
    for fixture in all.iter().cycle().take(count) {
        let mut desired = fixture.input.desired.clone();
        rng.bool().then(|| edits::mutate(&mut rng, &mut desired));
        let (apply, manager) = (&fixture.options["apply"], &fixture.options["fieldManager"]);
        println!(
            "{}",
            json!({"desired": desired, "live": fixture.input.live, "apply": apply,
                "fieldManager": manager})
        );
    }
}

/// Seconds for the fastest pass.
fn fastest(passes: usize, mut work: impl FnMut()) -> f64 {
    let mut pass = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..passes).map(&mut pass).fold(f64::INFINITY, f64::min)
}

/// The texts stay as the file has them, so keys come in the server's order and not sorted.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case<'a> {
    #[serde(borrow)]
    desired: &'a serde_json::value::RawValue,
    #[serde(borrow)]
    live: &'a serde_json::value::RawValue,
    apply: &'a str,
    field_manager: Option<&'a str>,
}

/// Mean microseconds from JSON text to a whole report, for each kind of apply.
fn speed(lines: &str, passes: usize) -> Outcome<Value> {
    let (mut differs, mut jobs) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for line in lines.lines() {
        let case: Case<'_> = serde_json::from_str(line)?;
        let differ = Differ::new(Options::from_value(
            json!({"apply": case.apply, "fieldManager": case.field_manager}),
        )?)?;
        let differ: &Differ = differs
            .entry((case.apply, case.field_manager))
            .or_insert(differ);
        jobs.entry(case.apply).or_default().push((
            differ.clone(),
            case.desired.get(),
            case.live.get(),
        ));
    }
    let micros = |jobs: &[(Differ, &str, &str)]| {
        let run_all = || {
            jobs.iter()
                .for_each(|(differ, desired, live)| drop(black_box(differ.diff(*desired, *live))))
        };
        fastest(passes, run_all) * 1e6 / jobs.len() as f64
    };
    Ok(jobs
        .iter()
        .map(|(apply, jobs)| (*apply, micros(jobs)))
        .collect())
}

/// The most memory that this process has held. Only Linux says.
fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?
        .trim()
        .strip_suffix(" kB")?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}

fn scale(shape: &str, size: usize, passes: usize) -> Outcome<Value> {
    let shapes::Shape {
        options,
        desired,
        live,
        dry_runs,
    } = shapes::named(shape, size).ok_or("no such shape")?;
    let input_bytes =
        desired.len() + live.len() + dry_runs.to_string().len() + options.to_string().len();
    let differ = Differ::new(Options::from_value(options)?)?;
    let run = || {
        let report = differ.diff_with_dry_run(&desired, &live, &dry_runs);
        // The report need not be ok: a long list is too much for the last-applied annotation.
        let mut resources = report.resources.iter();
        assert!(
            resources.any(|resource| !resource.changes.is_empty()),
            "{shape} must change something"
        );
    };
    run();
    let peak = peak_bytes();
    Ok(json!({"seconds": fastest(passes, run), "inputBytes": input_bytes, "peakBytes": peak}))
}

/// Peak memory after a tenth of the calls, and after all.
fn repeat(calls: usize) -> Outcome<Value> {
    let shapes::Shape {
        options,
        desired,
        live,
        ..
    } = shapes::named("resources", 1).ok_or("no such shape")?;
    let differ = Differ::new(Options::from_value(options)?)?;
    let after = |calls| {
        (0..calls).for_each(|_| drop(black_box(differ.diff(&desired, &live))));
        peak_bytes()
    };
    Ok(json!({"earlyBytes": after(calls / 10), "lateBytes": after(calls - calls / 10)}))
}
