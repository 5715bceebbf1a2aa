//! An app that only echoes, as Extism's plugin does.

use wakehost_guest::prelude::*;

app!(App::new().post("/echo", |_, request| Ok(request.body)));
