mod accuracy;
mod flow;
mod program;
