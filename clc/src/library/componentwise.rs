//! Writes the vector overloads of a scalar function, which call it once for each component.

use super::template::repeat;
use crate::types::BasicType;

/// The type with `components` times as many components.
pub(super) fn widen(mut scalar: BasicType, components: u8) -> BasicType {
    if let BasicType::Number(_, lanes) | BasicType::Pointer { lanes, .. } = &mut scalar {
        *lanes *= components;
    }
    scalar
}

/// The definition of `name` for vectors of `components`. A pointer parameter is a second result:
/// its components are gathered in private variables and stored together.
pub(super) fn source(
    name: &str,
    result: BasicType,
    parameters: &[BasicType],
    components: u8,
) -> String {
    let (mut declarations, mut arguments) = (Vec::new(), Vec::new());
    let (mut before, mut after) = (String::new(), String::new());
    for (position, parameter) in parameters.iter().enumerate() {
        declarations.push(format!("{parameter} a{position}"));
        if let BasicType::Pointer { element, .. } = *parameter {
            let parts = repeat(components, ",", &format!("a{position}_#"));
            before += &format!("{} {parts};", element.name());
            after +=
                &format!("*a{position} = ({})({parts});", BasicType::Number(element, components));
            arguments.push(format!("&a{position}_#"));
        } else {
            arguments.push(format!("a{position}.s#"));
        }
    }
    let calls = repeat(components, ",", &format!("{name}({})", arguments.join(", ")));
    format!(
        "{result} {name}({}) {{ {before} {result} r = ({result})({calls}); {after} return r; }}",
        declarations.join(", ")
    )
}
