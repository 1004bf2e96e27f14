//! The rules of fetch and store clauses.

use super::{Check, Checker, ClauseFault, check_items, require};
use crate::{
    Access, ArgumentKind, Atomic, Fetch, FetchSource, ImageAccess, ImageRead, Path, Register,
    Sampler, Space, Store, StoreTarget, Target, Vector, Width, sampler,
};

/// The register words that the clause has written so far, which arrive only when it ends.
type Pending = Vec<Register>;

impl Checker<'_> {
    pub(super) fn check_fetch_clause(&self, fetches: &[Fetch]) -> Result<(), ClauseFault> {
        check_memory_clause(fetches, |fetch, pending| {
            let words = match fetch.source {
                FetchSource::Memory(access) => {
                    self.check_access(access, Access::MAX_FETCH_OFFSET, pending)?;
                    access.width.words()
                }
                FetchSource::Image(read) => {
                    self.check_image_read(read, pending)?;
                    4
                }
            };
            self.check_destination(fetch.destination, words, pending)?;
            self.check_position(fetch.position)
        })
    }

    pub(super) fn check_store_clause(&self, stores: &[Store]) -> Result<(), ClauseFault> {
        check_memory_clause(stores, |store, pending| {
            self.check_vector(store.data, pending)?;
            match store.target {
                StoreTarget::Memory(access) => self.check_write(access, pending)?,
                StoreTarget::Atomic(atomic) => self.check_atomic(atomic, pending)?,
                StoreTarget::Image { argument, coordinates } => {
                    self.check_image(argument, ImageAccess::WriteOnly)?;
                    self.check_vector(coordinates, pending)?;
                }
            }
            self.check_position(store.position)
        })
    }

    fn check_access(&self, access: Access, max_offset: u32, pending: &Pending) -> Check {
        if let Space::Global { resource, .. } = access.space {
            require!(access.address.is_some(), "a global access needs an address register");
            require!(access.offset <= max_offset, "this access's offset is at most {max_offset}");
            resource.into_iter().try_for_each(|resource| self.check_resource(resource))?;
        }
        access.address.into_iter().try_for_each(|address| self.check_register(address, pending))
    }

    fn check_write(&self, access: Access, pending: &Pending) -> Check {
        require!(!matches!(access.width, Width::I8 | Width::I16), "a write's width is unsigned");
        if let Space::Global { path, .. } = access.space {
            require!(path != Path::Cached, "the cached path only reads");
            let allowed = path == Path::Complete || access.width.bytes() >= 4;
            require!(allowed, "a write of less than a word takes the complete path");
        }
        self.check_access(access, 0, pending)
    }

    fn check_atomic(&self, Atomic { access, result, .. }: Atomic, pending: &mut Pending) -> Check {
        require!(
            matches!(access.space, Space::Global { path: Path::Complete, .. }),
            "an atomic takes the complete path to global memory"
        );
        match access.width {
            Width::B32 => {}
            Width::B64 => self.check_wide_atomics()?,
            _ => return Err("an atomic works on 32 or 64 bits".into()),
        }
        self.check_access(access, 0, pending)?;
        result.map_or(Ok(()), |it| self.check_destination(it, access.width.words(), pending))
    }

    fn check_image_read(&self, read: ImageRead, pending: &Pending) -> Check {
        self.check_image(read.argument, ImageAccess::ReadOnly)?;
        match read.sampler {
            Sampler::Literal(bits) => {
                let filters = sampler::FILTER_NEAREST | sampler::FILTER_LINEAR;
                let addressing = bits & !(sampler::NORMALIZED_COORDS | filters);
                let known = addressing <= sampler::ADDRESS_MIRRORED_REPEAT;
                require!(known, "{bits:#x} is not a sampler");
            }
            Sampler::Argument(index) => {
                let is_sampler = self.argument_kind(index)? == &ArgumentKind::Sampler;
                require!(is_sampler, "argument {index} is not a sampler");
            }
        }
        self.check_vector(read.coordinates, pending)
    }

    fn check_image(&self, index: u16, needed: ImageAccess) -> Check {
        require!(
            matches!(self.argument_kind(index)?, ArgumentKind::Image { access, .. } if *access == needed),
            "argument {index} is not an image that the kernel {}",
            if needed == ImageAccess::ReadOnly { "reads" } else { "writes" }
        );
        Ok(())
    }

    fn check_register(&self, register: Register, pending: &Pending) -> Check {
        require!(
            register.index < Target::MAX_GPRS,
            "fetches and stores cannot reach the clause temporaries"
        );
        require!(
            !pending.contains(&register),
            "r{} is used before the end of the clause that writes it",
            register.index
        );
        self.check_gpr(register.index)
    }

    fn check_vector(&self, vector: Vector, pending: &Pending) -> Check {
        vector.registers().try_for_each(|register| self.check_register(register, pending))?;
        // A kernel without registers can still store zeros.
        if vector.index == 0 { Ok(()) } else { self.check_gpr(vector.index) }
    }

    fn check_destination(&self, vector: Vector, words: usize, pending: &mut Pending) -> Check {
        self.check_vector(vector, pending)?;
        require!(vector.channels[words..].iter().all(Option::is_none), "only {words} words arrive");
        for register in vector.registers() {
            require!(!pending.contains(&register), "two words go to the same channel");
            pending.push(register);
        }
        Ok(())
    }
}

fn check_memory_clause<T>(
    items: &[T],
    check: impl Fn(&T, &mut Pending) -> Check,
) -> Result<(), ClauseFault> {
    let limit = Target::MAX_MEMORY_CLAUSE_LENGTH;
    require!(items.len() <= limit, "a fetch or store clause holds at most {limit} instructions");
    let mut pending = Pending::new();
    check_items(items, |item| check(item, &mut pending))
}
