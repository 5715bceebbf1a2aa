//! T9: whatever the schema and the other arguments, nothing that we show or say holds a sealed value.
#![no_main]

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wakehost::fuzzing::{Schema, shown};

const SECRET: &str = "scissors";

fn check(u: &mut Unstructured) -> Result<()> {
    let sealed = [u.choose(&wakehost_fuzz::NAMES)?.to_string()];
    let mut arguments = Value::from(wakehost_fuzz::arguments(u)?);
    arguments[&sealed[0]] = wakehost_fuzz::value(u, 3, &[SECRET, "a", "b"])?;
    let mut original = wakehost_fuzz::schema(u)?;
    original["properties"][&sealed[0]] = wakehost_fuzz::schema(u)?;
    let Ok(schema) = Schema::compile(&original.to_string()) else { return Ok(()) };
    let tool = Some((&schema, &sealed[..]));
    assert_eq!(shown(&arguments, tool)[&sealed[0]], "[sealed]");
    for form in [json!([arguments]), arguments.to_string().into(), arguments] {
        let said = json!([shown(&form, tool), shown(&form, None), schema.validate(&form, &sealed).err()]);
        assert!(!said.to_string().contains(SECRET), "{original} and {form} give {said}");
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
