//! Hides credentials in what is about to be shown, after the real values were compared. A mask
//! shows neither a length nor a hash, only whether the value changed. `docs/masking.md` has the rules.

// What counts as a credential.
mod encoded;
mod known;
mod names;
mod text;

// Masks in objects.
mod commands;
mod credentials;
mod hider;
mod masks;
mod near_miss;
mod secret;
mod secrets;
mod substituted;

// Masks in what the server, Helm and kustomize say.
mod messages;
mod programs;

pub use self::masks::{Masks, View};
pub use self::near_miss::mask_uses;
pub use self::programs::{helm_failure, program_message, renderer_failure};
pub use self::secrets::{DiffSecrets, secret_parts, secrets_among};
