//! Turns fetches and stores into one kind of memory operation.

use sim_isa::{
    Access, Fetch, FetchSource, Position, Resource, Sampler, Space, Store, StoreTarget, sampler,
};

use super::code::{Addressing, ImagePlace, MemoryOp, Place, Transfer};
use super::tables::Tables;

pub(super) fn decode_fetch(fetch: &Fetch, tables: &mut Tables) -> MemoryOp {
    let place = match &fetch.source {
        FetchSource::Memory(access) => place(access, tables),
        FetchSource::Image(read) => Place::Image(ImagePlace {
            argument: read.argument,
            coordinates: tables.source(&read.coordinates),
            float_coordinates: read.float_coordinates,
            sampler: read.sampler,
        }),
    };
    let transfer = Transfer::Read { to: tables.destination(&fetch.destination) };
    operation(place, transfer, fetch.position, tables)
}

pub(super) fn decode_store(store: &Store, tables: &mut Tables) -> MemoryOp {
    let data = tables.source(&store.data);
    let (place, transfer) = match &store.target {
        StoreTarget::Memory(access) => (place(access, tables), Transfer::Write { from: data }),
        StoreTarget::Atomic(atomic) => {
            let to = atomic.result.map(|result| tables.destination(&result));
            (place(&atomic.access, tables), Transfer::Atomic { op: atomic.op, data, to })
        }
        StoreTarget::Image { argument, coordinates } => {
            let place = Place::Image(ImagePlace {
                argument: *argument,
                coordinates: tables.source(coordinates),
                float_coordinates: false,
                sampler: Sampler::Literal(sampler::ADDRESS_NONE),
            });
            (place, Transfer::Write { from: data })
        }
    };
    operation(place, transfer, store.position, tables)
}

fn place(access: &Access, tables: &mut Tables) -> Place {
    let address = match access.address {
        Some(register) => tables.register(register),
        None => tables.literal(0),
    };
    let at = Addressing { address, offset: access.offset, width: access.width };
    match access.space {
        Space::Global { resource, path } => Place::Global { at, resource, path },
        Space::Scratch => Place::Scratch { at },
    }
}

fn operation(
    place: Place,
    transfer: Transfer,
    position: Position,
    tables: &mut Tables,
) -> MemoryOp {
    let resource = match place {
        Place::Global { resource, .. } => resource,
        Place::Image(image) => Some(Resource::Argument(image.argument)),
        Place::Scratch { .. } => None,
    };
    MemoryOp { place, transfer, site: tables.site(position, resource) }
}
