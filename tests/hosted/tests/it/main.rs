//! Every test talks to stand-ins of its own on the loopback interface.

mod adapting;
mod desk;
mod reasoning;
mod rules;
mod scenario;
mod settings;
mod stored_state;
