//! What `wakehost dev` refuses. The tests in `tests/browser` use it as a person does.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::{AppFolder, cache_dir};

fn dev(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wakehost"));
    command.arg("dev").arg(folder).env("WAKEHOST_CACHE", cache_dir());
    command
}

fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_folder_that_is_no_app_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    assert!(refusal(&mut dev(folder.path())).contains("has no wakehost.toml"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_script_agent_needs_a_script() {
    let folder = AppFolder::probe("probe", "");
    assert!(
        refusal(dev(folder.path()).args(["--agent", "script"])).contains("no app here has an agent.toml")
    );
}

#[test]
fn a_second_folder_with_the_same_id_is_named_and_the_first_is_served() {
    let (first, second) = (AppFolder::probe("probe", ""), AppFolder::probe("probe", ""));
    let mut child =
        dev(first.path()).arg(second.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(child.stdout.take().unwrap()).lines().next();
    child.kill().unwrap();
    let log = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(log.contains(&format!("{} has the id probe as well", first.path().display())), "{log}");
    let address = address.unwrap().unwrap();
    assert!(address.starts_with("http://127.0.0.1:") && address.contains("/#token="), "{address}");
    assert!(first.path().join(".wakehost/state").is_dir());
}
