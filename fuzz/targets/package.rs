//! A zip, well made and then damaged, is refused, or gives a package that is safe to unpack and packs again.
#![no_main]

use std::io::{Cursor, Write};
use std::path::{Component, Path};

use arbitrary::Arbitrary;
use wakehost::package::Package;
use wakehost::{Code, Limits};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    entries: Vec<Entry<'a>>,
    /// Bytes to overwrite, by their distance from the end, where a zip's directory is.
    damage: Vec<(u16, u8)>,
}

#[derive(Arbitrary, Debug)]
struct Entry<'a> {
    name: &'a str,
    in_view: bool,
    kind: Kind,
    length: u16,
}

#[derive(Arbitrary, Debug)]
enum Kind {
    Stored,
    Deflated,
    Folder,
    Link,
}

fn zip(input: &Input) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, text) in
        [("wakehost.toml", "id = 'a'\nversion = '1.0.0'"), ("app.wasm", ""), ("view/index.html", "")]
    {
        zip.start_file(name, stored)?;
        zip.write_all(text.as_bytes())?;
    }
    for Entry { name, in_view, kind, length } in input.entries.iter().take(10) {
        let name = format!("{}{name}", if *in_view { "view/" } else { "" });
        match kind {
            Kind::Stored => zip.start_file(name, stored)?,
            Kind::Deflated => zip.start_file(name, stored.compression_method(CompressionMethod::Deflated))?,
            Kind::Folder => zip.add_directory(name, stored)?,
            Kind::Link => zip.add_symlink(name, "..", stored)?,
        }
        if matches!(kind, Kind::Stored | Kind::Deflated) {
            zip.write_all(&vec![b'a'; usize::from(length % 1024)])?;
        }
    }
    let mut bytes = zip.finish()?.into_inner();
    let length = bytes.len();
    input.damage.iter().for_each(|&(back, byte)| bytes[length - 1 - usize::from(back) % length] = byte);
    Ok(bytes)
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let Ok(bytes) = zip(&input) else { return };
    let limits: Limits = toml::from_str("package = 2000\npackage-files = 8").unwrap();
    let package = match Package::from_zip(&bytes, &limits) {
        Ok(package) => package,
        Err(error) => {
            return assert!(matches!(error.code, Code::BadPackage | Code::BadManifest | Code::TooLarge));
        }
    };
    assert!(
        package.files().count() <= 8 && package.files().map(|(_, bytes)| bytes.len()).sum::<usize>() <= 2000
    );
    for (path, _) in package.files() {
        assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "{path}");
        assert!(!path.contains(['\\', ':', '\0']), "{path}");
        assert!(package.files().all(|(other, _)| !other.starts_with(&format!("{path}/"))), "{path}");
    }
    let again = Package::from_zip(&package.to_zip().unwrap(), &Limits::default()).unwrap();
    assert_eq!(again.digest(), package.digest());
});
