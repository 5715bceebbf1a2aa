//! Follows `docs/tutorial.md`. A `console` block is run; any other is saved under the name that precedes it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use super::{assert_holds, output, scratch, wakehost};

#[test]
fn the_tutorial_does_what_it_says() {
    let scratch = scratch();
    let mut folder = scratch.path().to_owned();
    let parts: Vec<_> = include_str!("../../docs/tutorial.md").split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (kind, block) = pair[1].split_once('\n').unwrap();
        if kind != "console" {
            let name = pair[0].trim_end().strip_suffix("`:").unwrap().rsplit('`').next().unwrap();
            fs::write(folder.join(name), block).unwrap();
            continue;
        }
        for exchange in block.split("$ ").skip(1) {
            let (line, expected) = exchange.split_once('\n').unwrap();
            let printed = match &line.split(' ').collect::<Vec<_>>()[..] {
                ["cd", name] => {
                    folder.push(name);
                    Ok(String::new())
                }
                ["rm", name] => fs::remove_file(folder.join(name)).map(|()| String::new()),
                ["wakehost", "dev"] => first_line_of_dev(&folder),
                ["wakehost", args @ ..] => {
                    Ok(output(&mut wakehost(&folder, args), expected.contains("FAILED").into()))
                }
                _ => panic!("cannot follow {line:?}"),
            };
            assert_holds(&printed.unwrap(), &expected.split(['\n', '…']).collect::<Vec<_>>());
        }
    }
    only_a_change_to_the_backend_costs_a_build(&folder);
}

fn first_line_of_dev(folder: &Path) -> std::io::Result<String> {
    let mut dev = wakehost(folder, &["dev"]).stdout(Stdio::piped()).spawn()?;
    let mut line = String::new();
    BufReader::new(dev.stdout.take().unwrap()).read_line(&mut line)?;
    dev.kill()?;
    dev.wait()?;
    Ok(line)
}

/// Part of this test, since it needs an app whose toolchain tracks no changes, and this one is set up.
fn only_a_change_to_the_backend_costs_a_build(folder: &Path) {
    let compiles = |args| output(&mut wakehost(folder, args), 0).contains("Compiling");
    for path in ["view/style.css", "scenarios/chain.toml", "agent.toml", ".notes"] {
        fs::write(folder.join(path), "").unwrap();
    }
    assert!(!compiles(&["build"]));
    assert!(compiles(&["build", "--force"]));
    fs::write(folder.join("app.wasm"), "damaged").unwrap();
    assert!(compiles(&["build"]));
}
