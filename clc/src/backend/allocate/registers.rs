//! Reaches the registers inside instructions.

use sim_isa::{Access, Control, Fetch, FetchSource, Operand, Register, Store, StoreTarget, Vector};

/// The words of an address or of coordinates.
pub type Place = [Option<Register>; 4];

pub fn elements(vector: &Vector) -> Place {
    std::array::from_fn(|element| vector.element(element))
}

pub fn fetch_reads(fetch: &Fetch) -> Place {
    match &fetch.source {
        FetchSource::Memory(access) => [access.address, None, None, None],
        FetchSource::Image(read) => elements(&read.coordinates),
    }
}

/// The four words of data, then the four of the place.
pub fn store_reads(store: &Store) -> impl Iterator<Item = Option<Register>> + use<> {
    let place = match &store.target {
        StoreTarget::Memory(access) => [access.address, None, None, None],
        StoreTarget::Atomic(atomic) => [atomic.access.address, None, None, None],
        StoreTarget::Image { coordinates, .. } => elements(coordinates),
    };
    elements(&store.data).into_iter().chain(place)
}

/// Replaces each register number with its entry in `numbers`.
pub fn renumber(control: &mut Control, numbers: &[u32]) {
    let word = |register: &mut Register| register.index = numbers[register.index as usize];
    let address = |access: &mut Access| access.address.iter_mut().for_each(word);
    let vector = |vector: &mut Vector| {
        let first = vector.registers().next();
        vector.index = first.map_or(0, |register| numbers[register.index as usize]);
    };
    match control {
        Control::Alu(bundles) => {
            for instruction in bundles.iter_mut().flat_map(|bundle| &mut bundle.instructions) {
                instruction.destinations.iter_mut().flatten().for_each(word);
                for source in &mut instruction.sources {
                    if let Operand::Register(register) = &mut source.operand {
                        word(register);
                    }
                }
            }
        }
        Control::Fetch(fetches) => {
            for fetch in fetches {
                vector(&mut fetch.destination);
                match &mut fetch.source {
                    FetchSource::Memory(access) => address(access),
                    FetchSource::Image(read) => vector(&mut read.coordinates),
                }
            }
        }
        Control::Store(stores) => {
            for store in stores {
                vector(&mut store.data);
                match &mut store.target {
                    StoreTarget::Memory(access) => address(access),
                    StoreTarget::Atomic(atomic) => {
                        address(&mut atomic.access);
                        atomic.result.iter_mut().for_each(vector);
                    }
                    StoreTarget::Image { coordinates, .. } => vector(coordinates),
                }
            }
        }
        _ => {}
    }
}
