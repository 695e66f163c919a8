//! `memory`: facts and decisions that outlast a session.

use schemars::JsonSchema;
use serde::Deserialize;

use super::citations::{cite, cites_hidden};
use super::decisions::decision_stays;
use super::fact_store::FactStore;
use super::recall::{CAUTION, Recall};
use super::wording::{check_plain, marked, plain_page};
use crate::action::arguments::given;
use crate::action::context::Context;
use crate::action::plan::Plan;
use crate::action::tool::Action;
use crate::host::unix_milliseconds;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped};
use crate::workbench::{Fact, FactOrigin, check_fact_name, successor};

const TEXT_BYTES: usize = 32 * 1024;
const CITATIONS: usize = 50;
const FACTS: usize = 2000;

/// Facts about this project, kept for later sessions.
#[derive(Deserialize, JsonSchema)]
pub struct Memory {
    op: MemoryOp,
    /// Such as retry-policy
    name: Option<String>,
    /// Summary line first; [[name]] links a fact
    text: Option<String>,
    /// path:line or path:first-last
    #[serde(default)]
    cites: Vec<String>,
    /// Can never be changed, only superseded
    #[serde(default)]
    decision: bool,
    /// A decision's name
    supersedes: Option<String>,
    cursor: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MemoryOp {
    List,
    Read,
    Save,
    Forget,
}

impl Action for Memory {
    fn plan(self, context: &Context) -> Result<Plan> {
        if matches!(self.op, MemoryOp::Save | MemoryOp::Forget) && context.view.rules.is_read_only() {
            let message = "denied by policy: the session is read-only, so `memory` can only `list` and `read`.";
            return Err(Failure::new(Code::PolicyDenied, message));
        }
        let store = FactStore::open(context)?;
        let page = |reply| plain_page(reply, self.cursor.as_deref(), context.max_output());
        match self.op {
            MemoryOp::List => page(list(&store, context)),
            MemoryOp::Read => page(read(existing(self.name()?, &store, context)?, &store, context)),
            MemoryOp::Save => self.save(&store, context),
            MemoryOp::Forget => forget(existing(self.name()?, &store, context)?, &store),
        }
    }

    /// Other sessions' facts are no part of a journal.
    fn is_repeatable(&self) -> bool {
        false
    }
}

impl Memory {
    fn name(&self) -> Result<&str> {
        let name = self.name.as_deref().map(bare).filter(|name| !name.is_empty());
        name.ok_or_else(|| Failure::arguments("memory: this `op` needs the fact's `name`, inside `arguments`."))
    }

    fn save(&self, store: &FactStore, context: &Context) -> Result<Plan> {
        let old = visible(self.name()?, store, context)?;
        let name = match old {
            Some(old) if old.is_decision => return Err(decision_stays(&old.name)),
            Some(old) => &old.name,
            None if store.facts.len() >= FACTS => {
                return Err(Failure::new(Code::TooLarge, format!("memory may hold {FACTS} facts. `forget` some.")));
            }
            None => check_fact_name(self.name()?).and(self.name())?,
        };
        check_plain("`name`", name)?;
        if self.cites.len() > CITATIONS {
            return Err(Failure::arguments(format!("a fact may have {CITATIONS} citations. Split it into several.")));
        }
        let supersedes = given(self.supersedes.clone()).map(|name| superseded(bare(&name), store, context));
        let now = FactOrigin { session: context.session.clone(), time_ms: unix_milliseconds() };
        let origin = context.workbench.replayed.unwrap_or(&now);
        let fact = Fact {
            name: name.to_owned(),
            text: self.checked_text()?,
            is_decision: self.decision || supersedes.is_some(),
            supersedes: supersedes.transpose()?,
            session: Some(origin.session.to_string()),
            date: Some(origin.date()),
            citations: self.cites.iter().map(|spelled| cite(spelled, context)).collect::<Result<_>>()?,
            is_edited: false,
        };
        let reply = saved(&fact, old, store);
        store.change(name, Some(fact), reply)
    }

    fn checked_text(&self) -> Result<String> {
        let text = self.text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
        if text.is_empty() {
            return Err(Failure::arguments("memory: `save` needs `text`. To remove a fact, use `forget`."));
        }
        if text.len() > TEXT_BYTES {
            let message = format!("a fact may have {TEXT_BYTES} bytes, not {}. Split it into several.", text.len());
            return Err(Failure::new(Code::TooLarge, message));
        }
        check_plain("`text`", &text).map(|()| text)
    }
}

fn list(store: &FactStore, context: &Context) -> Reply {
    let mut recall = Recall::new(store, context);
    let lines: String = recall.facts.clone().into_iter().map(|fact| recall.line(fact)).collect();
    let reply = match lines + &recall.omissions() {
        text if text.is_empty() => Reply::new("Memory is empty; `save` adds a fact."),
        text => Reply::new(text).note(CAUTION),
    };
    reply.data("facts", recall.facts.len()).data("folder", store.location())
}

fn read(fact: &Fact, store: &FactStore, context: &Context) -> Reply {
    let mut recall = Recall::new(store, context);
    let is_stale = recall.is_stale(fact);
    let mend = if fact.is_decision { "supersede it" } else { "`save` it anew, or `forget` it" };
    let advice = is_stale.then(|| format!("Check it against the code. If it no longer holds, {mend}."));
    Reply::new(recall.whole(fact)).notes(advice).note(CAUTION).data("stale", is_stale)
}

fn forget(fact: &Fact, store: &FactStore) -> Result<Plan> {
    if fact.is_decision {
        return Err(decision_stays(&fact.name));
    }
    let linking = store.facts.iter().filter(|other| other.links().iter().any(|name| fact.is_named(name)));
    let linking: Vec<_> = linking.map(|other| other.name.as_str()).filter(|name| *name != fact.name).collect();
    let note = (!linking.is_empty()).then(|| format!("These still link to it: {}.", linking.join(", ")));
    store.change(&fact.name, None, Reply::new(format!("forgot {}", fact.name)).notes(note))
}

fn saved(fact: &Fact, old: Option<&Fact>, store: &FactStore) -> Reply {
    let mut output = format!("saved the {} {}", fact.kind(), fact.name);
    output.extend(fact.supersedes.iter().map(|name| format!(", which supersedes {name}")));
    match old {
        // Its author may have saved it a moment ago, unseen by this session.
        Some(old) if old.session != fact.session && old.text != fact.text => {
            let quoted: String = marked(&old.text).lines().map(|line| format!("> {line}\n")).collect();
            output +=
                &format!(", in place of this one, {}. Add back what still holds.\n{quoted}", marked(&old.origin()));
        }
        Some(_) => output += ", in place of the earlier one",
        None => {}
    }
    let is_unknown = |name: &&str| !fact.is_named(name) && !store.facts.iter().any(|other| other.is_named(name));
    let unknown: Vec<_> = fact.links().into_iter().filter(is_unknown).collect();
    Reply::new(output).notes((!unknown.is_empty()).then(|| format!("No fact is named {} yet.", unknown.join(" or "))))
}

/// The proper name of the decision that a new one takes the place of.
fn superseded(name: &str, store: &FactStore, context: &Context) -> Result<String> {
    let old = existing(name, store, context).map_err(|failure| failure.within("`supersedes`"))?;
    match successor(old, &store.facts) {
        Some(Fact { name: newer, .. }) => {
            Err(Failure::arguments(format!("{name} is superseded already, by {newer}. Read that, and supersede it.")))
        }
        None if old.is_decision => Ok(old.name.clone()),
        None => Err(Failure::arguments(format!("{name} is a fact, not a decision. `save` it anew, or `forget` it."))),
    }
}

fn visible<'a>(name: &str, store: &'a FactStore, context: &Context) -> Result<Option<&'a Fact>> {
    let fact = store.get(name)?;
    if fact.is_some_and(|fact| cites_hidden(fact, context)) {
        let message = format!("denied by policy: {name} cites a hidden file, so it is hidden too. Use another name.");
        return Err(Failure::new(Code::PolicyDenied, message));
    }
    Ok(fact)
}

fn existing<'a>(name: &str, store: &'a FactStore, context: &Context) -> Result<&'a Fact> {
    visible(name, store, context)?.ok_or_else(|| {
        let mut names = store.facts.iter().filter(|fact| !cites_hidden(fact, context)).map(|fact| &fact.name);
        let advice = match names.find(|known| strsim::jaro_winkler(known, name) > 0.85) {
            Some(known) => format!("Did you mean {known}?"),
            None => "`list` shows them all.".to_owned(),
        };
        Failure::new(Code::NotFound, format!("there is no fact named {:?}. {advice}", clipped(name, 100)))
    })
}

/// Models also give a fact's name as its file's.
fn bare(name: &str) -> &str {
    name.trim().strip_suffix(".md").unwrap_or(name.trim())
}
