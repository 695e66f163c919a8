//! `tools/call`, and asking the user when policy holds one.

use std::io;

use serde_json::{Map, Value, json};

use super::backlog::{QueuedCalls, SharedConnection};
use super::results::{event_result, tool_result};
use super::rpc::RpcError;
use super::server::{Client, Question, Server};
use super::versions::STATELESS;
use crate::action::tool_named;
use crate::front::poll::InputPoller;
use crate::policy::{MAX_HELD, ToolKind};
use crate::text::visible;
use crate::types::event::Event;
use crate::types::failure::Code;
use crate::types::request::{Body, Call, Id, Request};
use crate::types::token::random_token;

const QUESTION_KEY: &str = "approval";
const ANSWER_FIELD: &str = "approve";

impl Server {
    pub(super) fn call(
        &mut self,
        client: Client,
        params: &mut Map<String, Value>,
    ) -> io::Result<Result<Value, RpcError>> {
        let name = params.get("name").and_then(Value::as_str).unwrap_or_default();
        if tool_named(name).is_none_or(|tool| tool.kind == ToolKind::Meta) {
            let tools = self.session.tools().iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
            return Ok(Err(RpcError::invalid_params(format!("the tools are {tools}; there is no tool {name:?}"))));
        }
        let call = Call { tool: name.to_owned(), arguments: params.shift_remove("arguments").unwrap_or_default() };
        if let Some(state) = params.get("requestState").filter(|state| !state.is_null()) {
            return Ok(self.resume(state, &call, params.get("inputResponses")));
        }

        let may_ask_later = client.can_elicit && client.version == STATELESS;
        let kept_call = may_ask_later.then(|| call.clone());
        let event = self.run(Body::Call(call));
        let (Some(Code::ApprovalRequired), Some(held)) = (event.code, event.request_id.clone()) else {
            return Ok(Ok(event_result(event)));
        };
        let elicitation = elicitation(&event);
        Ok(Ok(match kept_call {
            Some(call) => self.ask_later(Question { state: random_token::<16>(), held, call, elicitation }),
            None if client.can_elicit => {
                let id = self.ids.fresh().into();
                let answer = self.connection.ask(id, elicitation)?;
                self.settle(held, &answer)
            }
            None => {
                self.run(Body::Decline(held));
                let advice = "This MCP client cannot ask the user (it has no elicitation), so the request will not run. \
                              Tell the user what is needed: they can do it themselves, or allow it in the config.";
                tool_result(format!("{}\n{advice}", event.output.trim_end()), true)
            }
        }))
    }

    fn ask_later(&mut self, question: Question) -> Value {
        let requests = json!({QUESTION_KEY: question.elicitation});
        let result = json!({"resultType": "input_required", "inputRequests": requests, "requestState": question.state});
        if self.questions.len() == MAX_HELD {
            self.questions.pop_front();
        }
        self.questions.push_back(question);
        result
    }

    fn resume(&mut self, state: &Value, call: &Call, responses: Option<&Value>) -> Result<Value, RpcError> {
        let index = self.questions.iter().position(|question| *state == *question.state && question.call == *call);
        let unknown = || {
            RpcError::invalid_params(
                "this requestState was not given for this call, or has been used; call again without it",
            )
        };
        let question = index.and_then(|index| self.questions.remove(index)).ok_or_else(unknown)?;
        Ok(match responses.and_then(|responses| responses.get(QUESTION_KEY)) {
            Some(answer) => self.settle(question.held, answer),
            None => self.ask_later(question),
        })
    }

    fn settle(&mut self, held: Id, answer: &Value) -> Value {
        event_result(self.run(if approves(answer) { Body::Approve(held) } else { Body::Decline(held) }))
    }

    fn run(&mut self, body: Body) -> Event {
        let request = Request { id: Id::text(&self.ids.fresh()), body };
        let is_cancelled = self.connection.is_cancelled();
        let connection = SharedConnection::new(&mut self.connection);
        let poller = InputPoller::new(is_cancelled, || {
            let mut connection = connection.lock();
            connection.attend().is_err() || connection.is_cancelled()
        });
        let backlog = QueuedCalls { connection: &connection, client: self.client, ids: &self.ids };
        let served = self.session.serve_ahead_of(Some(&backlog), Ok(request), &poller);
        // If this fails, so does the next write.
        let _ = connection.lock().finish_sending();
        served.event
    }
}

/// The form has a required field, since some clients accept one with no fields without asking anyone.
fn elicitation(held: &Event) -> Value {
    let cut = if held.data.preview_is_whole == Some(false) { "\n[The rest is too long to show.]" } else { "" };
    let message = visible(&format!("{}{cut}\nApprove and accept to let it run.", held.output.trim_end_matches('\n')));
    let field = json!({"type": "boolean", "title": "Approve", "description": "Let this request run"});
    let form = json!({"type": "object", "properties": {ANSWER_FIELD: field}, "required": [ANSWER_FIELD]});
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": form}})
}

/// A client that shows no fields accepts without the answer.
fn approves(answer: &Value) -> bool {
    let is_yes = |given: &Value| *given == true || *given == "true";
    answer["action"] == "accept" && answer["content"].get(ANSWER_FIELD).is_none_or(is_yes)
}
