//! `bindgen MODULE.wasm FOLDER` writes the JavaScript glue and the module that goes with it.

use std::env;
use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [module, folder] = arguments.as_slice() else {
        return Err("usage: bindgen MODULE.wasm FOLDER".into());
    };
    let mut output = Bindgen::new()
        .input_path(module)
        .out_name("native")
        .web(true)?
        .typescript(true)
        // The package finds the module itself; a URL in the glue would make bundlers look for a file.
        .omit_default_module_path(true)
        // Lets the package replace an instance that has trapped.
        .reset_state_function(true)
        .generate_output()?;

    // A panic has nowhere to print, and ends in a trap. Trapping at once lets wasm-opt drop the code that would
    // prepare each message.
    for function in output
        .wasm_mut()
        .funcs
        .iter_mut()
        .filter(|function| function.name.as_deref().is_some_and(panics))
    {
        let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
        body.instrs_mut().clear();
        body.unreachable();
    }
    Ok(output.emit(folder)?)
}

/// Whether this is one of the functions in Rust's `core` that do nothing but panic.
fn panics(name: &str) -> bool {
    const FAILURES: [&str; 4] = [
        "::unwrap_failed",
        "::expect_failed",
        "::slice_error_fail",
        "::slice_index_fail",
    ];
    let path = name
        .strip_prefix("core")
        .and_then(|rest| rest.split_once("::"))
        .map_or("", |(_, path)| path);
    path.starts_with("panicking::")
        || (!path.is_empty() && FAILURES.iter().any(|failure| name.ends_with(failure)))
}
