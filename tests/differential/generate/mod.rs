//! Makes a random, well-defined kernel from a seed.
//!
//! Each seed first draws a [`Style`], so that the kernels differ in kind and not only in detail
//! ("swarm testing").

mod builder;
mod expressions;
mod statements;

use std::rc::Rc;

use builder::{Generator, Scope, Visible};
use statements::Surround;

use crate::syntax::{Function, Place, Program, Statement, Surroundings, Variable};
use crate::types::{Class, Number, Type};

pub fn program(seed: u64) -> Program {
    let mut generator = Generator::new(seed);
    let union = generator.union_type();
    for _ in 0..generator.random.usize(0..3) {
        let fields = (0..generator.random.usize(1..5)).map(|_| generator.any_type(1)).collect();
        generator.record(false, fields);
    }
    let surroundings = generator.surroundings(&union);
    for _ in 0..generator.random.usize(0..4) {
        generator.helper(&surroundings);
    }
    let results = generator.kernel(&surroundings);
    let Generator { mut random, records, functions, memory, style, .. } = generator;
    Program {
        records,
        functions,
        surroundings,
        results,
        memory,
        group_size: [3, 16, 24, 40, 70][random.usize(..5)],
        groups: random.usize(1..3),
        requires_group_size: random.bool(),
        uses_doubles: style.doubles,
    }
}

impl Generator {
    /// A union with no padding, through which memory is reached as many types.
    fn union_type(&mut self) -> Type {
        use Class::{Signed, Unsigned};
        let views = [
            (Unsigned, 4, 1),
            (Signed, 1, 1),
            (Unsigned, 1, 4),
            (Signed, 2, 1),
            (Signed, 4, 4),
            (Unsigned, 8, 1),
        ];
        let fields = views.map(|(class, lane_bytes, lanes)| {
            let element = Number { class, lane_bytes, lanes };
            Type::array(Type::Number(element), 32 / element.bytes())
        });
        self.record(true, fields.into())
    }

    fn surroundings(&mut self, union: &Type) -> Surroundings {
        let row = Type::array(Type::Number(Number::UINT), self.pick(&[8, 40]));
        let cell = self.record(false, vec![union.clone(), row]);
        let [local_id, global_id, group_id] = ["local", "global", "group"].map(|kind| {
            self.named(&format!("((uint)get_{kind}_id(0))"), Type::Number(Number::UINT))
        });
        let arguments = (0..3).map(|_| self.number()).collect::<Vec<_>>();
        Surroundings {
            local_id,
            global_id,
            group_id,
            arguments: arguments.into_iter().map(|it| self.variable(Type::Number(it))).collect(),
            table: self.named("table", Type::array(union.clone(), 2)),
            input: self.named("input", Type::array(cell.clone(), 5)),
            cell: self.named("cells[get_global_id(0)]", cell),
        }
    }

    /// Starts a function with variables of its own.
    fn open_function(&mut self, around: &Surroundings, variable_count: usize) {
        let fuel = self.variable(Type::Number(Number::INT));
        Number::INT.write_lane(&mut self.memory[fuel.address..], self.random.u64(1..6));
        let function = Function { variables: vec![fuel.clone()], ..Function::default() };
        self.scope = Scope { function, fuel: Some(fuel), ..Scope::default() };
        self.scope.visible.extend([&around.local_id, &around.table].map(Visible::read_only));
        for index in 0..variable_count {
            let of = if index == 0 { Type::Number(Number::UINT) } else { self.any_type(2) };
            let variable = self.local(of);
            self.scope.visible.push(Visible::private(&variable));
        }
        for _ in 0..self.random.usize(0..=self.style.pointers) {
            let target = self.addressable_place();
            let pointer = self.local(Type::Pointer(Rc::new(target.of.clone())));
            self.scope.visible.push(Visible::private(&pointer));
            self.scope.function.prologue.push(Statement::Point(pointer, target));
        }
    }

    /// A function that either returns a number or works through a pointer.
    fn helper(&mut self, around: &Surroundings) {
        let variable_count = self.random.usize(1..4);
        self.open_function(around, variable_count);
        let mut types: Vec<_> =
            (0..self.random.usize(1..4)).map(|_| Type::Number(self.number())).collect();
        if self.random.bool() {
            types.push(Type::Pointer(Rc::new(self.any_type(1))));
        } else {
            let of = Type::Number(self.number());
            let result = self.local(of);
            self.scope.visible.extend([Visible::private(&result), Visible::private(&result)]);
            self.scope.function.result = Some(result);
        }
        for of in types {
            let parameter = self.variable(of);
            self.scope.visible.push(Visible::private(&parameter));
            self.scope.function.parameters.push(parameter);
        }
        self.scope.budget = self.random.usize(1..8);
        self.scope.function.body =
            self.block(&Surround { may_return: true, repeats: 16, ..Surround::default() });
        self.functions.push(std::mem::take(&mut self.scope.function));
    }

    /// Makes the kernel, and gives the variable that stands for its results.
    fn kernel(&mut self, around: &Surroundings) -> Rc<Variable> {
        self.open_function(around, self.style.variables);
        let observed = self.scope.function.variables[1..=self.style.variables].to_vec();
        let cell = &around.cell;
        let twin = Rc::new(Variable {
            name: "twins[get_global_id(0)]".to_owned(),
            of: cell.of.clone(),
            address: cell.address,
        });
        let shared = self.named("shared[get_local_id(0)]", cell.of.clone());
        self.scope.function.prologue.push(Statement::Copy(Place::from(&shared), Place::from(cell)));
        self.scope.visible.extend([cell, &twin, &shared].map(Visible::in_memory));
        self.scope
            .visible
            .extend([&around.global_id, &around.input, &around.input].map(Visible::read_only));
        self.scope
            .visible
            .extend(around.arguments.iter().chain([&around.group_id]).map(Visible::uniform));
        self.scope.is_kernel = true;
        // Variables that start as constants would let most of the kernel fold away.
        let mut body: Vec<_> = observed.iter().map(|it| self.scramble(it, around)).collect();
        self.scope.budget = self.style.statements;
        while self.scope.budget > 0 {
            body.extend(self.block(&Surround { is_together: true, ..Surround::default() }));
        }
        let (results, stores) = self.store_results(observed.iter().chain([&shared]));
        body.extend(stores);
        self.scope.function.body = body;
        self.functions.push(std::mem::take(&mut self.scope.function));
        results
    }
}
