//! The approvals and questions that a run waits for (A4). They end with it, so none is stored.

use std::sync::Arc;

use foldhash::HashMap;
use tokio::sync::SetOnce;

use super::index::Index;
use super::state::{Record, State};
use super::{AgentEvent, Change, Run, RunEvent, Tx};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;

#[derive(Clone)]
pub(crate) enum Answer {
    Approval(bool),
    Text { text: String, model: Option<String> },
}

pub(crate) struct Question {
    pub id: Id,
    place: u64,
    app: Id,
    session: Id,
    event: Arc<RunEvent>,
    /// None where it has ended unanswered.
    pub answer: SetOnce<Option<Answer>>,
}

#[derive(Default)]
pub(super) struct Questions {
    by_id: HashMap<Id, Arc<Question>>,
    /// By session, then place.
    by_session: Index<u64, Arc<Question>>,
}

impl State {
    pub(super) fn open_questions(&self, session: &str) -> Vec<Arc<RunEvent>> {
        self.questions.by_session.group(session).map(|question| question.event.clone()).collect()
    }

    pub(super) fn check_answer(&self, session: &str, request: &str, answer: &Answer) -> Result<()> {
        let is_approval = matches!(answer, Answer::Approval(_));
        let fits = |question: &Arc<Question>| {
            *question.session == *session
                && is_approval == matches!(question.event.event, AgentEvent::PermissionRequested { .. })
        };
        if self.questions.by_id.get(request).is_some_and(fits) {
            return Ok(());
        }
        let what = if is_approval { "approval" } else { "question" };
        Err(Error::new(Code::NoSuchRequest, format!("this session waits for no {what} {}", quoted(request))))
    }
}

impl Tx<'_> {
    /// Puts what `event` asks, under the id that it holds, to whoever listens.
    pub fn pose_question(&mut self, run: &Run, id: Id, event: AgentEvent) -> Arc<Question> {
        let (event, place) = (self.emit(run, event), self.next_place());
        self.link(Question {
            id,
            place,
            app: run.app.clone(),
            session: run.session.clone(),
            event,
            answer: SetOnce::new(),
        })
    }

    /// Ends a question, unless it has ended already.
    pub fn end_question(&mut self, id: &str, answer: Option<Answer>) {
        let Some(question) = self.questions.by_id.get(id).cloned() else { return };
        self.unlink(&question);
        self.announce(Change::AgentSessionChanged {
            agent_session_id: question.session.clone(),
            app: question.app.clone(),
        });
        self.afterwards(move || drop(question.answer.set(answer)));
    }

    pub(super) fn drop_questions_of(&mut self, run: &Run) {
        let questions = self.questions.by_session.list(&run.session);
        questions
            .iter()
            .filter(|question| question.event.run_id == run.id)
            .for_each(|question| self.end_question(&question.id, None));
    }
}

impl Record for Question {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.questions.by_session.insert(&self.session, self.place, self.clone());
        state.questions.by_id.insert(self.id.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.questions.by_session.remove(&self.session, &self.place);
        state.questions.by_id.remove(&self.id);
    }
}
