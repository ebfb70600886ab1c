//! kube-hotloop: see ARCHITECTURE.md for how the modules fit together.

mod cli;
mod engine;
mod model;
mod net;
mod outputs;
mod pipeline;
mod sources;
mod text;
mod yaml;

fn main() -> std::process::ExitCode {
    cli::run()
}
