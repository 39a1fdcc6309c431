//! Plays a short conversation at the desk and then, on a terminal, takes yours.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use bespeak::Model;
use lost_and_found::{Desk, Result};

const USAGE: &str = "\
usage: lost-and-found [--model PROVIDER:MODEL] [--database FILE] [--no-demo]

  --model     such as openai:gpt-6-luna, ollama:qwen3.5 or local:HuggingFaceTB/SmolLM2-360M-Instruct;
              by default BESPEAK_MODEL, or else a model in this process
  --database  where your reports and conversation are kept; by default lost-and-found.db
  --no-demo   skips the opening conversation, and reads messages even from a pipe";

const DEMO: [(&str, &str); 3] = [
    ("Finder", "I found a black umbrella on platform 2."),
    ("Owner", "I can't find my black umbrella."),
    ("Owner", "It's 555-0134."),
];

type AnyModel = Arc<dyn Model + Send + Sync>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let mut model = std::env::var("BESPEAK_MODEL").ok();
    let (mut database, mut demo) = ("lost-and-found.db".to_owned(), true);
    let mut arguments = std::env::args().skip(1);
    while let Some(option) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{option} needs a value"));
        match option.as_str() {
            "--model" => model = Some(value()?),
            "--database" => database = value()?,
            "--no-demo" => demo = false,
            "--help" | "-h" => return Ok(writeln!(io::stdout(), "{USAGE}")?),
            _ => return Err(format!("there is no option {option}\n{USAGE}").into()),
        }
    }
    let model = match model
        .as_deref()
        .map(|name| (name, name.strip_prefix("local:")))
    {
        Some((name, None)) => Arc::new(bespeak_ureq::model(name)?),
        local => in_process(local.and_then(|(_, name)| name))?,
    };

    if demo {
        let desk = Desk::open(model.clone(), ":memory:")?;
        for (visitor, message) in DEMO {
            println!("\n{visitor}: {message}");
            serve(&desk, visitor, message)?;
        }
    }
    if io::stdin().is_terminal() || !demo {
        println!("\nYour turn, at a desk that is kept in {database}. Ctrl-D ends.");
        converse(&Desk::open(model, &database)?)?;
    }
    Ok(())
}

fn converse(desk: &Desk) -> Result<()> {
    loop {
        print!("\nYou: ");
        io::stdout().flush()?;
        let Some(line) = io::stdin().lines().next().transpose()? else {
            return Ok(writeln!(io::stdout())?);
        };
        if !line.trim().is_empty()
            && let Err(error) = serve(desk, "You", line.trim())
        {
            eprintln!("error: {error}");
        }
    }
}

fn serve(desk: &Desk, visitor: &str, message: &str) -> Result<()> {
    let answer = desk.answer(visitor, message)?;
    println!("  Intent::{:?}", answer.intent);
    if let Some(report) = &answer.report {
        println!("  {:?}", report.details);
    }
    for call in &answer.tool_calls {
        println!(
            "  {}({}) -> {}",
            call.name(),
            call.arguments(),
            call.result()
        );
    }
    println!("Clerk: {answer}");
    Ok(())
}

#[cfg(feature = "local")]
fn in_process(name: Option<&str>) -> Result<AnyModel> {
    use bespeak_local::LocalModel;

    if name.is_none() {
        println!(
            "Running {} in this process. The first run downloads it: 3.4 GB, into\n\
             ~/.cache/huggingface or HF_HOME. With a key or Ollama, skip that: see --help.",
            LocalModel::DEFAULT
        );
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: without --release, the model is too slow to use");
    }
    Ok(Arc::new(LocalModel::load(
        name.unwrap_or(LocalModel::DEFAULT),
    )?))
}

#[cfg(not(feature = "local"))]
fn in_process(_: Option<&str>) -> Result<AnyModel> {
    Err("this build has no model of its own: pass --model, such as --model ollama:qwen3.5".into())
}
