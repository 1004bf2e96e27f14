//! Tells from an argument's name what it is probably for.

/// What an integer argument stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The number of all elements.
    Count,
    /// The length of a vector, or the side of a square.
    Side,
    Width,
    Height,
    /// The height of a matrix that a one-dimensional kernel takes a row at a time.
    Rows,
    Depth,
    /// From one row to the next, or in one dimension from one element to the next.
    Stride,
    GroupSize,
    GroupCount,
    /// Something that does not grow with the launch, with a usual value.
    Fixed(u32),
    Unknown,
}

/// The first row that has a word of the name wins: `filter_width` is a filter's, not a row's.
const INTEGER_ROLES: &[(&str, Role)] = &[
    ("radius halo pad padding border half r", Role::Fixed(2)),
    ("filter mask kernel window stencil taps ksize conv", Role::Fixed(5)),
    ("per chunk channels components", Role::Fixed(4)),
    ("iter iters iteration iterations steps timesteps loop loops", Role::Fixed(16)),
    ("repeat repeats reps rounds passes trials times paths", Role::Fixed(16)),
    ("bins buckets", Role::Fixed(256)),
    ("clusters classes features centroids centers dims dimensions degree order", Role::Fixed(8)),
    ("offset start base first begin stage pass level phase index idx", Role::Fixed(0)),
    ("mode flag dir direction min lo low bit", Role::Fixed(0)),
    ("seed shift inc incx incy step batch", Role::Fixed(1)),
    ("blocks groups tiles", Role::GroupCount),
    ("block blocksize tile tilesize group local wg", Role::GroupSize),
    ("stride", Role::Stride),
    ("width w wa wb cols columns nx pitch ld lda ldb ldc", Role::Width),
    ("rows", Role::Rows),
    ("height h ha hb ny", Role::Height),
    ("depth nz", Role::Depth),
    ("threshold", Role::Fixed(128)),
    ("value val factor scale multiplier divisor key target alpha beta", Role::Fixed(3)),
    ("count len length total elements elems items num number", Role::Count),
    ("n m k size sz dim ni nj nk", Role::Side),
];

const FLOAT_VALUES: &[(&str, &str)] = &[
    ("dt delta eps epsilon tolerance tol rate step softening dx dy dz", "0.01"),
    ("threshold damping decay weight beta t probability", "0.5"),
    ("min lo low offset bias start", "0.0"),
];

/// The words of a name in `snake_case` or `camelCase`, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if !letter.is_alphabetic() || letter.is_uppercase() && follows_lower_case {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
        follows_lower_case = letter.is_lowercase();
    }
    words
}

/// Whether one of the name's words is in `list`, perhaps after the `n` of `nrows`.
fn has_word(name: &[String], list: &str) -> bool {
    let counted = |word: &'_ str| word.trim_start_matches("num").trim_start_matches('n').to_owned();
    list.split(' ').any(|listed| {
        name.iter().any(|word| word == listed || listed.len() > 3 && counted(word) == listed)
    })
}

impl Role {
    pub fn of(name: &str) -> Self {
        let name = words(name);
        let found = INTEGER_ROLES.iter().find(|(list, _)| has_word(&name, list));
        match found.map_or(Self::Unknown, |&(_, role)| role) {
            Self::Side | Self::Count if has_word(&name, "x") => Self::Width,
            Self::Side | Self::Count if has_word(&name, "y") => Self::Height,
            Self::Side | Self::Count if has_word(&name, "z") => Self::Depth,
            role => role,
        }
    }

    /// Whether a kernel that takes it probably compares its ids with it.
    pub fn is_bound(self) -> bool {
        matches!(
            self,
            Self::Count | Self::Side | Self::Width | Self::Height | Self::Rows | Self::Depth
        )
    }
}

/// A harmless value for a floating-point argument.
pub(super) fn float_value(name: &str) -> &'static str {
    let name = words(name);
    FLOAT_VALUES.iter().find(|(list, _)| has_word(&name, list)).map_or("1.0", |&(_, value)| value)
}

/// What a buffer probably holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    /// Where each row of a sparse matrix or a graph starts.
    RowStarts,
    /// Indices into another buffer.
    Indices,
    /// A few numbers that every work-item reads, so that its size says nothing about the launch.
    Table,
    Data,
}

impl Holds {
    pub fn of(name: &str) -> Self {
        let name = words(name);
        let is_row_start =
            has_word(&name, "row rows") && has_word(&name, "ptr start starts delimiters");
        if is_row_start || has_word(&name, "offsets rowptr indptr") {
            Self::RowStarts
        } else if has_word(
            &name,
            "idx index indices indexes perm permutation map col cols columns edges",
        ) {
            Self::Indices
        } else if has_word(
            &name,
            "filter mask weights kernel coeff coeffs coefficients taps lut table",
        ) {
            Self::Table
        } else {
            Self::Data
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_any_style() {
        for (name, role) in [
            ("N", Role::Side),
            ("iNumElements", Role::Count),
            ("nrows", Role::Rows),
            ("imageWidth", Role::Width),
            ("size_y", Role::Height),
            ("filter_width", Role::Fixed(5)),
            ("maxIterations", Role::Fixed(16)),
            ("items_per_thread", Role::Fixed(4)),
            ("num_groups", Role::GroupCount),
            ("frobs", Role::Unknown),
        ] {
            assert_eq!(Role::of(name), role, "{name}");
        }
    }
}
