//! Each expectation follows from the rules of C99 6.10.

use sim_isa::Target;

use super::{Includes, preprocess};
use crate::context::Context;
use crate::dialect::Dialect;
use crate::options::Options;
use crate::source::Source;

/// The tokens that come out, with a blank between each two, or else the first error.
fn run(source: &Source, options: &Options) -> String {
    let mut context = Context::default();
    let dialect = Dialect::new(options, &Target::CYPRESS).unwrap();
    let unit = preprocess(&mut context, source, options, dialect, &mut Includes::default());
    if context.has_errors() {
        return format!("error: {}", context.take_diagnostics().iter().last().unwrap().message);
    }
    let spellings = unit.tokens.iter().map(|token| token.spelling(&context.symbols));
    spellings.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_eq!(run(&Source::new("main.cl", text), &Options::default()), expected, "{text}");
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    check("#define a a b\n#define b a\na b", "a a a b");
    check("#define id(x) x\n#define loop id(loop) + 1\nid(id(loop))", "loop + 1");
    check("#define f(x) x g\n#define g f\nf(1)(2)", "1 f ( 2 )");
    check("#define m(x) x m\nm(m)(1)", "m m ( 1 )");
}

#[test]
fn a_replacement_takes_its_arguments_from_what_follows() {
    check("#define add(a, b) a + b\n#define op add\nop\n(1, (2, 3))", "1 + ( 2 , 3 )");
    check("#define add(a, b) a + b\n#define open add(1,\nopen 2)", "1 + 2");
    check("#define f() 1\nf + f()", "f + 1");
    check("#define f (x) x\nf(1)", "( x ) x ( 1 )");
}

#[test]
fn operands_of_hash_are_not_expanded_first() {
    let macros = "#define N 4\n#define cat(a, b) a ## b\n#define CAT(a, b) cat(a, b)\n\
        #define str(x) #x\n#define STR(x) str(x)\n";
    check(
        &format!("{macros} cat(float, N) CAT(float, N) str(N) STR(N)"),
        r#"floatN float4 "N" "4""#,
    );
    check(&format!(r#"{macros} str(  a  +b /**/ "q\n" '"' )"#), r#""a +b \"q\\n\" '\"'""#);
    check(&format!("{macros} cat(, N) cat(N, ) cat(,) cat(<, <=) cat(1, e3f)"), "4 4 <<= 1e3f");
}

#[test]
fn an_empty_operand_of_paste_leaves_its_neighbours_apart() {
    check(
        "#define j(a, b, c) [ a ## b ## c ]\nj(1,,3) j(,,3) j(,,) j(p q, r s,)",
        "[ 13 ] [ 3 ] [ ] [ p qr s ]",
    );
}

#[test]
fn variable_arguments_keep_their_commas() {
    check(
        "#define v(a, ...) a(__VA_ARGS__) #__VA_ARGS__\nv(f, 1, 2) v(g)",
        r#"f ( 1 , 2 ) "1, 2" g ( ) """#,
    );
    check("#define p(s, rest...) f(s, ## rest)\np(1) p(1, 2, 3)", "f ( 1 ) f ( 1 , 2 , 3 )");
}

#[test]
fn conditions_follow_the_arithmetic_of_c() {
    for truth in [
        "2 + 3 * 4 == 14 && 1 << 2 + 1 == 8",
        "-1 > 0u && -1 < 0 && -7 / 2 == -3 && -7 % 2 == -1",
        "0x80000000 > -1 && 0xffffffffffffffff == -1",
        "(1 ? -1 : 0u) > 0",
        "1 || 1 / 0",
        "(0 ? 1 / 0 : 5) == 5",
        "'a' == 97 && !UNKNOWN && ~0 == -1",
        "defined FLT_MAX && !defined(nothing) && defined(cl_khr_fp64)",
        "__OPENCL_VERSION__ == CL_VERSION_1_2 && __LINE__ == 1",
    ] {
        check(&format!("#if {truth}\nyes\n#else\nno\n#endif"), "yes");
    }
}

#[test]
fn only_the_first_true_group_is_read() {
    let text =
        "#if 0\n#if 1\ndon't\n#else\n#bad\n#endif\n#elif 1\nb\n#elif 1 / 0\nc\n#else\nd\n#endif";
    check(text, "b");
    check("#define f(x) x\nf(\n#ifdef f\n1\n#else\n2\n#endif\n)", "1");
}

#[test]
fn splices_trigraphs_and_digraphs_are_undone() {
    check("#def\\\nine A 1 \\  \n+ 2 // note \\\n still a note\nA lo\\\nng", "1 + 2 long");
    check("??=define B ??( <% \nB +\\\n= a...b", "[ { += a ... b");
    check("#define C 1 /* two\nlines */ 2\nC", "1 2");
}

#[test]
fn line_endings_and_marks_make_no_difference() {
    let clean = "#define A 1 \\\n 2\n// caf\u{e9}\nA __LINE__";
    let latin: Vec<u8> = clean.chars().map(|c| c as u8).collect();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let others =
        [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{clean}\0")];
    for bytes in others.map(String::into_bytes).into_iter().chain([latin, utf16]) {
        assert_eq!(run(&Source::from_bytes("main.cl", &bytes), &Options::default()), "1 2 4");
    }
}

#[test]
fn line_and_file_tell_where_a_macro_is_used() {
    check(
        "#define L __LINE__\n\nL __FILE__\n#line 70 \"x.h\"\nL __FILE__",
        r#"3 "main.cl" 70 "x.h""#,
    );
    check("__COUNTER__ __COUNTER__ _Pragma(\"unroll 2\") end", "0 1 end");
}

#[test]
fn options_define_and_undefine_in_order() {
    let options = Options::parse("-DA -DB=x=y -D 'F(v)=v v' -DE= -DG -UG -U FLT_MAX").unwrap();
    assert_eq!(
        run(&Source::new("main.cl", "A B F(2) E G FLT_MAX"), &options),
        "1 x = y 2 2 G FLT_MAX"
    );
}

#[test]
fn headers_are_found_embedded_then_beside_then_in_folders() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    for name in ["src/a.h", "src/b.h", "lib/a.h", "lib/b.h", "lib/deep/d.h"] {
        write(name, &format!("#pragma once\n\"{name}\""));
    }
    write("lib/deep/c.h", "#include \"d.h\"\n#include \"../deep/d.h\"");
    let options = Options {
        include_folders: vec![folder.path().join("lib")],
        headers: vec![Source::new("./a.h", "embedded")],
        ..Options::default()
    };
    let text = "#include \"a.h\"\n#define B <b.h>\n#include B\n#include \"deep\\c.h\"\n\
        #if __has_include(<b.h>) && !__has_include(\"z.h\")\nend\n#endif";
    let source = Source::new(folder.path().join("src/main.cl").to_str().unwrap(), text);
    assert_eq!(run(&source, &options), r#"embedded "src/b.h" "lib/deep/d.h" end"#);
}

#[test]
fn mistakes_are_named() {
    for (text, message) in [
        ("#if 1", "this `#if` has no `#endif`"),
        ("#endif", "this `#endif` has no `#if`"),
        ("#if 1\n#else\n#else\n#endif", "`#else` cannot follow `#else`"),
        ("#if 1 +\n#endif", "expected a value in `#if`, found the end of the input"),
        ("#if 1 % 0\n#endif", "division by zero in `#if`"),
        ("#error too  old", "#error too old"),
        ("#define f(a, b) a\nf(1)", "the macro `f` takes 2 arguments, not 1"),
        ("#define f(a) a\nf(1", "the arguments of `f` are not closed"),
        ("#define f(a, a)", "the macro has two parameters named `a`"),
        ("#define f(a) #b", "`#` must be followed by a parameter of the macro"),
        ("#define f ## b", "`##` needs a token on each side"),
        ("#include \"none.h\"", "cannot find the file `none.h`"),
        ("a /* b", "this comment is not closed"),
    ] {
        check(text, &format!("error: {message}"));
    }
}
