//! Gives fetches and stores their virtual registers.

use sim_isa::{Fetch, FetchSource, Register, Store, StoreTarget, Vector};

use crate::backend::code::{Op, Source, Variable};
use crate::backend::groups::Groups;

pub fn fetch(mut source: FetchSource, op: &Op, groups: &Groups) -> Fetch {
    match &mut source {
        FetchSource::Memory(access) => access.address = address(&op.sources, groups),
        FetchSource::Image(read) => read.coordinates = source_vector(&op.sources, groups),
    }
    Fetch { source, destination: vector(op.results.iter().copied(), groups), position: op.position }
}

pub fn store(mut target: StoreTarget, op: &Op, groups: &Groups) -> Store {
    let (data, place) = op.sources.split_at(op.data_words());
    match &mut target {
        StoreTarget::Memory(access) => access.address = address(place, groups),
        StoreTarget::Atomic(atomic) => {
            atomic.access.address = address(place, groups);
            atomic.result = op.writes().next().map(|_| vector(op.results.iter().copied(), groups));
        }
        StoreTarget::Image { coordinates, .. } => *coordinates = source_vector(place, groups),
    }
    Store { target, data: source_vector(data, groups), position: op.position }
}

fn address(sources: &[Source], groups: &Groups) -> Option<Register> {
    sources[0].variable().map(|variable| groups.register(variable))
}

fn source_vector(sources: &[Source], groups: &Groups) -> Vector {
    vector(sources.iter().map(|source| source.variable()), groups)
}

fn vector(elements: impl Iterator<Item = Option<Variable>>, groups: &Groups) -> Vector {
    let mut vector = Vector { index: 0, channels: [None; 4] };
    for (channel, element) in vector.channels.iter_mut().zip(elements) {
        if let Some(register) = element.map(|variable| groups.register(variable)) {
            (vector.index, *channel) = (register.index, Some(register.channel));
        }
    }
    vector
}
