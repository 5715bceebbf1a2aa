//! Go: the compiler makes a WASI module, with the SDK as a local module, and we wrap it.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{Build, Inputs, Install, Recipe};

pub(super) const RECIPE: Recipe = Recipe { lang: "go", marker: "go.mod", inputs: Inputs::Tracked, build };

const GO: Install = Install {
    what: "Go 1.26 or later",
    linux: "sudo snap install go --classic",
    macos: "brew install go",
    windows: "winget install GoLang.Go",
};

fn build(build: &Build) -> Result<Vec<u8>> {
    let go = GO.find(&["go"])?;
    build.write_sdk("go", "go")?;
    // In the app's folder, Go fetches the version that go.mod asks for, where it can.
    let version = build.ask(Command::new(&go).args(["env", "GOVERSION"]));
    let version = version.map_err(|error| GO.missing(&format!("{error:#}")))?;
    let minor = version.split(|letter: char| !letter.is_ascii_digit()).filter(|part| !part.is_empty()).nth(1);
    if minor.and_then(|minor| minor.parse::<u32>().ok()).is_none_or(|minor| minor < 26) {
        return Err(GO.missing(&format!("this is {}", version.trim())));
    }

    let module = build.work.join("module.wasm");
    let mut compile = Command::new(go);
    compile.envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]);
    compile.args(["build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o"]).arg(&module);
    build.run("Compiling with go", &mut compile)?;
    build.wrap(fs::read(module)?)
}
