//! `wakehost build`: turns an app's source into its component, by the recipe of its language.

mod c;
mod embedded;
mod go;
mod inputs;
mod python;
mod rust;
mod steps;
mod typescript;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

pub(crate) use self::embedded::{files_under, start_work_folder, write_if_changed};
pub(crate) use self::inputs::{Inputs, is_input, is_tools};
pub(crate) use self::steps::{Build, Install, progress};
use crate::Limits;
use crate::package::Manifest;

/// The languages, in the order in which their markers are looked for.
pub(crate) const RECIPES: &[Recipe] =
    &[rust::RECIPE, typescript::RECIPE, python::RECIPE, go::RECIPE, c::RECIPE];

/// The folder, inside an app's, for what builds and tests make.
pub(crate) const WORK: &str = ".wakehost";

/// How one language is built.
pub(crate) struct Recipe {
    /// The value of `--lang`, and the name of the folder in `sdk/templates/`.
    pub lang: &'static str,
    /// The file, beside the manifest, that shows an app to be in this language.
    pub marker: &'static str,
    /// What must have changed for the recipe to run again.
    pub inputs: Inputs,
    /// Makes the component, and returns its bytes.
    pub build: fn(&Build) -> Result<Vec<u8>>,
}

/// What a build did to the component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Built {
    Changed,
    Unchanged,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The app's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Build even if no file in the folder has changed
    #[arg(long)]
    force: bool,
}

pub(crate) async fn run(args: Args) -> Result<()> {
    let dir = args.dir.clone();
    let built = tokio::task::spawn_blocking(move || build_now(&dir, args.force)).await??;
    let component = args.dir.join(read_manifest(&args.dir)?.component);
    match built {
        Built::Changed => eprintln!("Built {}", component.display()),
        Built::Unchanged => eprintln!("{} is up to date", component.display()),
    }
    Ok(())
}

/// Brings the component of the app in `dir` up to date. A folder with a component and no source is left as it is.
///
/// The error, written with `{:#}`, is plain text that holds all that the compiler said.
pub(crate) async fn build(dir: &Path) -> Result<Built> {
    let dir = dir.to_owned();
    tokio::task::spawn_blocking(move || build_now(&dir, false)).await?
}

/// Reads a manifest under no limit: those are for the host that installs the app to apply.
fn read_manifest(dir: &Path) -> crate::Result<Manifest> {
    Manifest::read(dir, &Limits { monitor_interval: Duration::ZERO, ..Limits::default() })
}

fn recipe_of(dir: &Path) -> Option<&'static Recipe> {
    RECIPES.iter().find(|recipe| dir.join(recipe.marker).is_file())
}

fn build_now(dir: &Path, force: bool) -> Result<Built> {
    let manifest = read_manifest(dir)?;
    let component = dir.join(&manifest.component);
    let Some(recipe) = recipe_of(dir) else {
        if component.is_file() {
            return Ok(Built::Unchanged);
        }
        let markers: Vec<_> = RECIPES.iter().map(|recipe| recipe.marker).collect();
        bail!(
            "{} has no {} and no source to build it from: it needs one of {}",
            dir.display(),
            manifest.component,
            markers.join(", ")
        );
    };

    let dir = std::path::absolute(dir)?;
    let build = Build { work: dir.join(WORK), dir, manifest };
    fs::create_dir_all(&build.work).with_context(|| format!("cannot make {}", build.work.display()))?;
    // `dev` and `test` may build one app at the same time.
    let lock = File::create(build.work.join("lock"))?;
    lock.lock().context("cannot lock the build folder")?;
    start_work_folder(&build.work)?;

    let record = build.work.join("inputs");
    let before = recipe.inputs.read(&build)?;
    if let Some(inputs) = before.as_ref().filter(|_| !force)
        && let Ok(bytes) = fs::read(&component)
        && fs::read_to_string(&record).is_ok_and(|last| last == inputs::digest(inputs, &bytes))
    {
        return Ok(Built::Unchanged);
    }

    let bytes = (recipe.build)(&build)?;
    let changed = write_if_changed(&component, &bytes)?;
    if let Some((before, mut inputs)) = before.zip(recipe.inputs.read(&build)?) {
        // A lock file that the build made counts as built. A file that was edited meanwhile does not.
        inputs.extend(before);
        fs::write(&record, inputs::digest(&inputs, &bytes))?;
    }
    Ok(if changed { Built::Changed } else { Built::Unchanged })
}
