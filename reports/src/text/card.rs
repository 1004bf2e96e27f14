//! Describes cards.

use sim_core::config::{Config, Description, Setting};

use super::page::Page;
use crate::units::{bytes, rounded};

/// A table of cards, each with the name that `--config` takes.
pub fn card_list(cards: &[(&str, Config)], colour: bool) -> String {
    let titles =
        ["name", "card", "chip", "units", "MHz", "GFLOPS", "fp64 GFLOPS", "DRAM GB/s", "memory"];
    let row = |(name, config): &(&str, Config)| {
        let (gpu, peaks) = (&config.gpu, config.peaks());
        [
            name.to_string(),
            gpu.name.clone(),
            gpu.chip.clone(),
            gpu.compute_units.to_string(),
            rounded(gpu.clock_mhz),
            rounded(peaks.single_gflops),
            if gpu.fp64 { rounded(peaks.double_gflops) } else { "-".to_owned() },
            rounded(peaks.dram_gb_per_s),
            bytes(u64::from(config.dram.size_mib) << 20),
        ]
    };
    let mut page = Page::new(colour);
    page.table("<<<>>>>>>", [titles.map(str::to_owned)].into_iter().chain(cards.iter().map(row)));
    page.finish()
}

/// Every key of a card with its value and origin, then its peaks: itself a complete config file.
pub fn card_settings(card: &Description, colour: bool) -> String {
    let mut page = Page::new(colour);
    let settings: Vec<&Setting> = card.settings().collect();
    let section =
        |setting: &Setting| setting.key.path.rsplit_once('.').unwrap_or_default().0.to_owned();
    for settings in settings.chunk_by(|a, b| section(a) == section(b)) {
        page.heading(&format!("[{}]", section(settings[0])));
        for setting in settings {
            let assignment = format!("{} = {}", setting.key.name(), setting.value);
            let comment =
                setting.comment().map(|comment| format!("{comment}; ")).unwrap_or_default();
            page.line(&format!("{assignment:<36} # {comment}{}", setting.origin()));
        }
    }
    let peaks = card.config().peaks();
    page.heading("# Peaks");
    for (what, peak, unit) in [
        ("single precision", peaks.single_gflops, "GFLOPS"),
        ("double precision", peaks.double_gflops, "GFLOPS"),
        ("LDS", peaks.lds_gb_per_s, "GB/s"),
        ("L1", peaks.l1_gb_per_s, "GB/s"),
        ("L2", peaks.l2_gb_per_s, "GB/s"),
        ("DRAM", peaks.dram_gb_per_s, "GB/s"),
    ] {
        let peak = if peak > 0.0 {
            format!("{} {unit}", rounded(peak).replace(',', ""))
        } else {
            "none".into()
        };
        page.line(&format!("# {what:<17} {peak}"));
    }
    page.finish()
}
