//! `bindgen MODULE.wasm FOLDER` writes the JavaScript glue and the module that goes with it.

use std::env;
use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [module, folder] = arguments.as_slice() else {
        return Err("usage: bindgen MODULE.wasm FOLDER".into());
    };
    Bindgen::new()
        .input_path(module)
        .out_name("native")
        .web(true)?
        .typescript(true)
        // The package finds the module itself. A URL in the glue would make bundlers look for a
        // file.
        .omit_default_module_path(true)
        // Lets the package replace an instance that has trapped.
        .reset_state_function(true)
        .generate(folder)?;
    Ok(())
}
