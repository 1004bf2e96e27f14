//! `clsim config`: lists and shows cards.

use std::process::ExitCode;

use anyhow::Result;
use sim_core::config::{CARDS, Config};

use crate::card::CardArgs;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  clsim config list
  clsim config show hd5670
  clsim config show hd5870 --set gpu.compute_units=8 > mine.toml     a complete config to edit";

/// List the built-in cards, or show one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the built-in cards
    #[command(after_help = EXAMPLES)]
    List,
    /// Print each key of a card with its value and origin, and the card's peak rates
    #[command(after_help = EXAMPLES)]
    Show {
        /// The card, as --config takes it
        #[arg(value_name = "CARD", conflicts_with = "config")]
        name: Option<String>,

        #[command(flatten)]
        card: CardArgs,
    },
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let colour = terminal::stdout_has_colour();
    terminal::print(match arguments.command {
        Command::List => {
            let cards = CARDS.into_iter().filter_map(|name| Some((name, Config::builtin(name)?)));
            reports::card_list(&cards.collect::<Vec<_>>(), colour)
        }
        Command::Show { name, card } => {
            let card = CardArgs { config: name.unwrap_or(card.config), ..card };
            reports::card_settings(&card.load()?, colour)
        }
    })?;
    Ok(ExitCode::SUCCESS)
}
