//! A station's lost-and-found desk. The model reads and writes; the code decides.

mod clerk;
mod register;
mod report;

use std::fmt;
use std::path::Path;

use bespeak::memory::Memory;
use bespeak::tool::{Execution, HistoryTool};
use bespeak::{Model, Outcome};
use bespeak_sqlite::SqliteStore;

pub use crate::clerk::{Clerk, ClerkService};
use crate::register::Register;
pub use crate::report::{Details, Intent, Report};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Desk {
    pub clerk: ClerkService,
    pub memory: Memory,
    register: Register,
}

/// The reply to one message, and how the desk came to it.
#[derive(Debug)]
pub struct Answer {
    pub intent: Intent,
    pub report: Option<Report>,
    pub tool_calls: Vec<Execution>,
    pub reply: String,
}

impl Desk {
    /// Keeps the reports and the conversations in the SQLite file `database`.
    pub fn open(
        model: impl Model + Send + Sync + 'static,
        database: impl AsRef<Path>,
    ) -> Result<Self> {
        let memory = Memory::new(SqliteStore::open(database.as_ref())?).last_messages(6);
        let register = Register::open(database.as_ref())?;
        let clerk = ClerkService::builder(model)
            .memory(memory.clone())
            .tools(register.clone())
            .tools(HistoryTool::new(memory.clone()))
            .build()?;
        Ok(Self {
            clerk,
            memory,
            register,
        })
    }

    /// However many calls this takes, the history gets two rows: `message` and the reply.
    pub fn answer(&self, visitor: &str, message: &str) -> Result<Answer> {
        self.memory.flow(visitor, message, |flow| {
            let intent = self.clerk.intent(message)?;
            let open = self.register.open_report(visitor)?;
            let details = match (intent, &open) {
                (Intent::Other, None) => Details::default(),
                _ => self.clerk.details(message)?.typed_in(message),
            };
            let report = Report::after(open, intent, details);
            let reply = match &report {
                Some(report) => self.take_report(visitor, message, report)?,
                None => self.clerk.chat(flow, message)?,
            };
            Ok(Answer {
                intent,
                report,
                tool_calls: reply.tool_executions().to_vec(),
                reply: reply.into_value(),
            })
        })
    }

    fn take_report(
        &self,
        visitor: &str,
        message: &str,
        report: &Report,
    ) -> Result<Outcome<String>> {
        let number = self.register.save(visitor, report)?;
        let thing = report.details.thing();
        let task = if let Some(question) = report.question() {
            question.to_owned()
        } else if report.lost {
            let reply = self.clerk.search(message, &thing)?;
            if reply.tool_executions().iter().any(Execution::succeeded) {
                return Ok(reply);
            }
            // A model that did not look has made its answer up.
            format!("Tell them this. {}", self.register.search_shelf(&thing)?)
        } else {
            format!("Thank them. The {thing} is registered as number {number}.")
        };
        Ok(Outcome::new(self.clerk.reply(message, &task)?))
    }
}

/// What the history keeps.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reply)
    }
}
