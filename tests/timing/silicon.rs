//! A quick part of `clsim validate`, so that no change takes the model away from the real card.

use sim_host::validation::{Comparison, MEASURED_CARD, measurements};

use crate::bench::card;

#[test]
fn the_model_stays_near_the_measured_card() {
    let (config, all) = (card(MEASURED_CARD, &[]), measurements());
    for (name, percent) in [
        ("float copy, 1 MiB", 4.0),
        ("float copy, 4 MiB", 3.0),
        ("float copy beside an atomic, 2 MiB", 6.0),
        ("float4 copy, 4 MiB", 4.0),
        ("crossed copy, 2 MiB", 4.0),
        ("float chain", 3.0),
        ("double4 chain", 3.0),
        ("coalesced reads", 4.0),
        ("coalesced stores", 5.0),
    ] {
        let measurement = all.iter().find(|it| it.name == name).expect(name);
        let error = Comparison::new(measurement.clone(), &config).unwrap().error_percent();
        assert!(error.abs() <= percent, "{name}: {error:+.1}%");
    }
}
