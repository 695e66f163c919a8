use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::tool::Action;
use super::{Context, Plan, TOOLS, Tool};
use crate::policy::ToolKind;
use crate::settings::commands::CommandSettings;
use crate::types::failure::Result;
use crate::types::reply::Reply;

/// Paint it.
#[derive(Deserialize, JsonSchema)]
struct Paint {
    colour: Option<Colour>,
    limit: Option<u64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Colour {
    Red,
    SkyBlue,
}

impl Action for Paint {
    fn plan(self, _: &Context) -> Result<Plan> {
        Ok(Reply::new(format!("{:?} {:?}", self.colour, self.limit)).into())
    }
}

#[test]
fn an_enum_is_offered_and_checked() {
    let tool = Tool::of::<Paint>("paint", ToolKind::Reads);
    let parameters = tool.definition(&CommandSettings::default()).unwrap().parameters;
    assert_eq!(parameters["properties"]["colour"], json!({"type": "string", "enum": ["red", "sky_blue"]}));
    assert_eq!(tool.normalise(&json!({"colour": "Red"})).unwrap(), json!({"colour": "red"}));
    let refusal = tool.normalise(&json!({"colour": "green"})).unwrap_err().to_string();
    assert!(refusal.contains("must be one of red, sky_blue"), "{refusal}");
}

#[test]
fn one_actions_aliases_do_not_reach_another() {
    let tool = Tool::of::<Paint>("paint", ToolKind::Reads);
    assert_eq!(tool.normalise(&json!({"limit": 3})).unwrap(), json!({"limit": 3}));
}

#[test]
fn every_row_is_sound() {
    for tool in TOOLS.iter() {
        assert_eq!(tool.faults(), Vec::<String>::new(), "{}", tool.name);
        assert_eq!(TOOLS.iter().filter(|other| other.answers_to(tool.name)).count(), 1, "{}", tool.name);
    }
}
