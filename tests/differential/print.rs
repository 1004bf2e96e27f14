//! Writes a generated kernel as OpenCL C.

use std::fmt::{self, Display, Formatter};

use crate::operators::ATOMICS;
use crate::syntax::{
    Counting, Expression, Function, Kind, Loop, Place, Program, Statement, Step, Variable, View,
};
use crate::types::{Class, Number, Type};

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn literal(of: Number, lanes: &[u64]) -> String {
    let lane = |&bits: &u64| match (of.class, of.lane_bytes) {
        (Class::Float, 4) => format!("{:?}f", of.real(bits) as f32),
        (Class::Float, _) => format!("{:?}", of.real(bits)),
        _ if of.integer(bits).abs() < 1 << 31 => of.integer(bits).to_string(),
        (_, 4) => format!("{bits:#x}u"),
        _ => format!("{bits:#x}ul"),
    };
    let lanes = &lanes[..of.lanes];
    let listed = if lanes.iter().all(|&bits| bits == lanes[0]) { &lanes[..1] } else { lanes };
    format!("(({of})({}))", list(listed.iter().map(lane)))
}

fn initialiser(of: &Type, bytes: &[u8]) -> String {
    if let &Type::Number(number) = of {
        let lanes = bytes[..number.bytes()].chunks(number.lane_bytes);
        return literal(number, &lanes.map(|lane| number.read_lane(lane)).collect::<Vec<_>>());
    }
    let members = of.members().into_iter();
    format!("{{{}}}", list(members.map(|(member, offset)| initialiser(member, &bytes[offset..]))))
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let text = self.steps.iter().fold(self.root.name.clone(), |text, step| match step {
            Step::Field { index, .. } => format!("{text}.f{index}"),
            Step::Element { index, length, .. } => format!("{text}[{index} % {length}u]"),
            Step::Strided { index, .. } => format!("{text}[{index}]"),
            Step::Dereference => format!("(*{text})"),
        });
        out.write_str(&text)
    }
}

fn viewed(place: &Place, view: &View) -> String {
    match view {
        View::Whole => place.to_string(),
        View::Swizzle(lanes) => format!("{place}.s{}", list(lanes).replace(", ", "")),
        View::Elements => format!("0, &{place}"),
    }
}

impl Expression {
    fn operator(&self, text: &str) -> String {
        let of = self.of;
        let unsigned = of.with_class(Class::Unsigned);
        let mut text = text.replace("$T", &of.to_string());
        for (index, operand) in self.operands.iter().enumerate() {
            let wrapping = match of.lanes {
                1 => format!(
                    "(({})${index})",
                    Number { lane_bytes: of.lane_bytes.max(4), ..unsigned }
                ),
                _ => format!("as_{unsigned}(${index})"),
            };
            text = text.replace(&format!("#{index}"), &wrapping);
            text = text.replace(&format!("${index}"), &operand.to_string());
        }
        if of.lanes == 1 { format!("(({of})({text}))") } else { format!("as_{of}({text})") }
    }
}

impl Display for Expression {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (of, operands) = (self.of, || list(&self.operands));
        match &self.kind {
            Kind::Literal(lanes) => out.write_str(&literal(of, lanes)),
            Kind::Read(place, view @ View::Elements) => {
                write!(out, "vload{}({})", of.lanes, viewed(place, view))
            }
            Kind::Read(place, view) => out.write_str(&viewed(place, view)),
            Kind::Integer(operator) => out.write_str(&self.operator(operator.text)),
            Kind::Real(operator) => out.write_str(&self.operator(operator.text)),
            Kind::Convert { saturates: true } => write!(out, "convert_{of}_sat({})", operands()),
            Kind::Convert { .. } if of.lanes > 1 => write!(out, "convert_{of}({})", operands()),
            Kind::Convert { .. } | Kind::Compose => write!(out, "(({of})({}))", operands()),
            Kind::Reinterpret => write!(out, "as_{of}({})", operands()),
            Kind::FloatBits => {
                let (value, zero) = (operands(), literal(self.operands[0].of, &[0; 8]));
                write!(out, "as_{of}(fabs({value}) > {zero} ? {value} : {zero})")
            }
            Kind::Call(function) => write!(out, "function{function}({})", operands()),
        }
    }
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
    /// The statement that leaves the current function.
    leave: String,
}

pub fn source(program: &Program) -> String {
    let mut printer = Printer { program, text: String::new(), depth: 0, leave: String::new() };
    printer.line("#pragma OPENCL FP_CONTRACT OFF");
    if program.uses_doubles {
        printer.line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    }
    for record in &program.records {
        let fields = record.fields.iter().enumerate();
        let fields: String =
            fields.map(|(index, it)| it.0.declare(&format!("f{index}")) + "; ").collect();
        let keyword = if record.is_union { "union" } else { "struct" };
        printer.line(format!("typedef {keyword} {{ {fields}}} {};", record.name));
    }
    printer.line(format!("constant {}", printer.definition(&program.surroundings.table)));
    program.functions.iter().enumerate().for_each(|(index, it)| printer.function(index, it));
    printer.text
}

impl Printer<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.depth), text.as_ref());
    }

    fn definition(&self, variable: &Variable) -> String {
        let declaration = variable.of.declare(&variable.name);
        match &variable.of {
            Type::Pointer(_) => format!("{declaration};"),
            of => format!(
                "{declaration} = {};",
                initialiser(of, &self.program.memory[variable.span()])
            ),
        }
    }

    fn function(&mut self, index: usize, function: &Function) {
        let name = format!("function{index}");
        if index + 1 == self.program.functions.len() {
            self.kernel_head();
        } else {
            let head =
                function.result.as_ref().map_or(format!("void {name}"), |it| it.of.declare(&name));
            let parameters = function.parameters.iter().map(|it| it.of.declare(&it.name));
            self.line(format!("{head}({}) {{", list(parameters)));
        }
        self.leave = format!("return {};", function.result.as_ref().map_or("", |it| &it.name));
        self.depth += 1;
        function.variables.iter().for_each(|variable| self.line(self.definition(variable)));
        let statements = function.prologue.iter().chain(&function.body).chain([&Statement::Return]);
        statements.for_each(|statement| self.statement(statement));
        self.depth -= 1;
        self.line("}");
    }

    fn kernel_head(&mut self) {
        let Program { group_size, ref surroundings, ref results, .. } = *self.program;
        if self.program.requires_group_size {
            self.line(format!("__attribute__((reqd_work_group_size({group_size}, 1, 1)))"));
        }
        let cell = |name| surroundings.cell.of.declare(name);
        let buffers = [cell("*cells"), cell("*twins"), results.of.declare("*restrict results")];
        let arguments = list(surroundings.arguments.iter().map(|it| it.of.declare(&it.name)));
        self.line(format!("kernel void generated(global {},", buffers.join(", global ")));
        self.line(format!(
            "        global uint *counters, global const {}, {arguments}) {{",
            cell("*input")
        ));
        self.line(format!("    local uint offers[{group_size}];"));
        self.line(format!("    local {};", cell(&format!("shared[{group_size}]"))));
    }

    fn block(&mut self, head: String, body: &[Statement], tail: &str) {
        self.line(head + " {");
        self.depth += 1;
        body.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
        self.line(format!("}}{tail}"));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(place, view @ View::Elements, value) => {
                self.line(format!("vstore{}({value}, {});", value.of.lanes, viewed(place, view)));
            }
            Statement::Assign(place, view, value) => {
                self.line(format!("{} = {value};", viewed(place, view)))
            }
            Statement::Copy(to, from) => self.line(format!("{to} = {from};")),
            Statement::Point(pointer, place) => self.line(format!("{} = &{place};", pointer.name)),
            Statement::If(condition, [taken, otherwise]) => {
                self.block(format!("if ({condition})"), taken, "");
                if !otherwise.is_empty() {
                    self.block("else".to_owned(), otherwise, "");
                }
            }
            Statement::Loop(it) => self.counted_loop(it),
            Statement::Switch(selector, cases) => {
                self.line(format!("switch ({selector} & 15) {{"));
                for (label, body) in cases {
                    self.block(
                        label.map_or("default:".to_owned(), |it| format!("case {it}:")),
                        body,
                        "",
                    );
                }
                self.line("}");
            }
            Statement::Labelled(parts) => {
                parts
                    .iter()
                    .for_each(|(label, body)| self.block(format!("label{label}:"), body, ""));
            }
            Statement::Goto { label, fuel } => {
                self.line(format!("if ({0} > 0) {{ {0}--; goto label{label}; }}", fuel.name));
            }
            Statement::Break => self.line("break;"),
            Statement::Continue => self.line("continue;"),
            Statement::Return => self.line(self.leave.clone()),
            Statement::Call(function, arguments, place) => {
                self.line(format!("function{function}({}, &{place});", list(arguments)));
            }
            Statement::Atomic(index, value) => {
                self.line(format!("{}(&counters[{index}], {value});", ATOMICS[*index].text));
            }
            Statement::Exchange { offer, partner, into } => {
                self.line(format!("offers[get_local_id(0)] = {offer};"));
                self.line("barrier(CLK_LOCAL_MEM_FENCE);");
                self.line(format!("{} = offers[{partner} % get_local_size(0)];", into.name));
                self.line("barrier(CLK_LOCAL_MEM_FENCE);");
            }
            Statement::Together(inner) => self.statement(inner),
        }
    }

    fn counted_loop(&mut self, it: &Loop) {
        let Loop { mask, step, ref body, .. } = *it;
        let (i, of) = (&it.counter.name, it.ends[0].of);
        let base = literal(of, &[of.wrap(it.base)]);
        let [low, high] = it.ends.each_ref().map(|end| format!("{base} + ({end} & {mask})"));
        let control = match it.counting {
            Counting::Up => format!("{i} = {low}; {i} < {high}; {i} += {step}"),
            Counting::UpInclusive => format!("{i} = {low}; {i} <= {high}; {i} += {step}"),
            Counting::Down => format!("{i} = {high}; {i} > {low}; {i} -= {step}"),
            Counting::Halving => format!("{i} = {high}; {i} > {low}; {i} >>= 1"),
            Counting::AtBottom => {
                self.line(format!("{i} = {low};"));
                self.line(it.pragma);
                return self.block(
                    "do".to_owned(),
                    body,
                    &format!(" while (({i} += {step}) < {high});"),
                );
            }
        };
        self.line(it.pragma);
        self.block(format!("for ({control})"), body, "");
    }
}
