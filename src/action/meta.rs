//! `help`, `pwd` and `quit`: about the session itself, for people and harnesses.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::plan::Plan;
use super::schema::Definition;
use super::tool::Action;
use crate::types::failure::Result;
use crate::types::reply::Reply;

#[derive(Deserialize, JsonSchema)]
pub struct Help {}

impl Action for Help {
    fn plan(self, context: &Context) -> Result<Plan> {
        let tools = (context.offered)();
        let signature = |tool: &Definition| {
            let names = tool.parameters["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
            format!("{}({})\n", tool.name, names.collect::<Vec<_>>().join(", "))
        };
        let lead =
            "Send one request per line: {\"id\": \"r1\", \"tool\": \"read\", \"arguments\": {\"path\": \"a.txt\"}}\n";
        let end = context.policy.meta_tools().map(|name| format!("{name}()")).collect::<Vec<_>>().join(", ") + "\n";
        let described: String =
            tools.iter().map(|tool| format!("{}    {}\n", signature(tool), tool.description)).collect();
        let fits = lead.len() + described.len() + end.len() <= context.max_output();
        let body = if fits { described } else { tools.iter().map(signature).collect() };

        let settings = context.commands.settings();
        let reply = Reply::new([lead, &body, &end].concat())
            .data("tools", tools.iter().map(|tool| tool.name).collect::<Vec<_>>())
            .data("gates", settings.gates().collect::<Vec<_>>())
            .data("longest_command_seconds", settings.longest_timeout().as_secs_f64());
        Ok(with_whereabouts(reply, context).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Pwd {}

impl Action for Pwd {
    fn plan(self, context: &Context) -> Result<Plan> {
        Ok(with_whereabouts(Reply::new(context.view.location().as_str()), context).into())
    }
}

fn with_whereabouts(reply: Reply, context: &Context) -> Reply {
    reply.data("workspace", context.view.location()).data("session", context.session)
}

#[derive(Deserialize, JsonSchema)]
pub struct Quit {}

impl Action for Quit {
    fn plan(self, _: &Context) -> Result<Plan> {
        Ok(Plan::Quit)
    }
}
