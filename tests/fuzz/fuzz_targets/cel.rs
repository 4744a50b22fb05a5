#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| kubedelta_tests::fuzz::cel(text));
