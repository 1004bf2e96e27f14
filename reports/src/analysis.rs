//! What a kernel's code shows without running it: `clsim analyze`.

use serde::Serialize;
use sim_core::config::Config;
use sim_core::{GroupShape, Occupancy};
use sim_isa::{Control, FetchSource, Kernel, Program, StoreTarget};

use crate::listing::interleaved;
use crate::subject::limit_label;
use crate::text::Page;
use crate::units::{bytes, counted, percent, ratio, rounded, share};

/// What the likely bound takes the trips of every loop to be.
const ASSUMED_TRIPS: f64 = 16.0;
/// A pixel of four 8-bit channels.
const ASSUMED_PIXEL_BYTES: u32 = 4;

/// The static figures of a program's kernels, on one card.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    card: String,
    kernels: Vec<KernelAnalysis>,
}

#[derive(Clone, Debug, Default, Serialize)]
struct KernelAnalysis {
    name: String,
    bundles: u64,
    gprs: u32,
    operations: u64,
    packing_percent: Option<f64>,
    fetches: u64,
    stores: u64,
    alu_fetch_ratio: Option<f64>,
    alu_clauses: u64,
    fetch_clauses: u64,
    store_clauses: u64,
    loops: u64,
    lds_bytes: u32,
    scratch_bytes: u32,
    spill_bytes: u32,
    max_work_group_size: u32,
    occupancy: Vec<GroupOccupancy>,
    cycles_per_wavefront: Demand,
    likely_bound: &'static str,
    #[serde(skip)]
    listing: String,
}

#[derive(Clone, Debug, Serialize)]
struct GroupOccupancy {
    work_group_size: u32,
    #[serde(flatten)]
    occupancy: Occupancy,
}

/// The cycles for which a wavefront needs each part of its compute unit, or its share of DRAM.
#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Demand {
    alu: f64,
    fetch_unit: f64,
    dram: f64,
}

/// The occupancy of a large launch at each group size of whole wavefronts, and at `also`.
pub(crate) fn occupancy_by_group_size(
    config: &Config,
    kernel: &Kernel,
    lds_bytes: u32,
    also: Option<u32>,
) -> Vec<(u32, Occupancy)> {
    let lanes = config.compute_unit.wavefront_size;
    let largest = kernel.max_work_group_size(&config.target());
    let is_shown = |&size: &u32| size <= 4 * lanes || size.is_power_of_two();
    let mut sizes: Vec<_> =
        (lanes..=largest).step_by(lanes as usize).filter(is_shown).chain(also).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let shape = |work_items| GroupShape { work_items, lds_bytes, groups: u64::MAX };
    sizes.into_iter().map(|size| (size, Occupancy::new(config, kernel, shape(size)))).collect()
}

impl KernelAnalysis {
    fn new(config: &Config, program: &Program, kernel: &Kernel) -> Self {
        let required = kernel
            .required_group_size
            .map(|size| size.iter().fold(1, |all, &it| it.saturating_mul(all)));
        let mut occupancy = occupancy_by_group_size(config, kernel, kernel.lds_bytes, required);
        occupancy.retain(|&(size, _)| required.is_none_or(|required| size == required));
        let entry = |(work_group_size, occupancy)| GroupOccupancy { work_group_size, occupancy };
        let mut analysis = Self {
            name: kernel.name.clone(),
            gprs: kernel.gprs,
            lds_bytes: kernel.lds_bytes,
            scratch_bytes: kernel.scratch_bytes,
            spill_bytes: kernel.spill_bytes,
            max_work_group_size: kernel.max_work_group_size(&program.target),
            occupancy: occupancy.into_iter().map(entry).collect(),
            listing: interleaved(program, kernel),
            ..Self::default()
        };
        let mut trips = 1.0;
        for instruction in &kernel.code {
            match instruction.control {
                Control::Loop => {
                    (trips, analysis.loops) = (trips * ASSUMED_TRIPS, analysis.loops + 1)
                }
                Control::EndLoop => trips /= ASSUMED_TRIPS,
                _ => analysis.add_clause(config, &instruction.control, trips),
            }
        }
        let slots = analysis.bundles * u64::from(config.compute_unit.slots);
        analysis.packing_percent = share(analysis.operations, slots);
        analysis.alu_fetch_ratio = ratio(analysis.bundles, analysis.fetches);
        let Demand { alu, fetch_unit, dram } = analysis.cycles_per_wavefront;
        let parts = [("DRAM", dram), ("fetch unit", fetch_unit), ("ALU", alu)];
        analysis.likely_bound =
            parts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |it| it.0);
        analysis
    }

    fn add_clause(&mut self, config: &Config, clause: &Control, trips: f64) {
        let lanes = f64::from(config.compute_unit.wavefront_size);
        let demand = &mut self.cycles_per_wavefront;
        let lane_bytes: u32 = match clause {
            Control::Alu(bundles) => {
                self.alu_clauses += 1;
                self.bundles += bundles.len() as u64;
                self.operations +=
                    bundles.iter().map(|it| u64::from(it.filled_slots())).sum::<u64>();
                let passes: u32 = bundles.iter().map(|it| it.passes(&config.target())).sum();
                demand.alu += trips * f64::from(passes * config.cycles_per_bundle());
                0
            }
            Control::Fetch(fetches) => {
                self.fetch_clauses += 1;
                self.fetches += fetches.len() as u64;
                let each = lanes / f64::from(config.fetch_unit.addresses_per_cycle);
                demand.fetch_unit += trips * each * fetches.len() as f64;
                fetches
                    .iter()
                    .map(|fetch| match fetch.source {
                        FetchSource::Memory(access) => access.width.bytes(),
                        FetchSource::Image(_) => ASSUMED_PIXEL_BYTES,
                    })
                    .sum()
            }
            Control::Store(stores) => {
                self.store_clauses += 1;
                self.stores += stores.len() as u64;
                stores
                    .iter()
                    .map(|store| match store.target {
                        StoreTarget::Memory(access) => access.width.bytes(),
                        StoreTarget::Atomic(atomic) => atomic.access.width.bytes(),
                        StoreTarget::Image { .. } => ASSUMED_PIXEL_BYTES,
                    })
                    .sum()
            }
            _ => 0,
        };
        let bytes_per_cycle = config.peaks().dram_gb_per_s * 1000.0 / config.gpu.clock_mhz;
        let unit_share = bytes_per_cycle / f64::from(config.gpu.compute_units);
        demand.dram += trips * lanes * f64::from(lane_bytes) / unit_share;
    }

    fn facts(&self) -> Vec<[String; 2]> {
        let memory = |count: u32| if count == 0 { "none".to_owned() } else { bytes(count.into()) };
        let packing = self.packing_percent.map(|it| format!(", VLIW packing {}", percent(it)));
        let ratio =
            self.alu_fetch_ratio.map(|it| format!(", {} bundles for each fetch", rounded(it)));
        let Demand { alu, fetch_unit, dram } = self.cycles_per_wavefront;
        let [alu, fetch_unit, dram] = [alu, fetch_unit, dram].map(rounded);
        let loops = if self.loops > 0 {
            format!("each loop runs {ASSUMED_TRIPS} times, ")
        } else {
            String::new()
        };
        let facts = [
            (
                "ALU",
                format!(
                    "{} of {}{}",
                    counted(self.bundles, "bundle"),
                    counted(self.operations, "operation"),
                    packing.unwrap_or_default()
                ),
            ),
            (
                "Memory",
                format!(
                    "{}, {}{}",
                    counted(self.fetches, "fetch"),
                    counted(self.stores, "store"),
                    ratio.unwrap_or_default()
                ),
            ),
            (
                "Clauses",
                format!(
                    "{} ALU, {} fetch, {} store; {}",
                    self.alu_clauses,
                    self.fetch_clauses,
                    self.store_clauses,
                    counted(self.loops, "loop")
                ),
            ),
            ("Registers", format!("{}; spilled: {}", self.gprs, memory(self.spill_bytes))),
            ("Scratch", memory(self.scratch_bytes)),
            ("LDS", format!("{}, apart from `local` arguments", memory(self.lds_bytes))),
            (
                "Likely bound",
                format!(
                    "{}: a wavefront needs {alu} cycles of ALU, {fetch_unit} of fetch unit and {dram} of DRAM,",
                    self.likely_bound
                ),
            ),
            ("", format!("if {loops}every branch is taken, accesses coalesce and no cache hits")),
        ];
        facts.map(|(label, fact)| [label.to_owned(), fact]).into()
    }

    fn best_occupancy(&self) -> f64 {
        self.occupancy.iter().map(|it| it.occupancy.wavefronts_per_unit).fold(0.0, f64::max)
    }
}

impl Analysis {
    /// Analyses the kernels of `programs`, which were compiled for `config`, or only `kernel`.
    pub fn new(config: &Config, programs: &[Program], kernel: Option<&str>) -> Self {
        let kernels =
            programs.iter().flat_map(|program| program.kernels.iter().map(move |it| (program, it)));
        let chosen = kernels.filter(|(_, it)| kernel.is_none_or(|name| name == it.name));
        let kernels = chosen.map(|(program, kernel)| KernelAnalysis::new(config, program, kernel));
        Self { card: config.gpu.name.clone(), kernels: kernels.collect() }
    }

    /// The report for a terminal: each kernel's code if `with_code`, and then its figures.
    pub fn text(&self, with_code: bool, colour: bool) -> String {
        let mut page = Page::new(colour);
        for kernel in &self.kernels {
            if with_code {
                page.heading(&format!("Code of {}", kernel.name));
                for line in kernel.listing.lines() {
                    if line.starts_with(';') { page.aside(line) } else { page.line(line) }
                }
            }
            page.heading(&format!("{} on {}", kernel.name, self.card));
            page.rows("<<", kernel.facts());
            page.line("");
            let titles = ["group size", "wavefronts per unit", "limited by"].map(str::to_owned);
            let rows =
                kernel.occupancy.iter().map(|GroupOccupancy { work_group_size, occupancy }| {
                    let fit = format!(
                        "{} of {}",
                        rounded(occupancy.wavefronts_per_unit),
                        occupancy.max_wavefronts_per_unit
                    );
                    [work_group_size.to_string(), fit, limit_label(occupancy.limit).to_owned()]
                });
            page.table(">><", [titles].into_iter().chain(rows));
        }
        page.finish()
    }

    /// A table for each kernel, with a row for each of the cards that `analyses` are of.
    pub fn comparison(analyses: &[Self], colour: bool) -> String {
        let mut page = Page::new(colour);
        let mut names: Vec<&str> = Vec::new();
        for kernel in analyses.iter().flat_map(|analysis| &analysis.kernels) {
            names.extend((!names.contains(&&*kernel.name)).then_some(&*kernel.name));
        }
        for name in names {
            let titles = [
                "card",
                "bundles",
                "packing",
                "registers",
                "spilled",
                "most wavefronts",
                "likely bound",
            ];
            let rows = analyses.iter().filter_map(|analysis| {
                let kernel = analysis.kernels.iter().find(|kernel| kernel.name == name)?;
                Some([
                    analysis.card.clone(),
                    kernel.bundles.to_string(),
                    kernel.packing_percent.map_or("-".to_owned(), percent),
                    kernel.gprs.to_string(),
                    bytes(kernel.spill_bytes.into()),
                    rounded(kernel.best_occupancy()),
                    kernel.likely_bound.to_owned(),
                ])
            });
            page.heading(name);
            page.table("<>>>>><", [titles.map(str::to_owned)].into_iter().chain(rows));
        }
        page.finish()
    }
}
