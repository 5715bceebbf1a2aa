//! TypeScript: npm installs the SDK's tools and the app's packages, and the SDK's `build.mjs` does the rest.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Build, Inputs, Install, Recipe};

pub(super) const RECIPE: Recipe = Recipe { lang: "ts", marker: "app.ts", inputs: Inputs::Folder, build };

const NODE: Install = Install {
    what: "Node.js 20 or later, with npm",
    linux: "sudo snap install node --classic",
    macos: "brew install node",
    windows: "winget install OpenJS.NodeJS.LTS",
};

fn build(build: &Build) -> Result<Vec<u8>> {
    let (node, npm) = (NODE.find(&["node"])?, NODE.find(&["npm"])?);
    let version = build.ask(Command::new(&node).args(["--print", "process.versions.node"]))?;
    if semver::Version::parse(version.trim()).is_ok_and(|version| version.major < 20) {
        return Err(NODE.missing(&format!("this is Node.js {}", version.trim())));
    }

    let sdk = build.write_sdk("js", "js")?;
    let modules = build.dir.join("node_modules");
    let wanted = || {
        // Without one, npm would install into the nearest project above the app.
        let own = fs::read(build.dir.join("package.json")).context(
            r#"cannot read package.json, which needs "dependencies": { "wakehost": "file:.wakehost/js" }"#,
        )?;
        let locked = fs::read(build.dir.join("package-lock.json")).unwrap_or_default();
        anyhow::Ok([own, locked, fs::read(sdk.join("package.json"))?].concat())
    };
    build.once(&modules, &wanted()?, || {
        let mut install = Command::new(npm);
        // A link, so that the SDK is always this binary's. Code for the guest needs no install scripts.
        install.args(["install", "--install-links=false", "--ignore-scripts", "--no-audit", "--no-fund"]);
        build.run("Installing packages with npm", &mut install).map(drop)
    })?;
    // npm may have written the lock file, which is no reason to run it again.
    build.once(&modules, &wanted()?, || Ok(()))?;

    let component = build.work.join("component.wasm");
    let mut compile = Command::new(node);
    compile.arg(sdk.join("build.mjs")).arg(build.write_wide()?).arg(&component);
    build.run("Compiling TypeScript", &mut compile)?;
    Ok(fs::read(component)?)
}
