//! Random valid programs survive both round trips.
//!
//! The generator is blind: it draws any instruction, and keeps it if the program stays valid.

use proptest::prelude::*;
use proptest::test_runner::TestRng;
use sim_isa::*;

use crate::{EVERYTHING, seeded};

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, limit: u32) -> u32 {
        self.0.next_u32() % limit
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 0
    }

    fn pick<T: Clone>(&mut self, values: &[T]) -> T {
        values[self.below(values.len() as u32) as usize].clone()
    }

    fn maybe<T>(&mut self, value: fn(&mut Self) -> T) -> Option<T> {
        (self.below(4) != 0).then(|| value(self))
    }

    /// A number of any magnitude and either sign.
    fn word(&mut self) -> u32 {
        (self.0.next_u32() as i32 >> self.pick(&[0, 0, 8, 15, 28, 31])) as u32
    }

    fn position(&mut self) -> Position {
        Position { file: self.below(2) as u16, line: self.word(), column: self.word() as u16 }
    }

    fn channel(&mut self) -> Channel {
        self.pick(&Channel::ALL)
    }

    fn register(&mut self) -> Register {
        let any = self.below(128);
        Register::new(self.pick(&[0, 0, 123, 124, any]), self.channel())
    }

    fn vector(&mut self) -> Vector {
        let length = self.below(5);
        let channels =
            [0, 1, 2, 3].map(|element| self.maybe(Self::channel).filter(|_| element < length));
        Vector { index: self.below(124), channels }
    }

    fn operand(&mut self) -> Operand {
        match self.below(12) {
            0 => Operand::Previous(self.pick(&Slot::ALL)),
            1 => Operand::Pop(self.pick(&[LdsQueue::A, LdsQueue::B])),
            2 => Operand::Constant { buffer: 0, word: self.below(42) as u16 },
            3 => Operand::Constant { buffer: self.pick(&[1, 2]), word: self.word() as u16 },
            4..=6 => Operand::Literal(self.word()),
            _ => Operand::Register(self.register()),
        }
    }

    fn operation(&mut self) -> Operation {
        let (width, op) = (self.pick(&Width::ALL), self.pick(AtomicOp::ALL));
        let atomic = LdsOp::Atomic { op, wide: self.flag(), returns: self.flag() };
        let lds =
            [LdsOp::Read(width), LdsOp::Write(width), LdsOp::ReadPair, LdsOp::WritePair, atomic];
        match self.below(32) {
            0 => Operation::Barrier,
            1..=8 => Operation::Lds(self.pick(&lds)),
            _ => Operation::Alu(self.pick(AluOp::ALL)),
        }
    }

    fn alu(&mut self) -> AluInstruction {
        let (operation, slot) = (self.operation(), self.pick(&Slot::ALL));
        let op = if let Operation::Alu(op) = operation { Some(op) } else { None };
        let sources = (0..operation.source_words()).map(|index| {
            let signed = op.is_some_and(|op| op.takes_modifiers(index));
            let (absolute, negate) = (signed && self.flag(), signed && self.flag());
            Source { operand: self.operand(), absolute, negate }
        });
        let sources = sources.collect();
        let destinations = [0, 1].map(|word| {
            let channel = Channel::ALL.get(slot as usize + word).copied().unwrap_or(self.channel());
            let register = self.maybe(Self::register).filter(|_| word < operation.result_words());
            register.map(|register| Register::new(register.index, channel))
        });
        let sets_predicate = op.is_some_and(AluOp::is_comparison) && self.flag();
        AluInstruction {
            operation,
            slot,
            sources,
            destinations,
            sets_predicate,
            position: self.position(),
        }
    }

    fn access(&mut self) -> Access {
        let argument = Resource::Argument(self.below(4) as u16);
        let resource = self.pick(&[
            None,
            Some(argument),
            Some(Resource::ConstantData),
            Some(Resource::Printf),
        ]);
        let global = Space::Global {
            resource,
            path: self.pick(&[Path::Cached, Path::Fast, Path::Complete]),
        };
        Access {
            space: self.pick(&[global, global, Space::Scratch]),
            address: self.maybe(Self::register),
            offset: if self.flag() { 0 } else { self.word() },
            width: self.pick(&Width::ALL),
        }
    }

    fn fetch(&mut self) -> Fetch {
        let samplers = [Sampler::Literal(self.below(64)), Sampler::Argument(7)];
        let (coordinates, float_coordinates) = (self.vector(), self.flag());
        let read = ImageRead {
            argument: 5,
            coordinates,
            float_coordinates,
            sampler: self.pick(&samplers),
        };
        let source =
            if self.flag() { FetchSource::Memory(self.access()) } else { FetchSource::Image(read) };
        Fetch { source, destination: self.vector(), position: self.position() }
    }

    fn store(&mut self) -> Store {
        let access = self.access();
        let target = match self.below(12) {
            0 => StoreTarget::Image { argument: 6, coordinates: self.vector() },
            1..=3 => StoreTarget::Memory(access),
            _ => {
                let (op, result) = (self.pick(AtomicOp::ALL), self.maybe(Self::vector));
                StoreTarget::Atomic(Atomic { access, op, result })
            }
        };
        Store { target, data: self.vector(), position: self.position() }
    }

    /// Adds an operation or an item to a clause, or starts a clause or a region.
    fn grow(&mut self, code: &mut Vec<Instruction>) {
        let at = self.below(code.len() as u32 + 1) as usize;
        let extends = self.below(8) != 0;
        match code.get_mut(at).map(|instruction| &mut instruction.control).filter(|_| extends) {
            Some(Control::Alu(bundles)) => match bundles.last_mut() {
                Some(bundle) if self.below(4) != 0 => bundle.instructions.push(self.alu()),
                _ => bundles.push(Bundle { instructions: vec![self.alu()] }),
            },
            Some(Control::Fetch(fetches)) => fetches.push(self.fetch()),
            Some(Control::Store(stores)) => stores.push(self.store()),
            _ => {
                let (controls, position) = (self.controls(), self.position());
                code.splice(
                    at..at,
                    controls.into_iter().map(|control| Instruction { control, position }),
                );
            }
        }
    }

    fn controls(&mut self) -> Vec<Control> {
        let guard = self.pick(&[Guard::Always, Guard::IfTrue, Guard::IfFalse]);
        match self.below(40) {
            0 => vec![Control::If(guard), Control::EndIf],
            1 => vec![Control::Loop, Control::EndLoop],
            2..=4 => {
                let (leave, skip) = (Control::Break(guard), Control::Continue(guard));
                vec![self.pick(&[leave, skip, Control::Else, Control::WaitStores])]
            }
            5..=10 => vec![Control::Fetch(vec![self.fetch()])],
            11..=20 => vec![Control::Store(vec![self.store()])],
            _ => vec![Control::Alu(vec![Bundle { instructions: vec![self.alu()] }])],
        }
    }
}

fn program() -> impl Strategy<Value = Program> {
    (1..=5u32, ".{1,6}", "(?s).{0,20}").prop_perturb(|(slots, name, text), rng| {
        let mut program = assemble(EVERYTHING).unwrap();
        (program.target.slots, program.target.allocatable_gprs) = (slots, 248);
        program.files[1] = SourceFile { name: name.clone(), text: text.clone() };
        let kernel = &mut program.kernels[0];
        (kernel.gprs, kernel.code, kernel.attributes) = (124, Vec::new(), text.clone());
        (kernel.arguments[1].name, kernel.arguments[1].type_name) = (name.clone(), text);
        kernel.name = name;
        let mut dice = Dice(rng);
        for _ in 0..300 {
            let before = program.kernels[0].code.clone();
            dice.grow(&mut program.kernels[0].code);
            if program.validate().is_err() {
                program.kernels[0].code = before;
            }
        }
        program
    })
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_valid_program_round_trips(program in program()) {
        prop_assert!(program.kernels[0].listing().len() > 20);
        prop_assert_eq!(Program::decode(&program.encode()), Ok(program.clone()));
        prop_assert_eq!(assemble(&program.to_string()), Ok(program));
    }
}
