//! One notebook for every chat and every user of the host. People write in the page, and agents with a tool.

mod note;

use note::{Id, Note};
use wakehost_guest::prelude::*;

app!(
    App::new()
        .get("/notes", |_, _| note::list().map(Json))
        .post("/notes", |ctx, request| Ok((201, Json(create(ctx, request.json()?)?))))
        .get("/notes/{id}", |_, request| Note::read(id(&request)?).map(Json))
        .put("/notes/{id}", |ctx, request| replace(ctx, id(&request)?, request.json()?).map(Json))
        .delete("/notes/{id}", |ctx, request| delete(ctx, id(&request)?))
        .post("/notes/{id}/ask", ask_agent)
        .tool(
            "notes",
            "Reads and writes the notes that all chats share. A note's first line is its title.",
            agent
        )
);

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    /// List the ids and titles, latest change first.
    List,
    /// Get a note's text and revision.
    Read { id: Id },
    /// Start a note.
    Create(Text),
    /// Add lines to the end of a note.
    Append { id: Id, text: String },
    /// Replace a note's whole text.
    Replace {
        id: Id,
        #[serde(flatten)]
        edit: Edit,
    },
    /// Delete a note for everyone.
    Delete { id: Id },
}

#[derive(Deserialize, JsonSchema)]
struct Text {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    text: String,
    /// The revision that you read, so that nobody's later change is overwritten.
    revision: String,
}

fn agent(ctx: &Ctx, action: Action) -> Result<String> {
    let saved = |note: Note| format!("Saved note {}, revision {}.", note.id, note.revision);
    match action {
        Action::List => {
            let lines: Vec<_> =
                note::list()?.iter().map(|note| format!("{}: {}", note.id, note.title)).collect();
            Ok(if lines.is_empty() { "There are no notes.".into() } else { lines.join("\n") })
        }
        Action::Read { id } => {
            Note::read(id).map(|note| format!("Revision {}:\n{}", note.revision, note.text))
        }
        Action::Create(text) => create(ctx, text).map(saved),
        Action::Append { id, text } => {
            let before = Note::read(id)?.text;
            let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
            save(ctx, id, format!("{before}{gap}{text}")).map(saved)
        }
        Action::Replace { id, edit } => replace(ctx, id, edit).map(saved),
        Action::Delete { id } => delete(ctx, id).map(|()| format!("Deleted note {id}.")),
    }
}

fn ask_agent(ctx: &Ctx, request: Request) -> Result<Outcome> {
    let id = Note::read(id(&request)?)?.id;
    // Anyone may have written the note, so its text stays out of a message that speaks for this person.
    let wake = Wake::new(ctx, format!("Please read note {id}, and append what you would add to it."));
    Ok(ctx.host.wake(wake.tool("notes").key(format!("note-{id}"))))
}

fn create(ctx: &Ctx, Text { text }: Text) -> Result<Note> {
    // Counted in the store, so that a deleted note's id is not given out again.
    let id = note::free_id(ctx.host.store.get("last-id")?.unwrap_or(0))?;
    // The file comes last, because a failure after it would not take it back.
    ctx.host.store.set("last-id", &id)?;
    save(ctx, id, text)
}

fn replace(ctx: &Ctx, id: Id, Edit { text, revision }: Edit) -> Result<Note> {
    if Note::read(id)?.revision != revision {
        refuse!("Note {id} has changed since you read it. Read it again.");
    }
    save(ctx, id, text)
}

fn save(ctx: &Ctx, id: Id, text: String) -> Result<Note> {
    let note = Note::write(id, text)?;
    ctx.host.events.to_everyone("saved", &note::summary(id)?)?;
    Ok(note)
}

fn delete(ctx: &Ctx, id: Id) -> Result {
    note::remove(id)?;
    ctx.host.events.to_everyone("deleted", &json!({ "id": id }))
}

fn id(request: &Request) -> Result<Id> {
    request.param("id").parse().map_err(|_| Error::status(404, "A note's id is a number."))
}
