//! Python: componentize-py imports the app into an interpreter, and takes a snapshot of that.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Build, Inputs, Install, Recipe};

pub(super) const RECIPE: Recipe =
    Recipe { lang: "python", marker: "app.py", inputs: Inputs::FolderButView, build };

const PYTHON: Install = Install {
    what: "Python 3.9 or later, with pip",
    linux: "sudo apt install python3 python3-pip",
    macos: "brew install python",
    windows: "winget install Python.Python.3.14",
};

/// `sdk/python/wakehost_mend.py` changes this version's runtime: another version may need that changed, or gone.
const COMPONENTIZE_PY: &str = "0.25.1";
/// The interpreter that this version of componentize-py puts in a component.
const GUEST_PYTHON: &str = "3.14";

fn build(build: &Build) -> Result<Vec<u8>> {
    let python = PYTHON.find(if cfg!(windows) { &["py", "python"] } else { &["python3"] })?;
    let sdk = build.write_sdk("python", "python")?;
    let wit = build.write_wide()?;
    let tool = install_tool(build, &python)?;
    let packages = install_packages(build, &python)?;

    let componentize_py = || {
        let mut command = Command::new(&python);
        command.args(["-B", "-E", "-s"]).arg(sdk.join("wakehost_build.py")).arg(&tool);
        command.args(["--quiet", "--world", "app", "--wit-path"]).arg(&wit);
        // Without this it takes in whatever packages this machine's Python has.
        command.env("VIRTUAL_ENV", &packages);
        command
    };
    // The SDK imports these, so editors and type checkers need them. The component gets its own.
    let stubs = build.work.join("stubs");
    build.once(&stubs, super::embedded::digest().as_bytes(), || {
        fs::remove_dir_all(&stubs).ok();
        build.ask(componentize_py().arg("bindings").arg(&stubs)).map(drop)
    })?;

    let component = build.work.join("component.wasm");
    let mut compile = componentize_py();
    // The SDK knows the app's files in a traceback as those of the first path.
    compile.args(["componentize", "wakehost_main", "--python-path", ".", "--python-path"]).arg(&sdk);
    build.run("Compiling with componentize-py", compile.arg("--output").arg(&component))?;
    Ok(fs::read(component)?)
}

/// Installs componentize-py once for all of this user's apps, and returns its folder.
fn install_tool(build: &Build, python: &Path) -> Result<PathBuf> {
    let folders = crate::cli::config::folders()?;
    let cache = folders.cache_dir();
    let tool = cache.join(format!("componentize-py-{COMPONENTIZE_PY}"));
    if !tool.is_dir() {
        // The folder appears whole, so a build that is interrupted, or that runs beside this one, spoils nothing.
        let partial = fs::create_dir_all(cache).and_then(|()| tempfile::tempdir_in(cache));
        let partial = partial.with_context(|| format!("cannot write to {}", cache.display()))?;
        let mut install = pip_install(build, python, partial.path())?;
        build
            .run("Installing componentize-py", install.arg(format!("componentize-py=={COMPONENTIZE_PY}")))?;
        fs::rename(partial.path(), &tool).or_else(|error| if tool.is_dir() { Ok(()) } else { Err(error) })?;
    }
    Ok(tool)
}

/// Installs what `requirements.txt` lists, and returns a folder that passes for a virtual environment.
fn install_packages(build: &Build, python: &Path) -> Result<PathBuf> {
    let packages = build.work.join("packages");
    let wanted = fs::read(build.dir.join("requirements.txt")).unwrap_or_default();
    build.once(&packages, &wanted, || {
        fs::remove_dir_all(&packages).ok();
        let target = packages.join("lib/site-packages");
        fs::create_dir_all(&target)?;
        if wanted.is_empty() {
            return Ok(());
        }
        let mut install = pip_install(build, python, &target)?;
        install.args(["--requirement", "requirements.txt", "--no-compile"]);
        install.args(["--platform", "any", "--python-version", GUEST_PYTHON]);
        let installed = build.run("Installing packages with pip", &mut install);
        installed.map(drop).context("cannot install requirements.txt, which can list only pure Python wheels")
    })?;
    Ok(packages)
}

fn pip_install(build: &Build, python: &Path, target: &Path) -> Result<Command> {
    let fit = "import pip, sys; assert sys.version_info >= (3, 9)";
    let unfit = |_| PYTHON.missing(&format!("{} is older, or has no pip", python.display()));
    build.ask(Command::new(python).args(["-c", fit])).map_err(unfit)?;
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-user"]);
    pip.args(["--only-binary", ":all:", "--target"]).arg(target).env("PIP_REQUIRE_VIRTUALENV", "false");
    Ok(pip)
}
