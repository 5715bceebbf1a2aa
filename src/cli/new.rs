//! `wakehost new`: writes a working app from a language's template.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;

use super::build::{RECIPES, WORK, files_under, start_work_folder, write_if_changed};
use crate::contract::ids::is_app_id;
use crate::package::ID_FORM;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new or empty folder, whose name becomes the app's id
    dir: PathBuf,
    /// The backend's language
    #[arg(long, value_parser = PossibleValuesParser::new(RECIPES.iter().map(|recipe| recipe.lang)))]
    lang: String,
}

pub(crate) async fn run(Args { dir, lang }: Args) -> Result<()> {
    let id = id_of(&dir)?;
    // A repository may have been made for the app first.
    let is_used =
        fs::read_dir(&dir).is_ok_and(|entries| entries.flatten().any(|entry| entry.file_name() != ".git"));
    ensure!(!is_used, "{} is not empty: name a new folder", dir.display());

    for (path, bytes) in template(&lang, &id) {
        write_if_changed(&dir.join(path), &bytes)?;
    }
    start_work_folder(&dir.join(WORK))?;

    let dir = dir.display().to_string();
    let word = if dir.contains(' ') { format!("\"{dir}\"") } else { dir.clone() };
    eprintln!("Made the app {id} in {dir}. Next:");
    eprintln!("    wakehost dev {word}     tries it in a chat");
    eprintln!("    wakehost test {word}    runs its scenarios");
    Ok(())
}

fn id_of(dir: &Path) -> Result<String> {
    let absolute = std::path::absolute(dir)?;
    let name =
        absolute.file_name().with_context(|| format!("{} has no name to take an id from", dir.display()))?;
    let name = name.to_string_lossy();
    if is_app_id(&name) {
        return Ok(name.into_owned());
    }
    let lower = name.to_ascii_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let near = Some(words.join("-")).filter(|near| is_app_id(near)).unwrap_or("my-app".into());
    bail!("the folder's name becomes the app's id, and {name:?} is not {ID_FORM}. Try {near}")
}

/// The files of a new app, by the rules of `sdk/templates/README.md`.
fn template(lang: &str, id: &str) -> BTreeMap<String, Vec<u8>> {
    let name = id[..1].to_uppercase() + &id[1..].replace('-', " ");
    let mut files = BTreeMap::<_, Vec<u8>>::new();
    for (path, bytes) in files_under("templates/shared").chain(files_under(&format!("templates/{lang}"))) {
        let Some(path) = path.strip_suffix(".in") else {
            files.entry(path).or_default().extend(&*bytes);
            continue;
        };
        let text = String::from_utf8_lossy(&bytes)
            .replace("{{id}}", id)
            .replace("{{id_snake}}", &id.replace('-', "_"))
            .replace("{{name}}", &name);
        files.entry(path.to_owned()).or_default().extend(text.as_bytes());
    }
    files
}
