//! C: clang makes a WASI module of the app's files and the bindings, and we wrap it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Build, Inputs, Install, Recipe, WORK};

pub(super) const RECIPE: Recipe = Recipe { lang: "c", marker: "app.c", inputs: Inputs::FolderButView, build };

const CLANG: Install = Install {
    what: "clang with a WASI sysroot (or wasi-sdk, named by WASI_SDK_PATH)",
    linux: "sudo apt install clang lld wasi-libc libclang-rt-dev-wasm32",
    macos: r#"brew install llvm lld wasi-libc wasi-runtimes && export PATH="$(brew --prefix llvm)/bin:$PATH""#,
    windows: "gh release download --repo WebAssembly/wasi-sdk --pattern *x86_64-windows.tar.gz",
};

/// The file in which clangd, too, looks for an app's flags.
const FLAGS: &str = "compile_flags.txt";

fn build(build: &Build) -> Result<Vec<u8>> {
    let clang = match std::env::var_os("WASI_SDK_PATH") {
        Some(sdk) => {
            CLANG.find(&[&std::path::absolute(Path::new(&sdk).join("bin/clang"))?.to_string_lossy()])?
        }
        None => CLANG.find(&["clang"])?,
    };
    let target = target(build, &clang)?;
    build.write_sdk("c", "c")?;

    // Relative, as the linker takes any `%` in this path for a placeholder.
    let module = format!("{WORK}/module.wasm");
    let mut compile = Command::new(clang);
    compile.args([target, "-mexec-model=reactor", "-O2", "-g", "-fdebug-compilation-dir=."]);
    // With the stack first, its overflow traps, and does not overwrite the app's data.
    compile.args(["-Wl,--stack-first,-z,stack-size=1048576", &format!("-I{WORK}/c")]);
    compile.args(["mini_app.c", "wakehost.c"].map(|file| format!("{WORK}/c/{file}"))).args(sources(build));
    if build.dir.join(FLAGS).is_file() {
        compile.arg(format!("@{FLAGS}"));
    }
    build.run("Compiling with clang", compile.arg("-o").arg(&module))?;
    build.wrap(fs::read(build.dir.join(module))?)
}

/// The flag for WASI preview 1, under the name that this clang's sysroot has for it.
fn target(build: &Build, clang: &Path) -> Result<&'static str> {
    // Of a file that it cannot find, clang prints a path that is not there, or only the name.
    let has = |target: &str, question: &str| {
        let answer = build.ask(Command::new(clang).args([target, question]));
        answer.is_ok_and(|path| Path::new(path.trim()).is_file())
    };
    let target = ["--target=wasm32-wasip1", "--target=wasm32-wasi"]
        .into_iter()
        .find(|target| has(target, "-print-file-name=crt1-reactor.o"))
        .ok_or_else(|| CLANG.missing(&format!("{} has no WASI libc", clang.display())))?;
    for (question, part) in
        [("-print-libgcc-file-name", "runtime library"), ("-print-prog-name=wasm-ld", "linker")]
    {
        if !has(target, question) {
            return Err(CLANG.missing(&format!("{} has no {part} for WebAssembly", clang.display())));
        }
    }
    Ok(target)
}

/// The app's `.c` files, outside its view and hidden folders, in a fixed order.
fn sources(build: &Build) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(&build.dir);
    walk.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "c"))
        .filter_map(|path| Some(path.strip_prefix(&build.dir).ok()?.to_owned()))
        .filter(|path| build.manifest.view.as_ref().is_none_or(|view| !path.starts_with(view)))
        // No file's name may pass for a flag.
        .map(|path| Path::new(".").join(path))
        .collect()
}
