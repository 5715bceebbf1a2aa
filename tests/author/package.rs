use std::fs;
use std::io::{Cursor, Write};
use std::time::SystemTime;

use proptest::prelude::*;
use wakehost::package::{Package, pack};
use wakehost::{Code, Error, Limits};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::harness::{AppFolder, Scratch, limits};
use crate::rules::generated::seeded;

const MANIFEST: &str = "id = 'a'\nversion = '0.1.0'\n";
const FILES: [(&str, &str); 3] =
    [("wakehost.toml", MANIFEST), ("app.wasm", "wasm"), ("view/index.html", "page")];

type Zip = ZipWriter<Cursor<Vec<u8>>>;

fn folder() -> AppFolder {
    AppFolder::new(MANIFEST, "wasm").with("view/index.html", "page")
}

fn read(folder: &AppFolder) -> wakehost::Result<Package> {
    Package::read(folder.path(), &Limits::default())
}

fn add(zip: &mut Zip, path: &str, content: impl AsRef<[u8]>) {
    zip.start_file(path, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated))
        .unwrap();
    zip.write_all(content.as_ref()).unwrap();
}

/// A zip of the same files as `folder()`, and of what `more` adds.
fn zipped(more: impl FnOnce(&mut Zip)) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::default());
    FILES.iter().for_each(|(path, content)| add(&mut zip, path, content));
    more(&mut zip);
    zip.finish().unwrap().into_inner()
}

fn unzip(bytes: &[u8]) -> wakehost::Result<Package> {
    Package::from_zip(bytes, &Limits::default())
}

/// Writes `new` over each `old`, which makes what no zip writer would.
fn forged(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let places: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old)).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at..at + new.len()].copy_from_slice(new));
    bytes
}

/// A zip whose `view/big` holds 1,000,003 bytes, and is said to hold `stated`.
fn with_stated_size(stated: u32) -> Vec<u8> {
    let honest = zipped(|zip| add(zip, "view/big", vec![0; 1_000_003]));
    forged(honest, &1_000_003u32.to_le_bytes(), &stated.to_le_bytes())
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, code: Code, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("it was not refused with {words:?}"));
    assert!(error.code == code && error.detail.contains(words), "{error:?} is not {code} with {words:?}");
}

fn paths(package: &Package) -> Vec<&str> {
    package.files().map(|(path, _)| path).collect()
}

#[test]
fn only_what_the_app_needs_to_run_is_taken() {
    let extras = ["src/lib.rs", "scenarios/a.toml", ".env", "viewer/a.js", "view/.env", "view/.git/config"];
    let folder =
        extras.iter().fold(folder(), |folder, path| folder.with(path, "x")).with("view/ä b/c.js", "js");
    let zip = zipped(|zip| {
        zip.add_directory("view", SimpleFileOptions::default()).unwrap();
        extras.iter().for_each(|path| add(zip, path, "x"));
        add(zip, "view/ä b/c.js", "js");
    });
    for package in [read(&folder).unwrap(), unzip(&zip).unwrap()] {
        assert_eq!(paths(&package), ["app.wasm", "view/index.html", "view/ä b/c.js", "wakehost.toml"]);
    }
}

#[test]
fn the_view_is_its_default_folder_only_where_that_exists() {
    assert_eq!(read(&folder()).unwrap().manifest().view.as_deref(), Some("view"));
    assert_eq!(unzip(&zipped(|_| ())).unwrap().manifest().view.as_deref(), Some("view"));
    assert_eq!(read(&AppFolder::new(MANIFEST, "wasm")).unwrap().manifest().view, None);

    let elsewhere = folder().with("wakehost.toml", format!("{MANIFEST}view = 'web/dist'"));
    assert_refused(read(&elsewhere), Code::BadPackage, "has no web/dist/index.html");
    let elsewhere = read(&elsewhere.with("web/dist/index.html", "")).unwrap();
    assert_eq!(paths(&elsewhere), ["app.wasm", "wakehost.toml", "web/dist/index.html"]);
}

#[test]
fn what_is_missing_is_named() {
    let folder = folder();
    for (path, code, words) in [
        ("app.wasm", Code::BadPackage, "has no app.wasm: `wakehost build` makes it"),
        ("view/index.html", Code::BadPackage, "has no view/index.html"),
        ("wakehost.toml", Code::BadManifest, "has no wakehost.toml at its root"),
    ] {
        fs::remove_file(folder.path().join(path)).unwrap();
        assert_refused(read(&folder), code, words);
    }
    assert_refused(Package::read(&folder.path().join("gone"), &Limits::default()), Code::BadPackage, "gone");
    assert_refused(unzip(b"\0asm"), Code::BadPackage, "is not a .wakeapp package");
}

#[test]
fn the_digest_is_of_the_content_and_the_same_for_a_folder_and_its_package() {
    let folder = folder();
    let file = folder.path().join("an äpp.wakeapp");
    let digest = pack(folder.path(), &file, &Limits::default()).unwrap();
    assert_eq!(read(&folder).unwrap().digest(), digest);
    assert_eq!(Package::read(&file, &Limits::default()).unwrap().digest(), digest);
    assert_eq!(unzip(&zipped(|_| ())).unwrap().digest(), digest);

    let with = |path, content| read(&self::folder().with(path, content)).unwrap().digest();
    let mut digests = vec![digest, with("app.wasm", "wasn"), with("view/a", "b"), with("view/ab", "")];
    digests.sort();
    digests.dedup();
    assert_eq!(digests.len(), 4);
}

#[test]
fn the_same_files_pack_to_the_same_bytes() {
    let first = folder().with("view/a.js", "a").with("view/b.js", "b");
    let second = folder().with("view/b.js", "b").with("view/a.js", "a").with("notes.txt", "");
    let file = fs::File::options().write(true).open(second.path().join("view/a.js")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    assert_eq!(read(&first).unwrap().to_zip().unwrap(), read(&second).unwrap().to_zip().unwrap());
}

#[test]
fn a_refused_pack_keeps_the_earlier_file() {
    let folder = folder().with("a.wakeapp", "earlier").with("wakehost.toml", "");
    assert!(pack(folder.path(), &folder.path().join("a.wakeapp"), &Limits::default()).is_err());
    assert_eq!(fs::read_to_string(folder.path().join("a.wakeapp")).unwrap(), "earlier");
}

#[test]
fn a_path_that_leaves_the_package_is_refused_even_if_unneeded() {
    for (path, words) in [
        ("../x", "leaves its folder"),
        ("view/../../x", "leaves its folder"),
        ("view/../", "leaves its folder"),
        ("/tmp/x", "absolute"),
        ("C:/x", "absolute"),
        (r"view\..\..\x", "backslash"),
        ("view//x", "names no file"),
        ("view/./x", "names no file"),
        (&format!("view/{}", "x".repeat(251)), "longer than 255"),
    ] {
        assert_refused(unzip(&zipped(|zip| add(zip, path, ""))), Code::BadPackage, words);
    }
    let latin1 = forged(zipped(|zip| add(zip, "view/cafe", "")), b"cafe", b"caf\xe9");
    assert_refused(unzip(&latin1), Code::BadPackage, "UTF-8");
}

#[test]
fn a_name_that_windows_cannot_hold_is_refused() {
    for name in ["aux.js", "NUL", "Com1.tar.gz", "lpt²", "con/a", "a:b", "a?", "a.", "a /b", "a\nb"] {
        let path = format!("view/{name}");
        assert_refused(
            unzip(&zipped(|zip| add(zip, &path, ""))),
            Code::BadPackage,
            "cannot exist on Windows",
        );
        #[cfg(unix)]
        assert_refused(read(&folder().with(&path, "")), Code::BadPackage, "cannot exist on Windows");
    }
    for name in ["auxiliary.js", "com10", "com.js", "a.con", "a b"] {
        read(&folder().with(&format!("view/{name}"), "")).unwrap();
    }
}

#[test]
fn names_that_collide_on_some_system_are_refused() {
    for pair in [
        ["view/a.js", "view/A.js"],
        ["view/img/a", "view/IMG/b"],
        ["view/é", "view/É"],
        ["view/\u{e9}", "view/e\u{301}"],
    ] {
        assert_refused(
            unzip(&zipped(|zip| pair.iter().for_each(|path| add(zip, path, "")))),
            Code::BadPackage,
            "collides",
        );
        #[cfg(target_os = "linux")]
        assert_refused(read(&folder().with(pair[0], "").with(pair[1], "")), Code::BadPackage, "collides");
    }
    assert_refused(unzip(&zipped(|zip| add(zip, "app.wasm/x", ""))), Code::BadPackage, "is a file");
    let twice = forged(zipped(|zip| add(zip, "app.wasn", "other")), b"app.wasn", b"app.wasm");
    assert_refused(unzip(&twice), Code::BadPackage, "two files of the same name");
}

#[test]
fn a_link_or_special_file_in_a_zip_is_refused() {
    let link = zipped(|zip| zip.add_symlink("view/a", "../app.wasm", SimpleFileOptions::default()).unwrap());
    assert_refused(unzip(&link), Code::BadPackage, "holds the link \"view/a\"");
    let pipe = SimpleFileOptions::default().system(zip::System::Unix).external_attributes(0o010_644 << 16);
    assert_refused(
        unzip(&zipped(|zip| zip.start_file("view/a", pipe).unwrap())),
        Code::BadPackage,
        "special file",
    );
}

#[cfg(unix)]
#[test]
fn a_link_or_special_file_in_a_folder_is_refused() {
    use std::os::unix::fs::symlink;
    let outside = folder().with("view/a.js", "");
    for path in ["wakehost.toml", "app.wasm", "view", "view/index.html", "view/a.js"] {
        let folder = folder().with("view/a.js", "");
        fs::rename(folder.path().join(path), folder.path().join("moved")).unwrap();
        symlink(outside.path().join(path), folder.path().join(path)).unwrap();
        assert_refused(read(&folder), Code::BadPackage, &format!("holds the link {path:?}"));
    }

    let on_the_way = AppFolder::new(&format!("{MANIFEST}component = 'out/app.wasm'"), "");
    symlink(outside.path(), on_the_way.path().join("out")).unwrap();
    assert_refused(read(&on_the_way), Code::BadPackage, "holds the link \"out\"");

    let folder = folder();
    symlink(outside.path(), folder.path().join("node_modules")).unwrap();
    read(&folder).expect("a link that the app does not need is not looked at");
    assert!(
        std::process::Command::new("mkfifo").arg(folder.path().join("view/pipe")).status().unwrap().success()
    );
    assert_refused(read(&folder), Code::BadPackage, "holds the special file \"view/pipe\"");
}

#[test]
fn a_false_size_or_checksum_is_refused() {
    unzip(&with_stated_size(1_000_003)).unwrap();
    for stated in [0, 1_000_002, 1_000_004] {
        assert_refused(unzip(&with_stated_size(stated)), Code::BadPackage, "\"view/big\"");
    }
    assert_refused(unzip(&with_stated_size(u32::MAX - 1)), Code::TooLarge, "the limit `package`");

    let stored = zipped(|zip| {
        zip.start_file("view/a", SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        zip.write_all(b"the truth").unwrap();
    });
    assert_refused(unzip(&forged(stored, b"the truth", b"some lies")), Code::BadPackage, "checksum");
}

#[test]
fn entries_that_share_their_data_are_refused() {
    let shared = zipped(|zip| zip.shallow_copy_file("app.wasm", "view/copy").unwrap());
    assert_refused(unzip(&shared), Code::BadPackage, "overlap");
}

#[test]
fn each_package_limit_holds_at_its_value_and_not_past_it() {
    let size: usize = FILES.iter().map(|(_, content)| content.len()).sum();
    let (folder, zip) = (folder(), zipped(|_| ()));
    for (name, value) in [("package", size), ("package-files", 3), ("component", 4)] {
        let [at, below] = [value, value - 1].map(|value| limits(&format!("{name} = {value}")));
        Package::read(folder.path(), &at).unwrap();
        Package::from_zip(&zip, &at).unwrap();
        assert_refused(Package::read(folder.path(), &below), Code::TooLarge, &format!("the limit `{name}`"));
        assert_refused(Package::from_zip(&zip, &below), Code::TooLarge, &format!("the limit `{name}`"));
    }
}

#[test]
fn folders_and_empty_entries_cannot_be_without_number() {
    let few = limits("package-files = 4");
    let deep = "view/a/b/c/d/e";
    assert_refused(Package::read(folder().with(deep, "").path(), &few), Code::TooLarge, "folders");
    assert_refused(Package::from_zip(&zipped(|zip| add(zip, deep, "")), &few), Code::TooLarge, "folders");

    let long = "x".repeat(240);
    let crowd = zipped(|zip| {
        (0..8000)
            .for_each(|n| zip.add_directory(format!("{long}{n}"), SimpleFileOptions::default()).unwrap());
    });
    assert_refused(Package::from_zip(&crowd, &few), Code::TooLarge, "the limit `package-files`");
}

#[tokio::test]
async fn a_refused_package_leaves_nothing_behind() {
    fn listing(folder: &std::path::Path) -> Vec<std::path::PathBuf> {
        let entries =
            ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
        entries.map(|entry| entry.unwrap().into_path()).collect()
    }
    let host = Scratch::new().await;
    let around = host.state_dir().parent().unwrap();
    let before = listing(around);
    for bytes in [
        zipped(|zip| add(zip, "../../escaped", "")),
        zipped(|zip| add(zip, around.join("escaped").to_str().unwrap(), "")),
        zipped(|zip| add(zip, r"view\a", "")),
        zipped(|zip| zip.add_symlink("view/a", "..", SimpleFileOptions::default()).unwrap()),
        with_stated_size(1),
    ] {
        let folder = folder().with("a.wakeapp", bytes);
        assert_refused(host.install(folder.path().join("a.wakeapp")).await, Code::BadPackage, "a.wakeapp");
    }
    assert_eq!(listing(around), before);
    assert!(host.apps().is_empty());
}

#[test]
fn a_damaged_zip_is_refused_or_gives_files_that_were_packed() {
    seeded(256, any::<[(prop::sample::Index, u8); 2]>(), |damage| {
        let mut bytes = zipped(|_| ());
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        for (_, content) in unzip(&bytes).iter().flat_map(Package::files) {
            assert!(FILES.iter().any(|(_, packed)| packed.as_bytes() == content));
        }
    });
}
