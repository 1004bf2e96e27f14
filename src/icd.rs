//! `clsim icd`: registers the driver with the ICD loader, for use without `clsim exec`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use sim_host::driver::{DriverSettings, SETTINGS_FILE};

use crate::card::CardArgs;
use crate::driver_library::{self, ICD_NAME, LIBRARY_NAME};
use crate::terminal;

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const SYSTEM_LIBRARIES: &str = "/usr/local/lib/clsim";

const EXAMPLES: &str = "\
Examples:
  sudo clsim icd install --config hd5670    for every user
  clsim icd install --config hd5670         for you; prints a variable to set
  clsim icd uninstall";

/// Register the OpenCL driver, so that programs find it without `clsim exec`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy the driver to a lasting place and register it, with a card
    #[command(after_help = EXAMPLES)]
    Install {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        card: CardArgs,
    },
    /// Remove what `install` wrote
    #[command(after_help = EXAMPLES)]
    Uninstall {
        #[command(flatten)]
        place: Place,
    },
}

#[derive(clap::Args)]
struct Place {
    /// The loader's folder [default: /etc/OpenCL/vendors for root, else ~/.local/share/clsim/vendors]
    #[arg(long, value_name = "DIR")]
    vendors: Option<PathBuf>,
}

impl Place {
    /// The folder for the `.icd` file, and the one for the library and its settings.
    fn folders(self) -> Result<(PathBuf, PathBuf)> {
        let vendors = match self.vendors {
            Some(vendors) => std::path::absolute(vendors)?,
            None if rustix::process::geteuid().is_root() => SYSTEM_VENDORS.into(),
            None => {
                dirs::data_dir().context("there is no home: give --vendors")?.join("clsim/vendors")
            }
        };
        let libraries =
            if is_system(&vendors) { SYSTEM_LIBRARIES.into() } else { vendors.join("clsim") };
        Ok((vendors, libraries))
    }
}

fn is_system(vendors: &Path) -> bool {
    vendors == Path::new(SYSTEM_VENDORS)
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    match arguments.action {
        Action::Install { card, place } => install(&card, place)?,
        Action::Uninstall { place } => uninstall(place)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn install(card: &CardArgs, place: Place) -> Result<()> {
    let settings = DriverSettings::new(card.load()?.config().clone());
    let (vendors, libraries) = place.folders()?;
    let (scratch, library) = (tempfile::tempdir()?, libraries.join(LIBRARY_NAME));
    driver_library::put(&library, &fs::read(driver_library::locate(scratch.path())?)?)?;
    driver_library::put(&libraries.join(SETTINGS_FILE), settings.to_text()?.as_bytes())?;
    driver_library::register(&vendors, &library)?;

    let icd = vendors.join(ICD_NAME);
    terminal::tell(format!("Registered the {} in {}", settings.config.gpu.name, icd.display()));
    if !is_system(&vendors) {
        let folder = vendors.join("").display().to_string();
        terminal::tell("The loader reads that folder once you set:");
        terminal::print(format!("export OCL_ICD_VENDORS={}\n", shlex::try_quote(&folder)?))?;
    }
    Ok(())
}

fn uninstall(place: Place) -> Result<()> {
    let (vendors, libraries) = place.folders()?;
    let mut removed = 0;
    for path in
        [vendors.join(ICD_NAME), libraries.join(LIBRARY_NAME), libraries.join(SETTINGS_FILE)]
    {
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            outcome => outcome.with_context(|| format!("cannot remove {}", path.display()))?,
        }
        removed += 1;
    }
    // It stays if it holds files of someone else's.
    let _ = fs::remove_dir(libraries);
    let outcome = if removed > 0 { "is no longer" } else { "was not" };
    terminal::tell(format!("The driver {outcome} registered in {}", vendors.display()));
    Ok(())
}
