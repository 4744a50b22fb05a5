//! Whether a release fits into the Secret in which Helm stores it.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;

use crate::deployer::DeployerSetup;
use crate::model::value::Value;
use crate::report::{Code, Diagnostic};

/// A Secret holds 1 MiB, and Helm puts the gzipped release there in base64. See `encodeRelease`.
const MAX_COMPRESSED_BYTES: usize = (1 << 20) / 4 * 3;

/// The refusal of a release whose manifests alone are too big. The release also holds the chart's
/// files and the values, which a diff does not see.
pub fn oversized_manifests(
    setup: &DeployerSetup<'_>,
    manifests: &[Value<'_>],
) -> Option<Diagnostic> {
    let is_one_release =
        setup.config.release.is_some() || (setup.revision.is_some() && setup.knows_history);
    if !is_one_release || !setup.deployer?.is_helm() {
        return None;
    }
    oversized_release(&String::from_iter(manifests.iter().map(|it| it.to_text())))
}

/// The refusal of a release that holds this text.
pub fn oversized_release(text: &str) -> Option<Diagnostic> {
    // Helm compresses as well as it can. The quick level clears most releases in far less time.
    let mut levels = [Compression::fast(), Compression::best()].into_iter();
    let is_too_big = text.len() > MAX_COMPRESSED_BYTES && levels.all(|it| overflows(text, it));
    is_too_big.then(|| {
        Diagnostic::new(
            Code::DeployRefused,
            "the release is over 1 MiB when it is compressed, so Helm cannot store it in its Secret",
            "Leave files that the chart does not need out with .helmignore, or split the release.",
        )
    })
}

fn overflows(text: &str, level: Compression) -> bool {
    let mut encoder = DeflateEncoder::new(Vec::new(), level);
    for chunk in text.as_bytes().chunks(1 << 16) {
        if encoder.write_all(chunk).is_ok() && encoder.get_ref().len() > MAX_COMPRESSED_BYTES {
            return true;
        }
    }
    encoder
        .finish()
        .is_ok_and(|bytes| bytes.len() > MAX_COMPRESSED_BYTES)
}
